#include "explain/log_cleaner.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { MAX_MARKUP_BYTES = 256 };

/* Adds the bytes without their NULs. A byte of a UTF-16 character can look like ASCII, as U+4E2D
 * looks like "-N". So after a byte-order mark, each character beyond ASCII is added as '?'. */
static void add_pending(struct log_cleaner *cleaner, const char *bytes, size_t length)
{
    if (cleaner->bytes_read == 0 && length >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0)
        cleaner->byte_order_mark = LOG_LITTLE_ENDIAN;
    if (cleaner->bytes_read == 0 && length >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0)
        cleaner->byte_order_mark = LOG_BIG_ENDIAN;
    char *end = text_reserve(&cleaner->pending, length);
    if (cleaner->byte_order_mark == LOG_NO_MARK) {
        for (size_t i = 0; i < length; i++) {
            size_t run = strnlen(bytes + i, length - i);
            end = (char *)memcpy(end, bytes + i, run) + run;
            i += run;
        }
    } else {
        size_t high = cleaner->byte_order_mark == LOG_LITTLE_ENDIAN;
        for (uint64_t i = 0, offset = cleaner->bytes_read; i < length; i++, offset++) {
            const char *pair = cleaner->pair;
            cleaner->pair[offset % 2] = bytes[i];
            if (offset % 2 && offset > 1 && (pair[0] || pair[1]))
                *end++ = (char)(pair[high] || pair[!high] & 0x80 ? '?' : pair[!high]);
        }
    }
    *end = '\0';
    cleaner->pending.length = (size_t)(end - cleaner->pending.data);
    cleaner->bytes_read += length;
}

/* Each of these is given a place in a NUL-terminated text, and returns how many bytes to skip. */

/* What follows the escape character: a colour, a cursor movement, or a title or link. */
static size_t skip_terminal_code(const char *at)
{
    size_t length = 1;
    if (*at == '[') {
        while (length < MAX_MARKUP_BYTES / 2 && at[length] >= ' ' && at[length] <= '?')
            length++;
        return at[length] >= '@' ? length + 1 : length;
    }
    if (*at != ']')
        return *at == '(' && at[1] ? 2 : 0;
    while (length < MAX_MARKUP_BYTES / 2 && at[length] && !strchr("\a\033\n", at[length]))
        length++;
    return length;
}

static size_t read_json_escape(struct log_cleaner *cleaner, const char *at, struct text *clean)
{
    /* These escapes show that the log is part of a notebook, even with no opening brace. */
    cleaner->is_json |= text_after(at, "\\n\"") || text_after(at, "\\u001b");
    if (!cleaner->is_json || !at[1])
        return 0;
    if (at[1] == 'u' && strspn(at + 2, TEXT_DIGITS "abcdefABCDEF") >= 4) {
        int32_t code = (int32_t)strtol((char[]){at[2], at[3], at[4], at[5], '\0'}, NULL, 16);
        if (code == '\033')
            return 6 + skip_terminal_code(at + 6);
        uint8_t utf8[5] = {0};
        utf8proc_encode_char(utf8proc_codepoint_valid(code) ? code : '?', utf8);
        text_add(clean, (char *)utf8);
        return 6;
    }
    const char *meaning = strchr("nrtb", at[1]) ? (at[1] == 'n' ? "\n" : " ") : at + 1;
    text_add_bytes(clean, meaning, 1);
    return 2;
}

static size_t read_entity(const char *at, struct text *clean)
{
    static const char *const named[][2] = {
        {"&quot;", "\""}, {"&apos;", "'"}, {"&#39;", "'"},  {"&#039;", "'"},
        {"&#x27;", "'"},  {"&#34;", "\""}, {"&lt;", "<"},   {"&gt;", ">"},
        {"&amp;", "&"},   {"&nbsp;", " "}, {"&#160;", " "}, {"&#x2F;", "/"},
    };
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (text_after(at, named[i][0])) {
            text_add(clean, named[i][1]);
            return strlen(named[i][0]);
        }
    return 0;
}

/* Removes only known HTML tags, since logs have their own, such as <module> and <no registered
 * kernels>. */
static size_t read_tag(const char *at, struct text *clean)
{
    static const char *const tags[] = {"span", "br", "p",  "div", "code", "pre",   "b",
                                       "em",   "li", "td", "tr",  "font", "strong"};
    const char *name = at + 1 + (at[1] == '/');
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        const char *rest = *name == *tags[i] ? text_after(name, tags[i]) : NULL;
        if (!rest || !*rest || !strchr("> /", *rest))
            continue;
        for (; *rest && *rest != '\n' && rest - at < MAX_MARKUP_BYTES - 1; rest++)
            if (*rest == '>') {
                text_add(clean, text_after(name, "br") ? "\n" : "");
                return (size_t)(rest + 1 - at);
            }
    }
    return 0;
}

static size_t read_markup(struct log_cleaner *cleaner, const char *at, struct text *clean)
{
    switch (*at) {
    case '\033':
        return 1 + skip_terminal_code(at + 1);
    case '\\':
        return read_json_escape(cleaner, at, clean);
    case '&':
        return read_entity(at, clean);
    default:
        return read_tag(at, clean);
    }
}

static bool starts_json(const char *text)
{
    text += strspn(text, TEXT_SPACE "\xef\xbb\xbf");
    return *text == '{' && text[1 + strspn(text + 1, TEXT_SPACE)] == '"';
}

void log_cleaner_add(struct log_cleaner *cleaner, const char *bytes, size_t length, bool is_last,
                     struct text *clean)
{
    struct text *pending = &cleaner->pending;
    add_pending(cleaner, bytes, length);
    if (!is_last && pending->length <= MAX_MARKUP_BYTES)
        return;
    cleaner->is_json |= !cleaner->has_begun && starts_json(pending->data);
    cleaner->has_begun = true;

    size_t end = is_last ? pending->length : pending->length - MAX_MARKUP_BYTES;
    size_t done = 0;
    while (done < end) {
        const char *at = pending->data + done;
        size_t plain = strcspn(at, "\033\\&<");
        size_t taken = plain ? 0 : read_markup(cleaner, at, clean);
        if (!taken) {
            taken = plain ? plain : 1;
            text_add_bytes(clean, at, taken);
        }
        done += taken;
    }
    text_drop_front(pending, done);
}
