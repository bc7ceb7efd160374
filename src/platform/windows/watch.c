/* Running the user's own command in the foreground. Windows cannot hand a process over, so envfix
 * always stays, and ends as the command does. */
#include "platform/windows/launch.h"

#include <stdio.h>
#include <stdlib.h>

enum { POLL_MS = 5, PIPE_SIZE = 1 << 20, MAX_LATE_READS = 1024 };

static const DWORD own_streams[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};

/* The console tells the child itself. Unlike ignoring Ctrl-C, a handler is not inherited. */
static BOOL WINAPI ignore_interrupt(DWORD event)
{
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

/* How envfix reads what the command writes to one stream. At most one handle is set. */
struct capture {
    HANDLE pipe; /* we pass on what comes through it */
    HANDLE file; /* the command writes to it itself, and so meets a full disk itself */
};

static void close_pipe(void *resource)
{
    struct capture *capture = resource;
    if (capture->pipe)
        CloseHandle(capture->pipe);
    capture->pipe = NULL;
}

/* May replace `theirs`, the handle that the command will get, with one that `until_start` owns. */
static void start_capture(struct pool *pool, struct pool *until_start, struct capture *capture,
                          HANDLE *theirs)
{
    if (GetFileType(*theirs) == FILE_TYPE_DISK) {
        DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
        capture->file = win32_own(pool, ReOpenFile(*theirs, GENERIC_READ, sharing, 0));
        SetFilePointerEx(capture->file, (LARGE_INTEGER){0}, NULL, FILE_END);
    } else if (CreatePipe(&capture->pipe, theirs, NULL, PIPE_SIZE)) {
        pool_defer(pool, close_pipe, capture);
        win32_own(until_start, *theirs);
    }
}

/* When our own reader has gone, closing the pipe tells the command so. */
static bool forward_output(struct capture *captures, process_listener *listen, void *context)
{
    bool has_output = false;
    for (int i = OUTPUT_STREAM; i < STREAM_COUNT; i++) {
        char bytes[1 << 16];
        DWORD length = 0;
        if (captures[i].file)
            ReadFile(captures[i].file, bytes, sizeof bytes, &length, NULL);
        else if (launch_read(captures[i].pipe, bytes, sizeof bytes, &length) &&
                 !WriteFile(GetStdHandle(own_streams[i]), bytes, length, &(DWORD){0}, NULL))
            close_pipe(&captures[i]);
        if (length)
            listen(context, bytes, length);
        has_output |= length > 0;
    }
    return has_output;
}

/* A pipe that is still open belongs to something that the command has left running. */
static void start_relay(HANDLE pipe, HANDLE stream)
{
    SCOPED_POOL(scratch);
    struct command_line relay = {0};
    if (!pipe || !PeekNamedPipe(pipe, NULL, 0, NULL, NULL, NULL))
        return;
    STRINGS_ADD(scratch, &relay.arguments, process_own_program(scratch), PROCESS_RELAY_ARGUMENT);
    launch_child(scratch, relay, CHILD_DETACHED, (HANDLE[STREAM_COUNT]){pipe, stream},
                 &(struct child){0}, IGNORED_ERROR);
}

/* With no `listen`, the command keeps all our streams. */
bool process_watch(struct command_line command, process_listener *listen, void *context,
                   struct process *ended, struct error *err)
{
    SCOPED_POOL(scratch);
    SCOPED_POOL(until_start);
    struct capture *captures = pool_alloc(scratch, STREAM_COUNT, sizeof *captures);
    HANDLE theirs[STREAM_COUNT];
    for (int i = 0; i < STREAM_COUNT; i++) {
        theirs[i] = GetStdHandle(own_streams[i]);
        bool is_captured =
            i == ERROR_STREAM || (i == OUTPUT_STREAM && !GetConsoleMode(theirs[i], &(DWORD){0}));
        if (listen && is_captured)
            start_capture(scratch, until_start, &captures[i], &theirs[i]);
    }
    struct child child;
    *ended = (struct process){0};
    win32_restore_console();
    SetConsoleCtrlHandler(ignore_interrupt, TRUE);
    if (!launch_child(scratch, command, CHILD_USER_COMMAND, theirs, &child, err))
        return false;
    pool_release(until_start);
    for (DWORD pause = 0; !launch_has_ended(&child, listen ? pause : INFINITE, ended);)
        pause = listen && forward_output(captures, listen, context) ? 0 : POLL_MS;
    for (int reads = 0;
         listen && reads < MAX_LATE_READS && forward_output(captures, listen, context);)
        reads++;
    for (int i = OUTPUT_STREAM; i < STREAM_COUNT; i++)
        start_relay(captures[i].pipe, GetStdHandle(own_streams[i]));
    win32_prepare_console();
    return true;
}

bool process_become(struct command_line command, struct error *err)
{
    struct process ended;
    if (process_watch(command, NULL, NULL, &ended, err))
        process_end_like(&ended);
    return false;
}

bool process_was_interrupted(const struct process *ended)
{
    return (DWORD)ended->code == STATUS_CONTROL_C_EXIT;
}

void process_end_like(const struct process *ended)
{
    win32_restore_console();
    _Exit(ended->code);
}
