/* Telling the user what became of their files and packages. */
#pragma once

#include "install/user_files.h"
#include "util/json.h"

/* "a, b and 3 more". */
char *kept_list(struct pool *pool, struct strings paths);

/* -q does not hide it. */
void kept_log_set_aside(const char *prefix, const struct kept *kept);

/* As the object's "set_aside". */
void kept_put_set_aside(cJSON *object, const struct kept *kept);
