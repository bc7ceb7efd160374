#include "platform/system.h"

#include "platform/thread.h"
#include "platform/windows/win32.h"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CLEANUP_MS = 4000 };

const char system_path_separator[] = ";";

static atomic_bool is_interrupted;

/* Owns the strings that last as long as the process. */
static struct pool process_memory;
static struct mutex process_memory_mutex;

struct strings system_start(int argc, char **argv)
{
    (void)argv;
    /* A missing DLL is an error to report, not a dialogue box. Our children inherit this. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    if (!_isatty(_fileno(stdin)))
        _setmode(_fileno(stdin), _O_BINARY);
    setvbuf(stderr, NULL, _IONBF, 0);
    win32_prepare_console();
    atexit(win32_restore_console);

    struct strings arguments = {0};
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &argc);
    for (int i = 1; wide && i < argc; i++)
        LIST_ADD(&process_memory, &arguments, win32_narrow(&process_memory, wide[i]));
    LocalFree((void *)wide);
    return arguments;
}

/* A second Ctrl-C ends the process at once. A closed console ends it when this returns. */
static BOOL WINAPI note_interrupt(DWORD event)
{
    bool is_first = !atomic_exchange(&is_interrupted, true);
    if (event == CTRL_CLOSE_EVENT)
        Sleep(CLEANUP_MS);
    return is_first;
}

void system_catch_interrupts(void)
{
    SetConsoleCtrlHandler(note_interrupt, FALSE);
    SetConsoleCtrlHandler(note_interrupt, TRUE);
}

bool system_interrupted(void)
{
    return is_interrupted;
}

void system_honor_interrupt(void)
{
    if (is_interrupted)
        exit((int)STATUS_CONTROL_C_EXIT);
}

uint64_t system_milliseconds(void)
{
    return GetTickCount64();
}

const char *system_variable_or_empty(const char *name)
{
    SCOPED_POOL(scratch);
    const wchar_t *wide_name = win32_widen(scratch, name);
    DWORD size = GetEnvironmentVariableW(wide_name, NULL, 0);
    if (size == 0)
        return NULL;
    wchar_t *wide = pool_alloc(scratch, size + 1, sizeof *wide);
    GetEnvironmentVariableW(wide_name, wide, size);
    mutex_lock(&process_memory_mutex);
    const char *value = win32_narrow(&process_memory, wide);
    mutex_unlock(&process_memory_mutex);
    return value;
}

const char *system_home(void)
{
    return system_variable("USERPROFILE");
}

static char *folder_from_variable(struct pool *pool, const char *variable, const char *below_home)
{
    const char *chosen = system_variable(variable);
    return chosen ? text_copy(pool, chosen) : path_join(pool, system_home(), below_home);
}

char *system_data_folder(struct pool *pool)
{
    return folder_from_variable(pool, "LOCALAPPDATA", "AppData/Local");
}

char *system_config_folder(struct pool *pool)
{
    return folder_from_variable(pool, "APPDATA", "AppData/Roaming");
}

struct strings system_shared_config_folders(struct pool *pool)
{
    struct strings folders = {0};
    STRINGS_ADD(pool, &folders, system_variable("ProgramData"));
    return folders;
}

/* Schannel takes them from the system's store. */
const char *system_certificates(void)
{
    return NULL;
}

static bool read_internet_setting(const wchar_t *name, DWORD type, void *value, DWORD *size)
{
    const wchar_t *key = L"Software\\Microsoft\\Windows\\CurrentVersion\\Internet Settings";
    return RegGetValueW(HKEY_CURRENT_USER, key, name, type, NULL, value, size) == ERROR_SUCCESS;
}

static const char *read_internet_text(struct pool *pool, const wchar_t *name)
{
    DWORD size = 0;
    if (!read_internet_setting(name, RRF_RT_REG_SZ, NULL, &size))
        return NULL;
    wchar_t *value = pool_alloc(pool, size / sizeof *value + 1, sizeof *value);
    if (!read_internet_setting(name, RRF_RT_REG_SZ, value, &size))
        return NULL;
    return win32_narrow(pool, value);
}

/* These are the values that Python reads. Like it, envfix runs no set-up script. */
struct system_proxy system_proxy(struct pool *pool)
{
    DWORD is_on = 0;
    DWORD size = sizeof is_on;
    if (!read_internet_setting(L"ProxyEnable", RRF_RT_DWORD, &is_on, &size) || !is_on)
        return (struct system_proxy){0};
    return (struct system_proxy){.servers = read_internet_text(pool, L"ProxyServer"),
                                 .exceptions = read_internet_text(pool, L"ProxyOverride")};
}

void system_decode_utf16(struct text *text, const char *bytes, size_t length, bool big_endian)
{
    SCOPED_POOL(scratch);
    size_t count = length / 2;
    char *units = text_slice(scratch, bytes, 2 * count);
    if (big_endian)
        _swab(units, units, (int)(2 * count));
    text->length +=
        (size_t)WideCharToMultiByte(CP_UTF8, 0, (wchar_t *)units, (int)count,
                                    text_reserve(text, 3 * count), (int)(3 * count), NULL, NULL);
}

const char *system_language(void)
{
    return PRIMARYLANGID(GetUserDefaultUILanguage()) == LANG_CHINESE ? "zh" : NULL;
}

const char *system_shell(void)
{
    const char *shell = system_variable("COMSPEC");
    return shell ? shell : "cmd.exe";
}

void system_lower_thread_priority(int steps)
{
    (void)steps;
}

unsigned system_processors(void)
{
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

struct system_facts system_describe(struct pool *pool)
{
    (void)pool;
    return (struct system_facts){.platform = "win-64",
                                 .avx = __builtin_cpu_supports("avx"),
                                 .avx2 = __builtin_cpu_supports("avx2")};
}

char *system_kernel_driver(struct pool *pool)
{
    (void)pool;
    return NULL;
}

char *system_host_name(struct pool *pool)
{
    const char *name = system_variable("COMPUTERNAME");
    return text_copy(pool, name ? name : "");
}
