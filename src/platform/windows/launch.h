/* Starting a child inside a job, which ends it and its own children when envfix ends. */
#pragma once

#include "platform/process.h"
#include "platform/windows/win32.h"

enum { INPUT_STREAM, OUTPUT_STREAM, ERROR_STREAM, STREAM_COUNT };

struct child {
    HANDLE job;
    HANDLE process;
    DWORD id;
};

enum child_kind {
    CHILD_INTERNAL,     /* it gets no Ctrl-C, and no dialogue box when it crashes */
    CHILD_USER_COMMAND, /* what it starts may outlive it */
    CHILD_DETACHED,     /* it gets no Ctrl-C, and outlives envfix */
};

/* It inherits the `streams` that are not NULL, and nothing else. The pool owns the handles. */
bool launch_child(struct pool *pool, struct command_line command, enum child_kind kind,
                  const HANDLE streams[STREAM_COUNT], struct child *child, struct error *err);

/* Waits for that long. Once the child has ended, sets the state and code of `process`. */
bool launch_has_ended(const struct child *child, DWORD milliseconds, struct process *process);

/* Reads what the pipe holds now, without waiting. False when it holds nothing. */
bool launch_read(HANDLE pipe, char *bytes, DWORD room, DWORD *length);
