/* Configuration files, flattened to keys and values. The pool owns both. */
#pragma once

#include "base/error.h"

struct setting {
    const char *key; /* "section.name"; the items of a list share their key */
    const char *value;
    size_t line;
};

typedef LIST(struct setting) setting_list;

/* pip.conf and entry_points.txt, as Python's configparser reads them. Appends to `settings`. */
bool settings_parse_ini(struct pool *pool, const char *text, setting_list *settings,
                        struct error *err);

/* .condarc. Appends to `settings` unless it fails, and leaves out null values. */
bool settings_parse_yaml(struct pool *pool, const char *text, setting_list *settings,
                         struct error *err);

/* The value that was set last, or NULL. */
const char *settings_last(setting_list settings, const char *key);

struct strings settings_all(struct pool *pool, setting_list settings, const char *key);
