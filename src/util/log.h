/* Messages on standard error. Any thread may write one. Control characters never get through, and a
 * line feed in an argument shows as '?'. */
#pragma once

#include "base/error.h"

enum log_level { LOG_QUIET, LOG_NORMAL, LOG_VERBOSE };

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARNING, STYLE_BAD };

/* Call before any thread starts. */
void log_configure(enum log_level level, bool color);

PRINTF_LIKE(1, 2) void log_detail(const char *format, ...);
PRINTF_LIKE(1, 2) void log_info(const char *format, ...);
PRINTF_LIKE(1, 2) void log_warning(const char *format, ...);
/* For a result, where standard output belongs to the user's command. -q does not hide it. */
PRINTF_LIKE(1, 2) void log_result(const char *format, ...);
/* A message or hint of several lines must indent the later ones by at least two spaces. */
void log_error(const struct error *err);

/* Whether standard error is a terminal that can redraw a footer. */
bool log_has_footer(void);

/* Lines that stay below the messages until the next call. Each must fit the terminal's width. */
void log_set_footer(struct strings lines);

/* `string`, made printable, in the style's colour if `color` is set. */
char *log_paint(struct pool *pool, enum style style, bool color, const char *string);
