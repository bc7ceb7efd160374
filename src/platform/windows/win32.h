/* What the files of this folder share: Windows's headers, its UTF-16, and its errors. */
#pragma once

#include "base/error.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* Our own error codes have the same prefix as Windows's. */
enum { ERROR_DISK_FULL_WINDOWS = ERROR_DISK_FULL };
#undef ERROR_DISK_FULL
#undef ERROR_CANCELLED

wchar_t *win32_widen(struct pool *pool, const char *text);
char *win32_narrow(struct pool *pool, const wchar_t *text);

/* Absolute, and in the form that has no limit on its length. */
wchar_t *win32_path(struct pool *pool, const char *path);
/* A path from Windows, with '/' between its parts and no \\?\ in front. */
char *win32_plain_path(struct pool *pool, const wchar_t *path);

char *win32_describe(struct pool *pool, DWORD code);
/* As error_from_errno, for GetLastError. */
PRINTF_LIKE(2, 3) bool win32_fail(struct error *err, const char *format, ...);

/* Closes the handle when the pool is released. Returns NULL for either kind of invalid one. */
HANDLE win32_own(struct pool *pool, HANDLE handle);

/* The first turns colours on. The second puts the console's modes back for the next program. */
void win32_prepare_console(void);
void win32_restore_console(void);
