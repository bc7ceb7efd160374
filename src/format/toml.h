/* TOML files as trees, through toml++. */
#pragma once

#include "base/error.h"

enum toml_type {
    TOML_MISSING,
    TOML_TABLE,
    TOML_ARRAY,
    TOML_STRING,
    TOML_BOOLEAN,
    TOML_INTEGER,
    TOML_OTHER
};

/* EACH loops over the members of a table or the items of an array, in the order of their lines. */
struct toml_node {
    enum toml_type type;
    const char *key;  /* in its table, as one part without quotes; NULL in an array */
    const char *text; /* of a string, "true" or "false", or decimal digits; otherwise NULL */
    size_t line;      /* of its key, or in an array of the item */
    const struct toml_node *items;
    size_t count;
};

/* The pool owns the tree. An error names the line, but not the file. Bytes that are not UTF-8 are
 * allowed in comments and strings, and stay as they are. */
bool toml_parse(struct pool *pool, const char *text, struct toml_node *root, struct error *err);

/* The table's member with that key. Otherwise a node of type TOML_MISSING, which is empty. */
struct toml_node toml_get(struct toml_node table, const char *key);
