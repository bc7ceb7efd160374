/* Adds an environment to this user's list of Jupyter kernels, and removes it again. */
#pragma once

#include "env/environment.h"
#include "fetch/sources.h"

/* Installs ipykernel with the environment's own pip, unless it works already. With NULL for
 * `sources`, pip has only its own settings. */
bool jupyter_install_ipykernel(const struct environment *environment, const struct sources *sources,
                               struct error *err);

/* Returns the entry's folder, or NULL. Somebody else's entry of the same name is left alone. */
char *jupyter_register(struct pool *pool, const struct environment *environment, struct error *err);

bool jupyter_is_registered(const char *prefix);

/* Takes away the entries that jupyter_register made for that prefix. */
bool jupyter_unregister(const char *prefix, struct error *err);
