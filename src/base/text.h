/* UTF-8 strings. Letter case and white space mean ASCII's, whatever the locale. */
#pragma once

#include "base/compiler.h"
#include "base/list.h"

#include <stdarg.h>
#include <stdint.h>

#define PRINTF_LIKE(format_at, first_at)                                                           \
    __attribute__((format(PLATFORM_PRINTF, format_at, first_at)))

/* Inside a function whose last named parameter is `format`: the string that `vformat`, such as
 * text_vformat, makes of its arguments. */
#define FORMAT_ARGUMENTS(vformat, pool, format)                                                    \
    ({                                                                                             \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        char *formatted = (vformat)(pool, format, arguments);                                      \
        va_end(arguments);                                                                         \
        formatted;                                                                                 \
    })

/* A string under construction: start from `{.pool = pool}`. It may hold NUL bytes. */
struct text {
    struct pool *pool;
    char *data;
    size_t length;
    size_t capacity;
};

/* Makes room for `length` more bytes, and returns where they start. The length stays as it is. */
char *text_reserve(struct text *text, size_t length);
void text_drop_front(struct text *text, size_t length);
void text_add_bytes(struct text *text, const void *bytes, size_t length);
void text_add(struct text *text, const char *string);
PRINTF_LIKE(2, 3) void text_addf(struct text *text, const char *format, ...);

/* The text so far, terminated and never NULL. Valid until the next addition. */
char *text_string(struct text *text);

char *text_copy(struct pool *pool, const char *string);
char *text_slice(struct pool *pool, const char *start, size_t length);
PRINTF_LIKE(2, 3) char *text_format(struct pool *pool, const char *format, ...);
PRINTF_LIKE(2, 0) char *text_vformat(struct pool *pool, const char *format, va_list arguments);
char *text_trim(struct pool *pool, const char *string);
char *text_lower(struct pool *pool, const char *string);
char *text_replace(struct pool *pool, const char *string, const char *from, const char *to);

/* The non-empty pieces between any of the `separators`. NULL has none. */
struct strings text_split(struct pool *pool, const char *string, const char *separators);
/* Every line as it is, so that an index gives its number. */
struct strings text_all_lines(struct pool *pool, const char *text);
/* The lines that are not empty, each trimmed. NULL has none. */
struct strings text_lines(struct pool *pool, const char *text);
char *text_join(struct pool *pool, struct strings pieces, const char *separator);

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
bool text_ends_with(const char *string, const char *suffix);

/* Each '*' in the pattern stands for any characters. */
bool text_matches(const char *string, const char *pattern);
/* A NULL string or pattern matches nothing. */
bool text_matches_any(const char *string, struct strings patterns);
#define TEXT_MATCHES_ANY(string, ...) text_matches_any(string, STRINGS(__VA_ARGS__))

/* What follows `prefix`, or NULL when the string does not start with it. */
const char *text_after(const char *string, const char *prefix);

/* The first place where `needle` stands in `length` bytes, or NULL. */
const char *text_find(const char *bytes, size_t length, const char *needle);

/* The line, from 1, that holds `position`. A NULL position is on line 1. */
size_t text_line_number(const char *text, const char *position);

/* Whether the string is not empty and holds only characters from `allowed`. */
bool text_consists_of(const char *string, const char *allowed);

#define TEXT_DIGITS "0123456789"
#define TEXT_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define TEXT_SPACE " \t\r\n"
