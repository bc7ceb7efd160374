#include "platform/posix/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_INTERVAL_MS = 200, FILE_CHUNK = 1 << 16 };

static uint64_t file_size(int file)
{
    struct stat info;
    return fstat(file, &info) == 0 ? (uint64_t)info.st_size : 0;
}

static bool needs_pipe(int stream, const struct stat *info)
{
    struct stat null;
    if (isatty(stream))
        return stream == STDERR_FILENO;
    if (S_ISCHR(info->st_mode))
        return stat("/dev/null", &null) == 0 && null.st_rdev == info->st_rdev;
    /* If the reader has gone already, the command's first write must fail. */
    return (S_ISFIFO(info->st_mode) || S_ISSOCK(info->st_mode)) &&
           poll(&(struct pollfd){stream, 0, 0}, 1, 0) == 0;
}

static bool open_capture(struct capture *capture, const struct stat *info)
{
    int flags = fcntl(capture->stream, F_GETFL);
    if ((flags & O_ACCMODE) == O_RDONLY)
        return true;
    if (S_ISREG(info->st_mode)) {
        bool is_output = capture->stream == STDOUT_FILENO;
        off_t start = flags & O_APPEND ? info->st_size : lseek(capture->stream, 0, SEEK_CUR);
        capture->file =
            open(is_output ? "/proc/self/fd/1" : "/proc/self/fd/2", O_RDONLY | O_CLOEXEC);
        capture->taken = (uint64_t)start;
    } else if (needs_pipe(capture->stream, info)) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return false;
        capture->pipe = ends[0];
        capture->write_end = ends[1];
    }
    return true;
}

bool capture_open(struct captures *captures)
{
    /* A closed stream's number must not go to a pipe. For the command it is closed again. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            return false;
    struct stat output;
    struct stat errors;
    struct capture *first = &captures->of[0];
    *first = (struct capture){.stream = STDOUT_FILENO, .write_end = -1, .pipe = -1, .file = -1};
    captures->of[1] = *first;
    captures->of[1].stream = STDERR_FILENO;
    if (fstat(STDOUT_FILENO, &output) != 0 || fstat(STDERR_FILENO, &errors) != 0 ||
        !open_capture(first, &output))
        return false;
    /* Two pipes would change the order of the lines. */
    captures->is_joined = (first->pipe >= 0 || first->file >= 0) &&
                          output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
    return captures->is_joined || open_capture(&captures->of[1], &errors);
}

void capture_redirect(const struct captures *captures)
{
    for (int i = 0; i < CAPTURE_COUNT; i++) {
        int end = captures->of[captures->is_joined ? 0 : i].write_end;
        if (end >= 0)
            dup2(end, captures->of[i].stream);
    }
}

void capture_started(struct captures *captures)
{
    for (int i = 0; i < CAPTURE_COUNT; i++) {
        if (captures->of[i].write_end >= 0)
            close(captures->of[i].write_end);
        captures->of[i].write_end = -1;
    }
}

void capture_close_pipe(struct capture *capture)
{
    if (capture->pipe >= 0)
        close(capture->pipe);
    capture->pipe = -1;
}

int capture_prepare_poll(const struct captures *captures, struct pollfd *polls)
{
    int timeout_ms = -1;
    for (int i = 0; i < CAPTURE_COUNT; i++) {
        const struct capture *capture = &captures->of[i];
        /* With no events asked for, poll still reports a reader that has gone. */
        *polls++ = (struct pollfd){capture->awaits_room ? -1 : capture->pipe, POLLIN, 0};
        *polls++ = (struct pollfd){capture->pipe < 0 ? -1 : capture->stream,
                                   capture->awaits_room ? POLLOUT : 0, 0};
        if (capture->file >= 0 && timeout_ms != 0)
            timeout_ms = file_size(capture->file) == capture->taken ? FILE_INTERVAL_MS : 0;
    }
    return timeout_ms;
}

static bool write_all(int stream, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t written = write(stream, bytes, length);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){stream, POLLOUT, 0}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        bytes += written > 0 ? written : 0;
        length -= written > 0 ? (size_t)written : 0;
    }
    return true;
}

static void deliver(const struct captures *captures, struct capture *capture, const char *bytes,
                    size_t length)
{
    capture->taken += length;
    if (captures->listen)
        captures->listen(captures->context, bytes, length);
}

static void step_pipe(const struct captures *captures, struct capture *capture, short at_pipe,
                      short at_stream)
{
    if (at_stream & POLLOUT) {
        /* This much fits whenever poll says that there is room. */
        char bytes[PIPE_BUF];
        ssize_t length = read(capture->pipe, bytes, sizeof bytes);
        capture->awaits_room = false;
        if (length > 0)
            deliver(captures, capture, bytes, (size_t)length);
        if (length <= 0 || !write_all(capture->stream, bytes, (size_t)length))
            capture_close_pipe(capture);
    } else if (at_stream || (at_pipe && !(at_pipe & POLLIN))) {
        capture_close_pipe(capture);
    } else if (at_pipe) {
        capture->awaits_room = true;
    }
}

static void step_file(const struct captures *captures, struct capture *capture)
{
    char bytes[FILE_CHUNK];
    /* Log rotation may have emptied it. */
    if (file_size(capture->file) < capture->taken)
        capture->taken = capture->end = 0;
    ssize_t length = pread(capture->file, bytes, sizeof bytes, (off_t)capture->taken);
    if (length > 0) {
        deliver(captures, capture, bytes, (size_t)length);
    } else if (length < 0) {
        close(capture->file);
        capture->file = -1;
    } else {
        capture->end = 0;
    }
}

void capture_step(struct captures *captures, const struct pollfd *polls)
{
    for (int i = 0; i < CAPTURE_COUNT; i++, polls += 2) {
        if (captures->of[i].file >= 0)
            step_file(captures, &captures->of[i]);
        else
            step_pipe(captures, &captures->of[i], polls[0].revents, polls[1].revents);
    }
}

void capture_mark_end(struct captures *captures)
{
    for (int i = 0; i < CAPTURE_COUNT; i++) {
        struct capture *capture = &captures->of[i];
        int waiting = 0;
        if (capture->file >= 0)
            capture->end = file_size(capture->file);
        else if (capture->pipe >= 0 && ioctl(capture->pipe, FIONREAD, &waiting) == 0)
            capture->end = capture->taken + (uint64_t)waiting;
    }
}

bool capture_has_reached_end(const struct captures *captures)
{
    for (int i = 0; i < CAPTURE_COUNT; i++) {
        const struct capture *capture = &captures->of[i];
        if ((capture->pipe >= 0 || capture->file >= 0) && capture->taken < capture->end)
            return false;
    }
    return true;
}

void capture_relay_until_closed(struct captures *captures)
{
    captures->listen = NULL;
    captures->of[0].file = captures->of[1].file = -1;
    for (;;) {
        /* A reader waits for its stream's last writer to close it. */
        for (int i = 0; i < CAPTURE_COUNT; i++)
            if (captures->of[i].pipe < 0)
                close(captures->of[i].stream);
        if (captures->of[0].pipe < 0 && captures->of[1].pipe < 0)
            return;
        struct pollfd polls[CAPTURE_POLLS];
        capture_prepare_poll(captures, polls);
        poll(polls, CAPTURE_POLLS, -1);
        capture_step(captures, polls);
    }
}
