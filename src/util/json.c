#include "util/json.h"

#include "base/unicode.h"
#include "platform/thread.h"
#include "util/file.h"

/* Doubles count exactly up to here. */
#define MAX_COUNT 9007199254740992.0

struct json_document {
    struct pool *pool;
    const char *name;
    const char *first_error;
    const cJSON *root;
};

static void release_tree(void *root)
{
    cJSON_Delete(root);
}

bool json_parse(struct pool *pool, const char *name, const char *text, struct json *root,
                struct error *err)
{
    static struct mutex parsing; /* cJSON keeps its last error in a global */
    const char *end = NULL;
    mutex_lock(&parsing);
    cJSON *tree = cJSON_ParseWithOpts(text, &end, true);
    mutex_unlock(&parsing);
    if (!tree) {
        error_set(err, ERROR_BAD_FILE, "%s%sline %zu is not valid JSON", name, *name ? ": " : "",
                  text_line_number(text, end));
        return error_hint(err, "Correct that line, or write the file again.");
    }
    pool_defer(pool, release_tree, tree);
    *root = (struct json){.document = POOL_NEW(pool, struct json_document), .node = tree};
    *root->document =
        (struct json_document){.pool = pool, .name = text_copy(pool, name), .root = tree};
    return true;
}

bool json_load(struct pool *pool, const char *path, struct json *root, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *text = file_read_text(scratch, path, err);
    return text && json_parse(pool, path, text, root, err);
}

bool json_check(struct json any, struct error *err)
{
    if (!any.document->first_error)
        return true;
    const char *name = any.document->name;
    error_set(err, ERROR_BAD_FILE, "%s%s%s", name, *name ? ": " : "", any.document->first_error);
    return error_hint(err, "Correct that field, or write the file again.");
}

/* Such as ".gpus[0].name". Only an error needs this, so it is found by a search. */
static const char *find_field_path(struct pool *pool, const cJSON *from, const cJSON *wanted)
{
    size_t index = 0;
    if (from == wanted)
        return "";
    for (const cJSON *child = from->child; child; child = child->next, index++) {
        const char *rest = find_field_path(pool, child, wanted);
        if (rest)
            return cJSON_IsArray(from) ? text_format(pool, "[%zu]%s", index, rest)
                                       : text_format(pool, ".%s%s", child->string, rest);
    }
    return NULL;
}

void json_reject(struct json value, const char *expectation)
{
    struct json_document *document = value.document;
    if (document->first_error)
        return;
    const char *field =
        find_field_path(document->pool, document->root, value.node ? value.node : value.holder);
    field = text_format(document->pool, "%s%s", field ? field : "", value.node ? "" : value.rest);
    document->first_error =
        text_format(document->pool, "%s %s %s", *field ? field + (*field == '.') : "the top level",
                    value.node ? "must be" : "is missing; it must be", expectation);
}

void json_expect_format(struct json root)
{
    struct json format = json_get(root, "format");
    if (!cJSON_IsNumber(format.node) || json_count(format) != JSON_FORMAT)
        json_reject(format, "1 (a higher number needs a newer envfix)");
}

struct json json_get(struct json object, const char *key)
{
    if (object.node && !cJSON_IsObject(object.node))
        json_reject(object, "an object");
    const cJSON *node = cJSON_GetObjectItemCaseSensitive(object.node, key);
    if (node && !cJSON_IsNull(node))
        return (struct json){.document = object.document, .node = node};
    struct text rest = {.pool = object.document->pool};
    text_add(&rest, object.node ? "" : object.rest);
    text_add(&rest, ".");
    text_add(&rest, key);
    const cJSON *holder = object.node ? object.node : object.holder;
    return (struct json){.document = object.document, .holder = holder, .rest = rest.data};
}

const char *json_string(struct json value)
{
    if (value.node && cJSON_IsString(value.node))
        return value.node->valuestring;
    json_reject(value, "a string");
    return "";
}

const char *json_string_or(struct json value, const char *fallback)
{
    return value.node ? json_string(value) : fallback;
}

