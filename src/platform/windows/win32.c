#include "platform/windows/win32.h"

#include <errno.h>
#include <wchar.h>

wchar_t *win32_widen(struct pool *pool, const char *text)
{
    int length = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = pool_alloc(pool, (size_t)length + 1, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, length);
    return wide;
}

char *win32_narrow(struct pool *pool, const wchar_t *text)
{
    int length = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = pool_alloc(pool, (size_t)length + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, length, NULL, NULL);
    return narrow;
}

wchar_t *win32_path(struct pool *pool, const char *path)
{
    SCOPED_POOL(scratch);
    const wchar_t *given = win32_widen(scratch, path);
    DWORD length = GetFullPathNameW(given, 0, NULL, NULL);
    wchar_t *wide = pool_alloc(scratch, length + 1, sizeof *wide);
    GetFullPathNameW(given, length, wide, NULL);
    const char *full = win32_narrow(scratch, wide);
    if (text_after(full, "\\\\?\\") || text_after(full, "\\\\.\\"))
        return win32_widen(pool, full);
    const char *share = text_after(full, "\\\\");
    return win32_widen(pool, share ? text_format(scratch, "\\\\?\\UNC\\%s", share)
                                   : text_format(scratch, "\\\\?\\%s", full));
}

char *win32_plain_path(struct pool *pool, const wchar_t *path)
{
    SCOPED_POOL(scratch);
    const char *plain = text_replace(scratch, win32_narrow(scratch, path), "\\", "/");
    if (text_after(plain, "//?/UNC/"))
        return text_format(pool, "//%s", text_after(plain, "//?/UNC/"));
    return text_copy(pool, text_after(plain, "//?/") ? text_after(plain, "//?/") : plain);
}

char *win32_describe(struct pool *pool, DWORD code)
{
    SCOPED_POOL(scratch);
    wchar_t message[512] = L"";
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL, code, 0,
                   message, COUNT_OF(message), NULL);
    return text_format(pool, "%s (error %lu)", text_trim(scratch, win32_narrow(scratch, message)),
                       code);
}

bool win32_fail(struct error *err, const char *format, ...)
{
    DWORD code = GetLastError();
    SCOPED_POOL(scratch);
    const char *subject = FORMAT_ARGUMENTS(text_vformat, scratch, format);

    bool is_full = code == ERROR_DISK_FULL_WINDOWS || code == ERROR_HANDLE_DISK_FULL;
    bool is_denied = code == ERROR_ACCESS_DENIED || code == ERROR_WRITE_PROTECT;
    int number = is_full ? ENOSPC : EIO;
    error_from_reason(err, is_denied ? EACCES : number, win32_describe(scratch, code), subject);
    if (code == ERROR_SHARING_VIOLATION)
        error_hint(err, "Close the program that has it open, then try again.");
    return false;
}

static void close_handle(void *handle)
{
    CloseHandle(handle);
}

HANDLE win32_own(struct pool *pool, HANDLE handle)
{
    DWORD code = GetLastError();
    if (!handle || handle == INVALID_HANDLE_VALUE)
        return NULL;
    pool_defer(pool, close_handle, handle);
    SetLastError(code);
    return handle;
}
