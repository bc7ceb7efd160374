/* Other people's processes. */
#include "platform/process.h"

#include "base/path.h"
#include "platform/windows/win32.h"

#include <psapi.h>
#include <winternl.h>

enum {
    MAX_PROCESSES = 8192,
    MAX_MODULES = 2048,
    MAX_TEXT_CHARS = 32768,
    TICKS_PER_SECOND = 10000000,
};

static const char *user_name(struct pool *pool, HANDLE process)
{
    SCOPED_POOL(scratch);
    HANDLE token = NULL;
    DWORD size = sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE;
    TOKEN_USER *user = pool_alloc(scratch, size, 1);
    wchar_t name[256];
    wchar_t domain[256];
    bool is_known = OpenProcessToken(process, TOKEN_QUERY, &token) &&
                    GetTokenInformation(win32_own(scratch, token), TokenUser, user, size, &size) &&
                    LookupAccountSidW(NULL, user->User.Sid, name, &(DWORD){COUNT_OF(name)}, domain,
                                      &(DWORD){COUNT_OF(domain)}, &(SID_NAME_USE){SidTypeUser});
    return is_known ? win32_narrow(pool, name) : NULL;
}

static bool read_memory(HANDLE process, const void *address, void *copy, size_t size)
{
    return ReadProcessMemory(process, address, copy, size, NULL);
}

/* The command line, or only the program's path if we may not read the process's memory. */
static const char *command_of(struct pool *pool, HANDLE process)
{
    SCOPED_POOL(scratch);
    wchar_t *text = pool_alloc(scratch, MAX_TEXT_CHARS + 1, sizeof *text);
    PROCESS_BASIC_INFORMATION basics;
    PEB block;
    RTL_USER_PROCESS_PARAMETERS parameters;
    bool is_known =
        (NtQueryInformationProcess(process, ProcessBasicInformation, &basics, sizeof basics,
                                   NULL) == 0 &&
         read_memory(process, basics.PebBaseAddress, &block, sizeof block) &&
         read_memory(process, block.ProcessParameters, &parameters, sizeof parameters) &&
         read_memory(process, parameters.CommandLine.Buffer, text,
                     parameters.CommandLine.Length)) ||
        QueryFullProcessImageNameW(process, 0, text, &(DWORD){MAX_TEXT_CHARS});
    return is_known ? win32_narrow(pool, text) : NULL;
}

static uint64_t ticks_of(FILETIME time)
{
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

static uint64_t age_s(HANDLE process)
{
    FILETIME now;
    FILETIME started;
    FILETIME unused;
    GetSystemTimeAsFileTime(&now);
    bool is_known = GetProcessTimes(process, &started, &unused, &unused, &unused);
    return is_known && ticks_of(now) > ticks_of(started)
               ? (ticks_of(now) - ticks_of(started)) / TICKS_PER_SECOND
               : 0;
}

static struct strings modules_of(struct pool *pool, HANDLE process)
{
    struct strings paths = {0};
    HMODULE *modules = pool_alloc(pool, MAX_MODULES, sizeof(HMODULE));
    wchar_t *path = pool_alloc(pool, MAX_TEXT_CHARS, sizeof *path);
    DWORD size = 0;
    EnumProcessModules(process, modules, MAX_MODULES * sizeof(HMODULE), &size);
    for (size_t i = 0; i < size / sizeof(HMODULE) && i < MAX_MODULES; i++)
        if (GetModuleFileNameExW(process, modules[i], path, MAX_TEXT_CHARS))
            LIST_ADD(pool, &paths, win32_plain_path(pool, path));
    return paths;
}

static HANDLE open_process(struct pool *pool, DWORD id)
{
    HANDLE process = OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, id);
    return win32_own(pool,
                     process ? process : OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id));
}

struct process_facts process_inspect(struct pool *pool, unsigned long id)
{
    SCOPED_POOL(scratch);
    HANDLE process = open_process(scratch, id);
    if (!process)
        return (struct process_facts){.exists = GetLastError() == ERROR_ACCESS_DENIED};
    struct process_facts facts = {.exists = true,
                                  .user = user_name(pool, process),
                                  .command = command_of(pool, process),
                                  .age_s = age_s(process)};
    EACH (module, modules_of(scratch, process))
        facts.has_gpu_driver |= path_compare(path_name(*module), "nvcuda.dll") == 0;
    return facts;
}

char *process_kill_command(struct pool *pool, unsigned long id)
{
    return text_format(pool, "taskkill /F /PID %lu", id);
}

bool process_check_none_holds(struct strings paths, struct error *err)
{
    SCOPED_POOL(memory);
    DWORD *ids = pool_alloc(memory, MAX_PROCESSES, sizeof *ids);
    DWORD size = 0;
    EnumProcesses(ids, MAX_PROCESSES * sizeof *ids, &size);
    for (size_t i = 0; i < size / sizeof *ids; i++) {
        SCOPED_POOL(scratch);
        HANDLE process = open_process(scratch, ids[i]);
        struct strings modules = process ? modules_of(scratch, process) : (struct strings){0};
        EACH (module, modules)
            EACH (path, paths) {
                if (!path_below(*module, *path))
                    continue;
                const char *command = command_of(scratch, process);
                error_set(err, ERROR_IN_USE,
                          "%s is in use by process %lu (%s); nothing was changed", *module, ids[i],
                          command ? command : "unknown");
                /* It may be Explorer, which loads DLLs from PATH, so no command ends it. */
                return error_hint(err, "Close that program or notebook kernel, then try again.");
            }
    }
    return true;
}
