/* Fetches a program that envfix runs from the store, such as the solver. */
#pragma once

#include "env/environment.h"
#include "fetch/sources.h"
#include "store/store.h"

struct tool_job {
    const struct matrix *matrix;
    const struct store *store;
    const struct sources *sources;
    const struct environment *environment; /* whose pip serves on a machine that has none */
};

/* Returns the program's path. The error is ERROR_NO_ARCHIVE when no source has it. */
const char *tool_fetch(struct pool *pool, const struct tool_job *job, const char *name,
                       struct error *err);

/* A lock of only the newest stack's Python for this machine, which brings a recent pip. NULL when
 * the matrices have none. */
const struct lock *tool_python_with_pip(struct pool *pool, const struct matrix *matrix);
