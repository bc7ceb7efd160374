/* The environments that envfix has made: HOME/envs/NAME, and those elsewhere, which have an entry
 * in HOME/prefixes. */
#pragma once

#include "env/environment.h"

typedef LIST(struct environment) environment_list;

/* One that cannot be read gets a warning, and is left out. */
environment_list registry_list(struct pool *pool, const char *home);

/* Every prefix on record, with or without an environment there. */
struct strings registry_prefixes(struct pool *pool, const char *home);

/* Those whose environment has gone, although envfix did not remove it. */
struct strings registry_list_missing(struct pool *pool, const char *home);

/* The prefix of the environment that is activated, or NULL. */
const char *registry_active(void);
/* For registry_find, in a command that changes nothing: with none active, the Python on PATH. */
const char *registry_default(struct pool *pool);

/* `word` is the path of a prefix or of its Python, an envfix name or a conda environment's name.
 * NULL is the active one. */
bool registry_find(struct pool *pool, const char *home, const char *word,
                   struct environment *environment, struct error *err);

/* The prefix of that name or path which is on record, although no environment is there. Or NULL. */
const char *registry_find_vanished(struct pool *pool, const char *home, const char *word);

/* As registry_find in the usual home, for an environment that is about to be used. */
bool registry_find_whole(struct pool *pool, const char *word, struct environment *environment,
                         struct error *err);

const char *registry_checked_on(struct pool *pool, const char *home, const char *prefix);

/* Whether the folder holds only what the user kept when envfix removed an environment from it. */
bool registry_holds_only_user_files(const char *home, const char *prefix);

/* The file in HOME/prefixes that belongs to the prefix, with that ending. */
char *registry_entry_path(struct pool *pool, const char *home, const char *prefix,
                          const char *ending);
