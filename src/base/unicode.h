/* Checks UTF-8, and makes text safe for a terminal. The pool owns each result. */
#pragma once

#include "base/text.h"

/* Replaces each byte that is not part of valid UTF-8 with '?'. */
char *unicode_repair(struct pool *pool, const char *string);

/* For text in an unknown encoding. In a line that is not valid UTF-8, each byte beyond ASCII
 * becomes
 * '?', because some pairs of GBK bytes are also the UTF-8 of another letter. */
char *unicode_repair_lines(struct pool *pool, const char *text);

/* As unicode_repair, and also each control character. So the result is one line. */
char *unicode_printable(struct pool *pool, const char *string);

/* As text_vformat, made printable. Only the line feeds of `format` itself stay, so that no name
 * from outside can start a line. */
PRINTF_LIKE(2, 0)
char *unicode_format_printable(struct pool *pool, const char *format, va_list arguments);

/* The terminal columns that the string takes once it is printable. Chinese takes two each. */
size_t unicode_width(const char *string);
