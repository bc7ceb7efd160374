/* JSON through cJSON: checked reading, and building.
 *
 * A document remembers its first bad field, and the readers return harmless values after it. So
 * read everything, then ask json_check once; its error names the file and the field. */
#pragma once

#include "base/error.h"

#include <cjson/cJSON.h>

/* The version of every object that envfix prints or stores. */
enum { JSON_FORMAT = 1 };

/* A place in a document. `node` is NULL where there is nothing, or null. */
struct json {
    struct json_document *document;
    const cJSON *node;
    size_t index; /* in its list */
    /* To name a missing field in an error: the nearest node above it, and the path from there. */
    const cJSON *holder;
    const char *rest;
};

/* The pool owns the document and every string that is read from it. Errors start with `name`,
 * unless it is "". */
bool json_parse(struct pool *pool, const char *name, const char *text, struct json *root,
                struct error *err);
bool json_load(struct pool *pool, const char *path, struct json *root, struct error *err);
bool json_check(struct json any, struct error *err);

/* Marks the value as bad: "`path` must be `expectation`". */
void json_reject(struct json value, const char *expectation);

/* Rejects a document whose "format" this release cannot read. */
void json_expect_format(struct json root);

struct json json_get(struct json object, const char *key);
const char *json_string(struct json value);
const char *json_string_or(struct json value, const char *fallback);
bool json_bool_or(struct json value, bool fallback);
double json_number(struct json value);
uint64_t json_count(struct json value);
uint64_t json_count_or(struct json value, uint64_t fallback);

/* An absent list is empty. */
struct strings json_strings(struct json value);

/* The first object in the list whose `key` is that string. Its `node` is NULL if none is. */
struct json json_find(struct json list, const char *key, const char *value);
struct json json_first(struct json list);
struct json json_next(struct json list, struct json item);

/* Loops over a list, which must be present. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared
#define JSON_EACH(item, list)                                                                      \
    for (struct json item##_siblings = (list), item = json_first(item##_siblings); (item).node;    \
         (item) = json_next(item##_siblings, item))
// NOLINTEND(bugprone-macro-parentheses)

/* An empty object that the pool owns, along with all that is added to it. */
cJSON *json_new(struct pool *pool);

/* As json_new, with "format" set. */
cJSON *json_new_document(struct pool *pool);

/* These copy their value. A NULL string becomes null. */
void json_put_string(cJSON *object, const char *key, const char *value);
void json_put_strings(cJSON *object, const char *key, struct strings values);
void json_put_count(cJSON *object, const char *key, uint64_t value);

/* null unless `known`. */
void json_put_count_if(cJSON *object, const char *key, bool known, uint64_t value);

/* Appends an empty object to the list, and returns it. */
cJSON *json_append_object(cJSON *list);

/* Valid UTF-8 that ends in a line feed. */
char *json_print(struct pool *pool, const cJSON *root, bool indented);
bool json_save(const char *path, const cJSON *root, struct error *err);
