#include "format/notebook.h"

#include "util/json.h"

#include <string.h>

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

bool notebook_read_code(struct pool *pool, const char *name, const char *text, cell_list *cells,
                        struct error *err)
{
    struct json root;
    if (!json_parse(pool, name, text, &root, err))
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
