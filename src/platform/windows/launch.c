#include "platform/windows/launch.h"

#include "base/windows_command.h"
#include "platform/fs.h"
#include "platform/process_common.h"
#include "platform/system.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static size_t name_length(const char *variable)
{
    /* Each drive's current folder is kept under a name that starts with '='. */
    return 1 + strcspn(variable + 1, "=");
}

static bool same_name(const char *a, const char *b)
{
    return name_length(a) == name_length(b) && _strnicmp(a, b, name_length(a)) == 0;
}

static int compare_names(const void *a, const void *b)
{
    return _stricmp(*(const char *const *)a, *(const char *const *)b);
}

static struct strings changed_environment(struct pool *pool, struct strings changes)
{
    struct strings all = {0};
    wchar_t *block = GetEnvironmentStringsW();
    for (const wchar_t *each = block; each && *each; each += wcslen(each) + 1)
        LIST_ADD(pool, &all, win32_narrow(pool, each));
    FreeEnvironmentStringsW(block);
    struct strings variables = process_apply_changes(pool, all, changes, same_name);
    LIST_SORT(variables, compare_names);
    return variables;
}

static void *environment_block(struct pool *pool, struct strings variables)
{
    struct text block = {.pool = pool};
    EACH (variable, variables) {
        const wchar_t *wide = win32_widen(pool, *variable);
        text_add_bytes(&block, wide, (wcslen(wide) + 1) * sizeof *wide);
    }
    text_add_bytes(&block, L"\0", 2 * sizeof(wchar_t));
    return block.data;
}

static char *find_with_extension(struct pool *pool, const char *path)
{
    static const char *const extensions[] = {".exe", ".com", ".bat", ".cmd"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        bool has_it = text_ends_with(text_lower(pool, path), extensions[i]);
        char *candidate = text_format(pool, "%s%s", path, has_it ? "" : extensions[i]);
        if (fs_is_file(candidate))
            return candidate;
    }
    return NULL;
}

char *process_find(struct pool *pool, const char *name, const char *search_path)
{
    struct strings folders = text_split(pool, search_path, ";\"");
    EACH (folder, folders) {
        char *path = find_with_extension(pool, path_join(pool, *folder, name));
        if (path)
            return path;
    }
    return NULL;
}

static bool cannot_run(const char *name, DWORD reason, struct error *err)
{
    SCOPED_POOL(scratch);
    bool is_missing = reason == ERROR_FILE_NOT_FOUND;
    error_set(err, is_missing ? ERROR_NO_COMMAND : ERROR_NOT_EXECUTABLE, "cannot run %s: %s", name,
              is_missing ? "no such command" : win32_describe(scratch, reason));
    return error_hint(err, "Check its name, and that it is a program for 64-bit Windows.");
}

static const char *find_program(struct pool *pool, const char *name, struct strings variables)
{
    const char *search_path = NULL;
    EACH (variable, variables)
        if (same_name(*variable, "PATH"))
            search_path = *variable + strlen("PATH=");
    if (!fs_looks_like_path(name))
        return process_find(pool, name, search_path);
    return fs_is_file(name) ? name : find_with_extension(pool, name);
}

static HANDLE create_job(struct pool *pool, enum child_kind kind)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
        (kind == CHILD_INTERNAL ? JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
                                : JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK);
    HANDLE job = win32_own(pool, CreateJobObjectW(NULL, NULL));
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    return job;
}

static void release_attributes(void *attributes)
{
    DeleteProcThreadAttributeList(attributes);
}

/* Naming the handles keeps one thread's pipes out of another thread's child. */
static STARTUPINFOEXW describe_streams(struct pool *pool, const HANDLE streams[STREAM_COUNT])
{
    HANDLE self = GetCurrentProcess();
    HANDLE copies[STREAM_COUNT] = {0};
    HANDLE *inherited = pool_alloc(pool, STREAM_COUNT, sizeof *inherited);
    size_t count = 0;
    for (int i = 0; i < STREAM_COUNT; i++)
        if (DuplicateHandle(self, streams[i], self, &copies[i], 0, TRUE, DUPLICATE_SAME_ACCESS))
            inherited[count++] = win32_own(pool, copies[i]);

    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW start = {{.cb = sizeof start,
                             .dwFlags = STARTF_USESTDHANDLES,
                             .hStdInput = copies[INPUT_STREAM],
                             .hStdOutput = copies[OUTPUT_STREAM],
                             .hStdError = copies[ERROR_STREAM]},
                            pool_alloc(pool, size, 1)};
    if (!InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size))
        pool_out_of_memory();
    pool_defer(pool, release_attributes, start.lpAttributeList);
    if (count)
        UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  inherited, count * sizeof *inherited, NULL, NULL);
    return start;
}

bool launch_child(struct pool *pool, struct command_line command, enum child_kind kind,
                  const HANDLE streams[STREAM_COUNT], struct child *child, struct error *err)
{
    SCOPED_POOL(scratch);
    struct strings variables = changed_environment(scratch, command.variables);
    const char *program = find_program(scratch, command.arguments.items[0], variables);
    if (!program)
        return cannot_run(command.arguments.items[0], ERROR_FILE_NOT_FOUND, err);
    program = path_native(scratch, win32_plain_path(scratch, win32_path(scratch, program)));
    struct strings arguments = {0};
    STRINGS_ADD(scratch, &arguments, program);
    strings_add_all(scratch, &arguments, strings_from(command.arguments, 1));
    const char *line = windows_command_line(scratch, arguments, err);
    if (!line)
        return false;

    STARTUPINFOEXW start = describe_streams(scratch, streams);
    PROCESS_INFORMATION started;
    DWORD flags =
        CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT |
        (kind == CHILD_USER_COMMAND ? CREATE_DEFAULT_ERROR_MODE : CREATE_NEW_PROCESS_GROUP);
    if (!CreateProcessW(win32_widen(scratch, program), win32_widen(scratch, line), NULL, NULL, TRUE,
                        flags, environment_block(scratch, variables), NULL, &start.StartupInfo,
                        &started))
        return cannot_run(program, GetLastError(), err);
    *child = (struct child){.job = create_job(pool, kind), .id = started.dwProcessId};
    child->process = win32_own(pool, started.hProcess);
    if (kind != CHILD_DETACHED)
        AssignProcessToJobObject(child->job, child->process);
    ResumeThread(win32_own(scratch, started.hThread));
    return true;
}

bool launch_has_ended(const struct child *child, DWORD milliseconds, struct process *process)
{
    DWORD status;
    if (WaitForSingleObject(child->process, milliseconds) != WAIT_OBJECT_0 ||
        !GetExitCodeProcess(child->process, &status))
        return false;
    /* An exception's code starts with one of these, which exit(-1) does not. */
    process->state = status >> 28 == 0xC || status >> 28 == 0x8 ? PROCESS_CRASHED : PROCESS_EXITED;
    process->code = (int)status;
    return true;
}

bool launch_read(HANDLE pipe, char *bytes, DWORD room, DWORD *length)
{
    DWORD waiting = 0;
    return pipe && PeekNamedPipe(pipe, NULL, 0, NULL, &waiting, NULL) && waiting > 0 &&
           ReadFile(pipe, bytes, waiting < room ? waiting : room, length, NULL);
}
