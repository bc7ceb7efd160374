#include "verify/cluster_log.h"

#include "util/file.h"

#include <string.h>

/* More zeros in a row than UTF-16 or UTF-32 has. A crash leaves them where data was not written. */
enum { MIN_HOLE_BYTES = 8 };

/* A log that was joined from files in several encodings, or has holes, is not text as a whole.
 * Without its zeros, the ASCII of every part can still be read. */
static char *decode(struct pool *pool, const char *bytes, size_t length, size_t *holes)
{
    bool has_zeros = memchr(bytes, 0, length);
    bool is_mixed = has_zeros && text_find(bytes, length, "\"format\"");
    char *text = is_mixed ? NULL : file_decode_text(pool, bytes, length);
    if (text)
        return text;
    struct text rest = {.pool = pool};
    text_reserve(&rest, length);
    for (size_t i = 0, zeros = 0; i < length; i++) {
        zeros = bytes[i] ? 0 : zeros + 1;
        *holes += zeros == MIN_HOLE_BYTES;
        if (bytes[i])
            text_add_bytes(&rest, bytes + i, 1);
    }
    return text_string(&rest);
}

static void remove_colours(char *text)
{
    char *kept = text;
    while (*text) {
        if (*text != '\033') {
            *kept++ = *text++;
            continue;
        }
        text++;
        text += *text == '[' || *text == '(';
        text += strspn(text, TEXT_DIGITS ";:?");
        text += strspn(text, TEXT_LETTERS) > 0;
    }
    *kept = '\0';
}

/* A line of printed JSON starts with a quote or a brace, or with brackets after white space. What
 * stands before that is a label or a time. A line with none of them is somebody else's. */
static void blank_prefixes(char *text)
{
    for (char *line = text; *line;) {
        size_t end = strcspn(line, "\"{}\n");
        size_t start = end;
        while (start > 0 && strchr("[], \t\r", line[start - 1]))
            start--;
        while (start > 0 && start < end && strchr("[],", line[start]))
            start++;
        memset(line, ' ', start);
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
}

/* The start of the value, if that key stands at `text`. Its quotes may be escaped, as they are in
 * a log that wraps each line in JSON of its own. */
static const char *value_of(const char *text, const char *key)
{
    const char *rest = *text == '"' ? text_after(text + 1, key) : NULL;
    rest = rest ? text_after(rest + (*rest == '\\'), "\":") : NULL;
    return rest ? rest + strspn(rest, " \t") : NULL;
}

static bool is_format_key(const char *text)
{
    const char *value = value_of(text, "format");
    return value && strspn(value, TEXT_DIGITS) > 0;
}

static bool starts_document(const char *text)
{
    return *text == '{' && is_format_key(text + 1 + strspn(text + 1, TEXT_SPACE));
}

/* A string that was cut ends with its line, or where the next document starts. */
static char *skip_string(char *text)
{
    for (text++; *text && *text != '\n' && !starts_document(text); text++) {
        if (*text == '"')
            return text + 1;
        text += *text == '\\' && (text[1] == '"' || text[1] == '\\');
    }
    return text;
}

struct open_brace {
    char *at;
    size_t formats_before;
    bool has_format;
};

/* Moves each object that has the only "format" key within it to `documents`, and leaves spaces.
 * Returns whether an object is left open. */
static bool take_documents(struct pool *pool, char *text, struct strings *documents)
{
    SCOPED_POOL(scratch);
    LIST(struct open_brace) open = {0};
    size_t formats = 0;
    while (*(text += strcspn(text, "\"{}"))) {
        struct open_brace *inner = open.count ? &open.items[open.count - 1] : NULL;
        if (*text == '"' && inner && is_format_key(text)) {
            inner->has_format = true;
            formats++;
        } else if (*text == '{') {
            LIST_ADD(scratch, &open, {.at = text, .formats_before = formats});
        } else if (*text == '}' && inner) {
            size_t length = (size_t)(text + 1 - inner->at);
            if (inner->has_format && formats == inner->formats_before + 1) {
                LIST_ADD(pool, documents, text_slice(pool, inner->at, length));
                memset(inner->at, ' ', length);
            }
            open.count--;
        }
        text = *text == '"' ? skip_string(text) : text + 1;
    }
    EACH (brace, open)
        if (strchr("\"\r\n", brace->at[1]))
            return true;
    return false;
}

static const char *host_at(struct pool *pool, const char *text)
{
    const char *value = value_of(text, "host");
    size_t length = value && *value == '"' ? strcspn(value + 1, "\"\n") : 0;
    return length && value[length + 1] == '"' ? text_slice(pool, value + 1, length) : NULL;
}

const char *cluster_log_host(struct pool *pool, const char *document)
{
    const char *host = NULL;
    for (const char *at = document; !host && (at = strchr(at, '"')); at++)
        host = host_at(pool, at);
    return host;
}

/* A document that has lost its end still has "format", and one that has lost its start has the
 * keys of its findings. */
static void count_remains(struct pool *pool, const char *text, bool is_cut, struct cluster_log *log)
{
    size_t named = 0;
    size_t ends = 0;
    for (const char *at = text; (at = strchr(at, '"')); at++) {
        const char *findings = value_of(at, "findings");
        const char *host = named < log->broken.count ? host_at(pool, at) : NULL;
        if (is_format_key(at))
            LIST_ADD(pool, &log->broken, NULL);
        if (host)
            log->broken.items[named++] = host;
        ends += findings && *findings == '[';
        is_cut |= value_of(at, "evidence") || value_of(at, "fix");
    }
    while (log->broken.count < ends || (is_cut && log->broken.count == 0))
        LIST_ADD(pool, &log->broken, NULL);
}

struct cluster_log cluster_log_split(struct pool *pool, const char *bytes, size_t length)
{
    SCOPED_POOL(scratch);
    struct cluster_log log = {0};
    size_t holes = 0;
    char *text = decode(scratch, bytes, length, &holes);
    remove_colours(text);
    blank_prefixes(text);
    bool is_cut = take_documents(pool, text, &log.documents);
    count_remains(pool, text, is_cut, &log);
    for (; holes > 0; holes--)
        LIST_ADD(pool, &log.broken, NULL);
    return log;
}
