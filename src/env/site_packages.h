/* Where an environment's Python looks for packages, and which are there. It only reads files. */
#pragma once

#include "env/environment.h"
#include "format/requirement.h"

struct distribution {
    const char *project; /* in its normal form */
    const char *version;
    const char *metadata; /* its .dist-info or .egg-info */
    const char *site;
};

struct sites {
    const char *python;         /* "3.7", or NULL when its files do not say */
    struct strings folders;     /* in the order in which Python searches them */
    struct strings python_path; /* those of them that PYTHONPATH names */
    struct strings user_site;   /* and those of `pip install --user` */
    LIST(struct distribution) distributions;
};

typedef LIST(struct dependency) dependency_list;

struct sites sites_read(struct pool *pool, const struct environment *environment);
/* The program that really runs: on Windows, a venv's python.exe only starts it. */
const char *sites_interpreter(struct pool *pool, const struct environment *environment);
/* Adds what one more folder holds. */
void sites_add_folder(struct pool *pool, struct sites *sites, const char *folder);

/* These give the first, or NULL. */
const struct distribution *sites_find(const struct sites *sites, const char *project);
const char *sites_folder_with(const struct sites *sites, const char *path);

/* The copy that this one hides, where this one comes from PYTHONPATH or the user's site and that
 * one does not. Otherwise NULL. */
const struct distribution *sites_find_shadowed(const struct sites *sites,
                                               const struct distribution *distribution);

/* Those that apply to this Python. */
dependency_list sites_dependencies(struct pool *pool, const struct sites *sites,
                                   const struct distribution *distribution);
/* Its RECORD, or "". */
const char *sites_record(struct pool *pool, const struct distribution *distribution);
/* The absolute paths that its RECORD lists. */
struct strings sites_files(struct pool *pool, const struct distribution *distribution);
bool sites_is_from_conda(const struct distribution *distribution);
bool sites_is_from_uv(const struct distribution *distribution);
