/* Windows gives a program one line of text, and not its arguments. */
#pragma once

#include "base/error.h"

/* The line that the C library splits back into these. A batch file's line goes through cmd.exe, so
 * it fails for an argument that cmd.exe would not leave as text. */
char *windows_command_line(struct pool *pool, struct strings arguments, struct error *err);
