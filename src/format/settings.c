#include "format/settings.h"

#include "base/unicode.h"

#include <string.h>
#include <yaml.h>

/* Aliases let a small YAML file loop or multiply. */
enum { MAX_YAML_DEPTH = 32, MAX_YAML_NODES = 20000, MAX_YAML_MIB = 16 };

bool settings_parse_ini(struct pool *pool, const char *text, setting_list *settings,
                        struct error *err)
{
    const char *section = NULL;
    size_t key_indent = SIZE_MAX;
    struct text value = {0}; /* of the last setting */
    for (size_t number = 1; *text; number++) {
        size_t length = strcspn(text, "\n");
        size_t indent = strspn(text, " \t");
        const char *line = text_trim(pool, text_slice(pool, text, length));
        text += length + (text[length] == '\n');
        size_t name_length = strcspn(line, "=:");

        if (!*line || *line == '#' || *line == ';')
            continue;
        if (indent > key_indent) {
            text_addf(&value, "%s%s", value.length ? "\n" : "", line);
            settings->items[settings->count - 1].value = text_string(&value);
        } else if (*line == '[' && strchr(line, ']')) {
            section = text_slice(pool, line + 1, strcspn(line + 1, "]"));
            key_indent = SIZE_MAX;
        } else if (section && line[name_length]) {
            const char *name = text_trim(pool, text_slice(pool, line, name_length));
            value = (struct text){.pool = pool};
            text_add(&value, text_trim(pool, line + name_length + 1));
            LIST_ADD(pool, settings,
                     {.key = text_format(pool, "%s.%s", section, name),
                      .value = text_string(&value),
                      .line = number});
            key_indent = indent;
        } else {
            return error_set(err, ERROR_BAD_FILE, "line %zu should be %s", number,
                             section ? "`name = value`" : "a [section]");
        }
    }
    return true;
}

struct flattener {
    struct pool *pool;
    yaml_document_t *document;
    setting_list settings;
    size_t visited;
    size_t bytes;
};

static const char *scalar_of(struct flattener *flattener, const yaml_node_t *node)
{
    if (!node || node->type != YAML_SCALAR_NODE)
        return "";
    return text_slice(flattener->pool, (const char *)node->data.scalar.value,
                      node->data.scalar.length);
}

static bool flatten(struct flattener *flattener, const char *key, int index, unsigned depth)
{
    const yaml_node_t *node = yaml_document_get_node(flattener->document, index);
    const char *value = scalar_of(flattener, node);
    flattener->bytes += strlen(key) + strlen(value);
    if (depth > MAX_YAML_DEPTH || ++flattener->visited > MAX_YAML_NODES ||
        flattener->bytes > MAX_YAML_MIB << 20)
        return false;
    if (*value && !text_equal(value, "null") && !text_equal(value, "~"))
        LIST_ADD(flattener->pool, &flattener->settings,
                 {.key = key, .value = value, .line = node->start_mark.line + 1});

    bool within_limits = true;
    if (node && node->type == YAML_SEQUENCE_NODE)
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             within_limits && item < node->data.sequence.items.top; item++)
            within_limits = flatten(flattener, key, *item, depth + 1);
    if (node && node->type == YAML_MAPPING_NODE)
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             within_limits && pair < node->data.mapping.pairs.top; pair++) {
            const char *name =
                scalar_of(flattener, yaml_document_get_node(flattener->document, pair->key));
            const char *inner = text_format(flattener->pool, "%s%s%s", key, *key ? "." : "", name);
            within_limits = flatten(flattener, inner, pair->value, depth + 1);
        }
    return within_limits;
}

static void start_parser(yaml_parser_t *parser, const char *text)
{
    if (!yaml_parser_initialize(parser))
        pool_out_of_memory();
    yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
}

/* libyaml's time grows with the square of the depth, and of the anchors, so this counts first. */
static bool check_yaml_limits(const char *text, struct error *err)
{
    yaml_parser_t parser;
    start_parser(&parser, text);
    int depth = 0;
    size_t nodes = 0;
    size_t line = 0;
    yaml_event_t event;
    while (depth <= MAX_YAML_DEPTH && nodes <= MAX_YAML_NODES &&
           yaml_parser_parse(&parser, &event) && event.type != YAML_NO_EVENT) {
        bool ends = event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
        depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
        depth -= ends;
        nodes += !ends;
        line = event.start_mark.line + 1;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    if (depth > MAX_YAML_DEPTH)
        return error_set(err, ERROR_BAD_FILE, "line %zu is nested more than %d deep", line,
                         MAX_YAML_DEPTH);
    if (nodes > MAX_YAML_NODES)
        return error_set(err, ERROR_BAD_FILE, "it has more than %d values", MAX_YAML_NODES);
    return true;
}

bool settings_parse_yaml(struct pool *pool, const char *text, setting_list *settings,
                         struct error *err)
{
    /* libyaml refuses a comment in GBK, and takes a no-break space for a letter. */
    text = text_replace(pool, unicode_repair_lines(pool, text), "\u00a0", " ");
    if (!check_yaml_limits(text, err))
        return false;
    yaml_parser_t parser;
    start_parser(&parser, text);
    yaml_document_t document;
    bool parsed = yaml_parser_load(&parser, &document);
    if (parsed) {
        struct flattener flattener = {.pool = pool, .document = &document};
        if (flatten(&flattener, "", 1, 0)) {
            LIST_ADD_ALL(pool, settings, flattener.settings);
        } else {
            parsed = error_set(err, ERROR_BAD_FILE, "its aliases make it too deep or too large");
        }
        yaml_document_delete(&document);
    } else {
        error_set(err, ERROR_BAD_FILE, "line %zu is not valid YAML (%s)",
                  parser.problem_mark.line + 1, parser.problem ? parser.problem : "no memory");
    }
    yaml_parser_delete(&parser);
    return parsed;
}

const char *settings_last(setting_list settings, const char *key)
{
    const char *value = NULL;
    EACH (setting, settings)
        if (text_equal(setting->key, key))
            value = setting->value;
    return value;
}

struct strings settings_all(struct pool *pool, setting_list settings, const char *key)
{
    struct strings values = {0};
    EACH (setting, settings)
        if (text_equal(setting->key, key))
            LIST_ADD(pool, &values, setting->value);
    return values;
}
