/* A copy of what a command writes to our standard output and error, taken so that the command
 * meets the same write errors as it would without us.
 *
 * It writes to a file itself, and the copy is read back from there. Only a stream whose one failure
 * is a reader that leaves goes through a pipe of ours, since closing that pipe says the same. */
#pragma once

#include "platform/process.h"

#include <poll.h>

/* Standard output, then standard error. */
enum { CAPTURE_COUNT = 2, CAPTURE_POLLS = 2 * CAPTURE_COUNT };

/* A descriptor that is not in use is -1. */
struct capture {
    int stream;    /* our own, where the output must go */
    int write_end; /* the pipe's other end, until the command has started */
    int pipe;
    int file;
    bool awaits_room; /* the pipe has bytes, which stay there until the stream can take them */
    uint64_t taken;   /* how far the pipe or the file has been read */
    uint64_t end;     /* of what the command itself wrote, once it has ended */
};

struct captures {
    struct capture of[CAPTURE_COUNT];
    bool is_joined;           /* both streams go to one place, so the first capture serves both */
    process_listener *listen; /* or NULL */
    void *context;
};

/* Call before any other descriptor is opened. Sets errno when it fails. */
bool capture_open(struct captures *captures);
/* After fork: the first in the child that becomes the command, the second in its parent. */
void capture_redirect(const struct captures *captures);
void capture_started(struct captures *captures);

/* Fills in CAPTURE_POLLS entries. Returns the timeout for poll, since files cannot be polled. */
int capture_prepare_poll(const struct captures *captures, struct pollfd *polls);
/* Moves a little output. It does not wait for a slow reader, and holds no bytes back. */
void capture_step(struct captures *captures, const struct pollfd *polls);

/* Once the command has ended: notes how much it wrote, and says whether all that has been taken. */
void capture_mark_end(struct captures *captures);
bool capture_has_reached_end(const struct captures *captures);

/* Copies the pipes to our streams, without `listen`, until their last writer has closed them. */
void capture_relay_until_closed(struct captures *captures);
void capture_close_pipe(struct capture *capture);
