#include "platform/terminal.h"

#include "platform/windows/win32.h"

#include <io.h>

static const DWORD outputs[] = {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};

static DWORD modes_before[COUNT_OF(outputs)];

void win32_prepare_console(void)
{
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        if (GetConsoleMode(GetStdHandle(outputs[i]), &modes_before[i]))
            SetConsoleMode(GetStdHandle(outputs[i]),
                           modes_before[i] | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

/* Backwards, since both are usually the same console. */
void win32_restore_console(void)
{
    fflush(NULL);
    for (size_t i = COUNT_OF(outputs); i-- > 0;)
        SetConsoleMode(GetStdHandle(outputs[i]), modes_before[i]);
}

static HANDLE handle_of(FILE *stream)
{
    return (HANDLE)_get_osfhandle(_fileno(stream)); // NOLINT(performance-no-int-to-ptr)
}

/* _isatty is also true for the NUL device. */
bool terminal_is_attached(FILE *stream)
{
    return GetConsoleMode(handle_of(stream), &(DWORD){0});
}

bool terminal_understands_escapes(FILE *stream)
{
    DWORD mode = 0;
    return GetConsoleMode(handle_of(stream), &mode) && (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

int terminal_columns(FILE *stream)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    return GetConsoleScreenBufferInfo(handle_of(stream), &screen)
               ? screen.srWindow.Right - screen.srWindow.Left + 1
               : 80;
}

/* As UTF-16, so that the console's code page does not matter. */
void terminal_write(FILE *stream, const char *text)
{
    SCOPED_POOL(scratch);
    if (!terminal_is_attached(stream)) {
        fputs(text, stream);
        fflush(stream);
        return;
    }
    const wchar_t *wide = win32_widen(scratch, text);
    WriteConsoleW(handle_of(stream), wide, (DWORD)lstrlenW(wide), &(DWORD){0}, NULL);
}
