/* Writes scripts that start the prefix's own interpreter, at any path and without activation. */
#pragma once

#include "install/staging.h"

/* The #! line, or its equivalent if the path is too long or has a space. `arguments` may be "". */
char *script_shebang(struct pool *pool, const char *interpreter, const char *arguments);

/* Rewrites a #! line that names a program in `prefix`, if the kernel could not follow it. */
struct text script_fix_shebang(const struct text *script, const char *prefix);

/* Writes the command that "name = module:object.function [extras]" describes. */
bool script_add_entry_point(struct pool *pool, struct staging *staging, const char *definition,
                            struct staged_file *file, struct error *err);

/* python3-config is a shell script that quotes nothing. Where the prefix would break it, Python's
 * own version of that program takes its place. Call it before staging_finish. */
bool script_fix_python_config(struct staging *staging, struct error *err);
