/* envfix.lock: a stack and a project's solution, in one file to share. It is JSON with a package on
 * each line, and holds no path, address or credential. */
#pragma once

#include "matrix/lock.h"
#include "matrix/solution.h"

#define LOCK_FILE "envfix.lock"

struct lock_file {
    const char *path;
    const char *name;        /* for an environment that is made from the file alone */
    const struct lock *lock; /* without its licences, which are addresses */
    struct solution solution;
};

/* NULL on failure. */
const struct lock_file *lock_file_read(struct pool *pool, const char *path, struct error *err);

/* Sets `changed` unless the file had these bytes already. */
bool lock_file_write(const struct lock_file *file, bool *changed, struct error *err);
