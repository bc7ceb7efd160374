
#include "platform/process_common.h"
#include "platform/system.h"
#include "platform/windows/launch.h"

#include <string.h>

/* Anonymous pipes cannot be waited on, so they are polled. */
enum { POLL_MS = 2, PIPE_SIZE = 1 << 20, REAP_TIMEOUT_MS = 1000 };

struct process_handles {
    struct child child;
    HANDLE pipes[STREAM_COUNT]; /* our ends */
};

static void close_once(HANDLE *handle)
{
    if (*handle)
        CloseHandle(*handle);
    *handle = NULL;
}

void process_stop(struct process *process)
{
    struct process_handles *handles = process->handles;
    TerminateJobObject(handles->child.job, 1);
    /* A process stuck inside a driver cannot die, and must not hold us up. */
    WaitForSingleObject(handles->child.process, REAP_TIMEOUT_MS);
    for (int i = 0; i < STREAM_COUNT; i++)
        close_once(&handles->pipes[i]);
}

struct process *process_start(struct pool *pool, struct command_line command, struct error *err)
{
    struct process_handles *handles = POOL_NEW(pool, struct process_handles);
    HANDLE *ours = handles->pipes;
    HANDLE theirs[STREAM_COUNT] = {0};
    bool has_pipes = CreatePipe(&theirs[INPUT_STREAM], &ours[INPUT_STREAM], NULL, 0) &&
                     CreatePipe(&ours[OUTPUT_STREAM], &theirs[OUTPUT_STREAM], NULL, PIPE_SIZE) &&
                     CreatePipe(&ours[ERROR_STREAM], &theirs[ERROR_STREAM], NULL, PIPE_SIZE);
    /* Python would write to a pipe in the system's code page. */
    struct strings variables = {0};
    STRINGS_ADD(pool, &variables, "PYTHONIOENCODING=utf-8");
    strings_add_all(pool, &variables, command.variables);
    command.variables = variables;
    bool has_started =
        has_pipes ? launch_child(pool, command, CHILD_INTERNAL, theirs, &handles->child, err)
                  : win32_fail(err, "cannot start %s", command.arguments.items[0]);
    for (int i = 0; i < STREAM_COUNT; i++) {
        close_once(&theirs[i]);
        if (!has_started)
            close_once(&ours[i]);
    }
    if (!has_started)
        return NULL;

    struct process *process = POOL_NEW(pool, struct process);
    *process = (struct process){.id = handles->child.id,
                                .output = {.pool = pool},
                                .errors = {.pool = pool},
                                .handles = handles};
    pool_defer(pool, process_release, process);
    return process;
}

void process_send(struct process *process, const char *text)
{
    WriteFile(process->handles->pipes[INPUT_STREAM], text, (DWORD)strlen(text), &(DWORD){0}, NULL);
}

void process_end_input(struct process *process)
{
    close_once(&process->handles->pipes[INPUT_STREAM]);
}

static bool read_output(struct process *process)
{
    bool has_output = false;
    for (int stream = OUTPUT_STREAM; stream < STREAM_COUNT; stream++) {
        char bytes[1 << 16];
        DWORD length;
        if (!launch_read(process->handles->pipes[stream], bytes, sizeof bytes, &length))
            continue;
        process_add_output(stream == OUTPUT_STREAM ? &process->output : &process->errors, bytes,
                           length);
        has_output = true;
    }
    return has_output;
}

void process_poll(struct process *process, unsigned milliseconds)
{
    uint64_t deadline = system_milliseconds() + milliseconds;
    while (!read_output(process) && !launch_has_ended(&process->handles->child, POLL_MS, process))
        if (system_milliseconds() >= deadline)
            return;
    /* Bounded, since a grandchild may hold the pipes and go on writing. */
    for (int round = 0; process->state != PROCESS_RUNNING && round < 32 && read_output(process);)
        round++;
}

char *process_describe_end(struct pool *pool, const struct process *process)
{
    if (process->state != PROCESS_CRASHED)
        return text_format(pool, "exit status %d", process->code);
    DWORD code = (DWORD)process->code;
    if (code == STATUS_ILLEGAL_INSTRUCTION)
        return text_copy(pool, "Illegal instruction");
    return code == STATUS_ACCESS_VIOLATION ? text_copy(pool, "Access violation")
                                           : text_format(pool, "exception 0x%lX", code);
}

char *process_own_program(struct pool *pool)
{
    enum { MAX_PATH_CHARS = 32768 };
    SCOPED_POOL(scratch);
    wchar_t *path = pool_alloc(scratch, MAX_PATH_CHARS, sizeof *path);
    GetModuleFileNameW(NULL, path, MAX_PATH_CHARS);
    return win32_plain_path(pool, path);
}

unsigned long process_own_id(void)
{
    return GetCurrentProcessId();
}
