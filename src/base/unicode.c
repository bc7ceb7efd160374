#include "base/unicode.h"

#include <string.h>
#include <utf8proc.h>

/* Returns the character's length. For a byte that is not UTF-8, that is 1 and `code` is -1. */
static size_t read_character(const char *string, int32_t *code)
{
    *code = (unsigned char)*string;
    if (*code < 0x80)
        return 1;
    utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)string, (utf8proc_ssize_t)strnlen(string, 4), code);
    return length > 0 ? (size_t)length : 1;
}

/* Line separators and marks that reverse the direction of text count too. */
static bool is_control(int32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static char *replace_bad_characters(struct pool *pool, const char *string, bool keep_controls)
{
    char *result = pool_alloc(pool, strlen(string) + 1, 1);
    for (char *end = result; *string;) {
        int32_t code;
        size_t length = read_character(string, &code);
        if (code < 0 || (!keep_controls && is_control(code)))
            *end++ = code == '\t' ? ' ' : '?';
        else
            for (size_t i = 0; i < length; i++)
                *end++ = string[i];
        string += length;
    }
    return result;
}

char *unicode_repair(struct pool *pool, const char *string)
{
    return replace_bad_characters(pool, string, true);
}

char *unicode_repair_lines(struct pool *pool, const char *text)
{
    char *result = text_copy(pool, text);
    for (char *line = result, *end; *line; line = end + (*end == '\n')) {
        bool is_valid = true;
        for (end = line; *end && *end != '\n';) {
            int32_t code;
            end += read_character(end, &code);
            is_valid &= code >= 0;
        }
        for (char *byte = line; !is_valid && byte < end; byte++)
            if (*byte & 0x80)
                *byte = '?';
    }
    return result;
}

char *unicode_printable(struct pool *pool, const char *string)
{
    return replace_bad_characters(pool, string, false);
}

__attribute__((format_arg(2))) static const char *on_one_line(struct pool *pool, const char *format)
{
    return text_replace(pool, format, "\n", " ");
}

char *unicode_format_printable(struct pool *pool, const char *format, va_list arguments)
{
    SCOPED_POOL(scratch);
    /* A second result, with spaces for the format's line feeds, differs only at those. */
    va_list again;
    va_copy(again, arguments);
    const char *whole = text_vformat(scratch, format, arguments);
    const char *flat = text_vformat(scratch, on_one_line(scratch, format), again);
    va_end(again);

    struct text text = {.pool = pool};
    size_t start = 0;
    for (size_t i = 0; whole[i]; i++)
        if (whole[i] != flat[i]) {
            text_add(&text,
                     unicode_printable(scratch, text_slice(scratch, whole + start, i - start)));
            text_add(&text, "\n");
            start = i + 1;
        }
    text_add(&text, unicode_printable(scratch, whole + start));
    return text.data;
}

size_t unicode_width(const char *string)
{
    size_t width = 0;
    while (*string) {
        int32_t code;
        string += read_character(string, &code);
        width += is_control(code) ? 1 : (size_t)utf8proc_charwidth(code);
    }
    return width;
}