bool json_bool_or(struct json value, bool fallback)
{
    if (value.node && !cJSON_IsBool(value.node))
        json_reject(value, "true or false");
    return value.node ? cJSON_IsTrue(value.node) : fallback;
}

double json_number(struct json value)
{
    if (value.node && cJSON_IsNumber(value.node))
        return value.node->valuedouble;
    json_reject(value, "a number");
    return 0;
}

uint64_t json_count(struct json value)
{
    double number = json_number(value);
    if (number >= 0 && number <= MAX_COUNT && number == (double)(uint64_t)number)
        return (uint64_t)number;
    json_reject(value, "a whole number, 0 or more");
    return 0;
}

uint64_t json_count_or(struct json value, uint64_t fallback)
{
    return value.node ? json_count(value) : fallback;
}

struct strings json_strings(struct json value)
{
    struct strings strings = {0};
    if (value.node)
        JSON_EACH (item, value)
            LIST_ADD(value.document->pool, &strings, json_string(item));
    return strings;
}

static struct json item_of(struct json list, const cJSON *node, size_t index)
{
    const cJSON *holder = list.node ? list.node : list.holder;
    return (struct json){
        .document = list.document, .node = node, .index = index, .holder = holder, .rest = "[]"};
}

struct json json_find(struct json list, const char *key, const char *value)
{
    size_t index = 0;
    const cJSON *node = json_first(list).node;
    for (; node; node = node->next, index++)
        if (text_equal(cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(node, key)), value))
            break;
    return item_of(list, node, index);
}

struct json json_first(struct json list)
{
    if (list.node && cJSON_IsArray(list.node))
        return item_of(list, list.node->child, 0);
    json_reject(list, "a list");
    return item_of(list, NULL, 0);
}

struct json json_next(struct json list, struct json item)
{
    return item_of(list, item.node->next, item.index + 1);
}

cJSON *json_new(struct pool *pool)
{
    cJSON *root = cJSON_CreateObject();
    if (!root)
        pool_out_of_memory();
    pool_defer(pool, release_tree, root);
    return root;
}

cJSON *json_new_document(struct pool *pool)
{
    cJSON *root = json_new(pool);
    json_put_count(root, "format", JSON_FORMAT);
    return root;
}

void json_put_string(cJSON *object, const char *key, const char *value)
{
    cJSON_AddItemToObject(object, key, value ? cJSON_CreateString(value) : cJSON_CreateNull());
}

void json_put_strings(cJSON *object, const char *key, struct strings values)
{
    cJSON *list = cJSON_AddArrayToObject(object, key);
    EACH (value, values)
        cJSON_AddItemToArray(list, cJSON_CreateString(*value));
}

void json_put_count(cJSON *object, const char *key, uint64_t value)
{
    cJSON_AddNumberToObject(object, key, (double)value);
}

void json_put_count_if(cJSON *object, const char *key, bool known, uint64_t value)
{
    cJSON_AddItemToObject(object, key,
                          known ? cJSON_CreateNumber((double)value) : cJSON_CreateNull());
}

cJSON *json_append_object(cJSON *list)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(list, object);
    return object;
}

char *json_print(struct pool *pool, const cJSON *root, bool indented)
{
    SCOPED_POOL(scratch);
    char *raw = indented ? cJSON_Print(root) : cJSON_PrintUnformatted(root);
    if (!raw)
        pool_out_of_memory();
    pool_defer(scratch, cJSON_free, raw);
    /* cJSON lays out with tabs. Those inside strings are escaped, so these are all layout. */
    const char *spaced = text_replace(scratch, text_replace(scratch, raw, ":\t", ": "), "\t", "  ");
    struct text text = {.pool = pool};
    text_add(&text, unicode_repair(scratch, spaced));
    text_add(&text, "\n");
    return text.data;
}

bool json_save(const char *path, const cJSON *root, struct error *err)
{
    SCOPED_POOL(scratch);
    return file_replace(path, json_print(scratch, root, true), err);
}
