#include "format/notebook.h"

#include "util/json.h"

#include <string.h>

enum { MAX_SOURCE_MIB = 16 };

/* cJSON keeps no positions, so each piece of source is found again in the text. */
struct finder {
    struct pool *pool;
    const char *at;
    size_t line;
};

static size_t find_line(struct finder *finder, const char *piece)
{
    /* Search only for characters that no JSON writer escapes. */
    int plain = (int)strspn(piece, TEXT_LETTERS TEXT_DIGITS " _.,:()[]!%#*-");
    const char *needle = text_format(finder->pool, "\"%.*s", plain, piece);
    const char *found = plain ? strstr(finder->at, needle) : finder->at;
    for (; *finder->at && (!found || finder->at < found + plain); finder->at++)
        finder->line += *finder->at == '\n';
    return finder->line;
}

static void add_piece(struct finder *finder, const cJSON *piece, struct text *source,
                      struct cell *cell)
{
    if (!cJSON_IsString(piece))
        return;
    size_t line = find_line(finder, piece->valuestring);
    for (const char *at = piece->valuestring; *at; at++) {
        if (!source->length || source->data[source->length - 1] == '\n')
            LIST_ADD(finder->pool, &cell->lines, line);
        text_add_bytes(source, at, 1);
    }
}

/* The end of the string that opens at `at`. */
static const char *skip_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at == '"');
}

/* The end of the list or object that opens at `at`. */
static const char *skip_brackets(const char *at)
{
    size_t depth = 0;
    do {
        depth += *at == '[' || *at == '{';
        depth -= *at == ']' || *at == '}';
        at = *at == '"' ? skip_string(at) : at + 1;
    } while (*at && depth);
    return at;
}

/* The notebook with only the line breaks of its outputs and metadata. Those hold most of its bytes,
 * and may hold NaN, which Python writes and JSON forbids. */
static struct text without_outputs(struct pool *pool, const char *at)
{
    struct text kept = {.pool = pool};
    while (*at && kept.length <= MAX_SOURCE_MIB << 20) {
        bool is_unwanted = text_after(at, "\"outputs\"") || text_after(at, "\"metadata\"") ||
                           text_after(at, "\"attachments\"");
        const char *end = *at == '"' ? skip_string(at) : at + strcspn(at, "\"");
        end += is_unwanted ? strspn(end, ":" TEXT_SPACE) : 0;
        text_add_bytes(&kept, at, (size_t)(end - at));
        at = end;
        if (!is_unwanted || (*at != '[' && *at != '{'))
            continue;
        text_add(&kept, "0");
        for (end = skip_brackets(at); at < end; at++)
            if (*at == '\n')
                text_add(&kept, "\n");
    }
    return kept;
}

bool notebook_read_code(struct pool *pool, const char *text, cell_list *cells, struct error *err)
{
    struct text kept = without_outputs(pool, text);
    if (kept.length > MAX_SOURCE_MIB << 20)
        return error_set(err, ERROR_BAD_FILE, "it has over %d MiB besides its outputs",
                         MAX_SOURCE_MIB);
    text = text_string(&kept);
    struct json root;
    if (!json_parse(pool, "", text, &root, err))
        return false;
    struct finder finder = {.pool = pool, .at = text, .line = 1};
    struct json sheets = json_get(root, "worksheets"); /* before format 4 */
    JSON_EACH (item, json_get(sheets.node ? json_first(sheets) : root, "cells")) {
        if (!text_equal(json_string(json_get(item, "cell_type")), "code"))
            continue;
        const cJSON *pieces = json_get(item, sheets.node ? "input" : "source").node;
        const cJSON *piece;
        struct text source = {.pool = pool};
        struct cell cell = {0};
        add_piece(&finder, pieces, &source, &cell);
        cJSON_ArrayForEach (piece, pieces)
            add_piece(&finder, piece, &source, &cell);
        cell.source = text_string(&source);
        if (source.length)
            LIST_ADD(pool, cells, cell);
    }
    return json_check(root, err);
}
