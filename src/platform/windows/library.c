#include "platform/library.h"

#include "platform/system.h"
#include "platform/windows/win32.h"

#include <string.h>

void *library_open(const char *name, struct error *err)
{
    SCOPED_POOL(scratch);
    /* With this flag, Windows looks for the DLL's imports beside the DLL, not beside envfix. */
    DWORD flags = path_is_absolute(name) ? LOAD_WITH_ALTERED_SEARCH_PATH : 0;
    HMODULE library = LoadLibraryExW(win32_widen(scratch, path_native(scratch, name)), NULL, flags);
    if (!library)
        error_set(err, ERROR_SYSTEM, "%s: %s", name, win32_describe(scratch, GetLastError()));
    return library;
}

void *library_open_driver(enum driver_library which, struct error *err)
{
    SCOPED_POOL(scratch);
    /* Never load a DLL from the current folder, which may hold untrusted files. */
    SetDllDirectoryW(L"");
    void *library = library_open(which == LIBRARY_CUDA ? "nvcuda.dll" : "nvml.dll", err);
    /* Older drivers keep NVML beside nvidia-smi. */
    const char *older =
        path_join(scratch, system_variable("ProgramW6432"), "NVIDIA Corporation/NVSMI/nvml.dll");
    return !library && which == LIBRARY_NVML && older ? library_open(older, IGNORED_ERROR)
                                                      : library;
}

bool library_bind(void *library, const char *symbol, void *slot)
{
    FARPROC address = GetProcAddress(library, symbol);
    memcpy(slot, (const void *)&address, sizeof address);
    return address != NULL;
}

const char *library_path(void *library)
{
    static struct pool process_memory;
    wchar_t path[4096] = L"";
    GetModuleFileNameW(library, path, COUNT_OF(path));
    return win32_plain_path(&process_memory, path);
}
