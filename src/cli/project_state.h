/* Shows which project an environment belongs to, and whether it has kept up with its files. */
#pragma once

#include "env/environment.h"

struct project_state {
    const char *folder; /* or NULL */
    bool is_gone;
    const char *stale_file; /* the name of one that has changed since the install, or NULL */
};

struct project_state project_state_read(struct pool *pool, const struct environment *environment);

/* The folder and what is amiss, as in "/src/repo (gone)". NULL when there is nothing to say. */
const char *project_state_describe(struct pool *pool, struct project_state state);

/* Adds "project", "project_gone" and "stale_file" to the object. */
void project_state_put(cJSON *object, struct project_state state);

/* Logs one line, with the command that brings the environment in line. */
void project_state_warn_if_stale(const struct environment *environment);
