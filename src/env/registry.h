/* Finds environments by name, path or project. envfix's own are in HOME/envs/NAME, or elsewhere
 * with an entry in HOME/prefixes. */
#pragma once

#include "env/environment.h"

typedef LIST(struct environment) environment_list;

/* envfix's environments, sorted by prefix. One that cannot be read is left out with a warning. */
environment_list registry_list(struct pool *pool, const char *home);

/* Every prefix on record, with or without an environment there. */
struct strings registry_prefixes(struct pool *pool, const char *home);

/* The prefixes whose environment has gone, although envfix did not remove it. */
struct strings registry_list_missing(struct pool *pool, const char *home);

/* The folders of the projects that have an environment. */
struct strings registry_projects(struct pool *pool, const char *home);

/* The project's only environment, or of several the one with the default name. Otherwise NULL.
 * `folder` is absolute. */
const char *registry_prefix_of_project(struct pool *pool, const char *home, const char *folder);

/* Fails when the project has several environments, and none with the default name. */
bool registry_check_unambiguous(const char *home, const char *folder, struct error *err);

/* The default `word` of a read-only command: the Python on PATH. It is NULL if an environment is
 * active, or the current folder is in a project. */
const char *registry_default(struct pool *pool, const char *home);

/* `word` is the path of a prefix, of its Python or of its project, an envfix name or a conda
 * environment's name. NULL is the active one, or else that of the project that the current folder
 * is in. */
bool registry_find(struct pool *pool, const char *home, const char *word,
                   struct environment *environment, struct error *err);

/* The recorded prefix of that name or path at which no environment is left, or NULL. */
const char *registry_find_missing(struct pool *pool, const char *home, const char *word);

/* As registry_find in envfix's home, but it also fails for an environment that is incomplete. */
bool registry_find_usable(struct pool *pool, const char *word, struct environment *environment,
                          struct error *err);

/* Identifies the machine on which the prefix last passed `verify`, or is NULL. */
const char *registry_checked_on(struct pool *pool, const char *home, const char *prefix);

/* Whether the folder holds only what the user kept when envfix removed an environment from it. */
bool registry_holds_only_user_files(const char *home, const char *prefix);

/* The file in HOME/prefixes that belongs to the prefix, with that ending. */
char *registry_entry_path(struct pool *pool, const char *home, const char *prefix,
                          const char *ending);
