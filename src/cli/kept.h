/* Tells the user what became of their files and packages. */
#pragma once

#include "install/user_files.h"
#include "util/json.h"

/* Joins the paths, and cuts a long list short: "a, b and 3 more". */
char *kept_format_paths(struct pool *pool, struct strings paths);

/* Logs the files and packages that were set aside, even with -q. */
void kept_log_set_aside(const char *prefix, const struct kept *kept);

/* Adds the same to `object`, under "set_aside". */
void kept_put_set_aside(cJSON *object, const struct kept *kept);
