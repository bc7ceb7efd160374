/* As much TOML as a list of dependencies needs. Its words are Python's, so it shares that lexer. */
#include "format/python_tokens.h"
#include "format/settings.h"

enum { MAX_DEPTH = 8 };

struct reader {
    struct pool *pool;
    const struct token *at;
    setting_list *settings;
};

static bool take(struct reader *reader, const char *mark)
{
    bool is_there = token_is(reader->at, mark);
    reader->at += is_there;
    return is_there;
}

/* A key or a plain value, which can be several tokens: ffmpeg-python, 2020-01-01. */
static const char *take_word(struct reader *reader)
{
    struct text word = {.pool = reader->pool};
    const struct token *at = reader->at;
    for (; at->kind != TOKEN_BREAK && at->kind != TOKEN_END; at++) {
        if (token_nesting(at) || token_is(at, "=") || token_is(at, ","))
            break;
        text_add_bytes(&word, at->start, at->length);
    }
    bool is_there = at != reader->at;
    reader->at = at;
    return is_there ? text_replace(reader->pool, text_string(&word), "\\\"", "\"") : NULL;
}

static bool take_value(struct reader *reader, const char *key, unsigned depth);

static bool take_pair(struct reader *reader, const char *table, unsigned depth)
{
    const char *name = take_word(reader);
    return name && take(reader, "=") &&
           take_value(reader, text_format(reader->pool, "%s%s%s", table, *table ? "." : "", name),
                      depth);
}

static bool take_value(struct reader *reader, const char *key, unsigned depth)
{
    size_t line = reader->at->line;
    bool is_table = take(reader, "{");
    if (!is_table && !take(reader, "[")) {
        const char *value = take_word(reader);
        if (value)
            LIST_ADD(reader->pool, reader->settings, {key, value, line});
        return value;
    }
    while (!take(reader, is_table ? "}" : "]")) {
        if (depth == MAX_DEPTH || !(is_table ? take_pair : take_value)(reader, key, depth + 1))
            return false;
        take(reader, ",");
    }
    return true;
}

bool settings_parse_toml(struct pool *pool, const char *text, setting_list *settings,
                         struct error *err)
{
    struct reader reader = {pool, python_tokenize(pool, text), settings};
    const char *table = "";
    while (reader.at->kind != TOKEN_END) {
        bool is_heading = take(&reader, "[");
        if (is_heading) {
            take(&reader, "[");
            table = take_word(&reader);
        }
        if (!(is_heading ? table && take(&reader, "]") : take_pair(&reader, table, 0)))
            return error_set(err, ERROR_BAD_FILE, "line %zu is not valid TOML", reader.at->line);
        reader.at = token_next_statement(reader.at);
    }
    return true;
}
