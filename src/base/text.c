#include "base/text.h"

#include <stdio.h>
#include <string.h>

char *text_reserve(struct text *text, size_t length)
{
    if (text->length + length >= text->capacity) {
        text->capacity = text->length * 2 + length + 32;
        char *larger = pool_alloc(text->pool, text->capacity, 1);
        text->data = text->length ? memcpy(larger, text->data, text->length) : larger;
    }
    return text->data + text->length;
}

void text_drop_front(struct text *text, size_t length)
{
    char *data = text_string(text);
    text->length -= length;
    memmove(data, data + length, text->length + 1);
}

void text_add_bytes(struct text *text, const void *bytes, size_t length)
{
    char *end = text_reserve(text, length);
    if (length)
        memcpy(end, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_addf(struct text *text, const char *format, ...)
{
    SCOPED_POOL(scratch);
    text_add(text, FORMAT_ARGUMENTS(text_vformat, scratch, format));
}

char *text_string(struct text *text)
{
    text_add(text, "");
    return text->data;
}

char *text_copy(struct pool *pool, const char *string)
{
    return text_slice(pool, string, strlen(string));
}

char *text_slice(struct pool *pool, const char *start, size_t length)
{
    return memcpy(pool_alloc(pool, length + 1, 1), start, length);
}

char *text_format(struct pool *pool, const char *format, ...)
{
    return FORMAT_ARGUMENTS(text_vformat, pool, format);
}

char *text_vformat(struct pool *pool, const char *format, va_list arguments)
{
    char buffer[512];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(buffer, sizeof buffer, format, again);
    va_end(again);
    if (length < 0)
        pool_out_of_memory();
    if ((size_t)length < sizeof buffer)
        return text_slice(pool, buffer, (size_t)length);
    char *string = pool_alloc(pool, (size_t)length + 1, 1);
    vsnprintf(string, (size_t)length + 1, format, arguments);
    return string;
}

char *text_trim(struct pool *pool, const char *string)
{
    string += strspn(string, TEXT_SPACE);
    size_t length = strlen(string);
    while (length && strchr(TEXT_SPACE, string[length - 1]))
        length--;
    return text_slice(pool, string, length);
}

char *text_lower(struct pool *pool, const char *string)
{
    char *lower = text_copy(pool, string);
    for (char *c = lower; *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
    return lower;
}

char *text_replace(struct pool *pool, const char *string, const char *from, const char *to)
{
    struct text result = {.pool = pool};
    for (const char *found; (found = strstr(string, from)); string = found + strlen(from)) {
        text_add_bytes(&result, string, (size_t)(found - string));
        text_add(&result, to);
    }
    text_add(&result, string);
    return result.data;
}

struct strings text_split(struct pool *pool, const char *string, const char *separators)
{
    struct strings pieces = {0};
    while (string && *(string += strspn(string, separators))) {
        size_t length = strcspn(string, separators);
        LIST_ADD(pool, &pieces, text_slice(pool, string, length));
        string += length;
    }
    return pieces;
}

struct strings text_all_lines(struct pool *pool, const char *text)
{
    struct strings lines = {0};
    while (*text) {
        size_t length = strcspn(text, "\n");
        STRINGS_ADD(pool, &lines, text_slice(pool, text, length));
        text += length + (text[length] == '\n');
    }
    return lines;
}

struct strings text_lines(struct pool *pool, const char *text)
{
    struct strings lines = text_split(pool, text, "\r\n");
    EACH (line, lines)
        *line = text_trim(pool, *line);
    return lines;
}

char *text_join(struct pool *pool, struct strings pieces, const char *separator)
{
    struct text joined = {.pool = pool};
    for (size_t i = 0; i < pieces.count; i++)
        text_addf(&joined, "%s%s", i ? separator : "", pieces.items[i]);
    return text_string(&joined);
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t wanted = strlen(suffix);
    return length >= wanted && strcmp(string + length - wanted, suffix) == 0;
}

bool text_matches(const char *string, const char *pattern)
{
    const char *star = NULL;
    const char *star_end = NULL; /* where the text that the latest star matches ends */
    while (*string) {
        if (*pattern == '*') {
            star = pattern++;
            star_end = string;
        } else if (*pattern == *string) {
            pattern++;
            string++;
        } else if (star) {
            pattern = star + 1;
            string = ++star_end;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool text_matches_any(const char *string, struct strings patterns)
{
    EACH (pattern, patterns)
        if (string && *pattern && text_matches(string, *pattern))
            return true;
    return false;
}

const char *text_after(const char *string, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(string, prefix, length) == 0 ? string + length : NULL;
}

const char *text_find(const char *bytes, size_t length, const char *needle)
{
    size_t wanted = strlen(needle);
    for (const char *end = bytes + length; (size_t)(end - bytes) >= wanted; bytes++) {
        bytes = memchr(bytes, needle[0], (size_t)(end - bytes) - wanted + 1);
        if (!bytes || memcmp(bytes, needle, wanted) == 0)
            return bytes;
    }
    return NULL;
}

size_t text_line_number(const char *text, const char *position)
{
    size_t line = 1;
    for (; position && text < position; text++)
        line += *text == '\n';
    return line;
}

bool text_consists_of(const char *string, const char *allowed)
{
    return *string && string[strspn(string, allowed)] == '\0';
}
