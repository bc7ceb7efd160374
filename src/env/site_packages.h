/* Where an environment's Python looks for packages, and which are there. It only reads files. */
#pragma once

#include "env/environment.h"

struct distribution {
    const char *project; /* in its normal form */
    const char *version;
    const char *metadata; /* its .dist-info or .egg-info */
    const char *site;
};

struct site_packages {
    const char *python;         /* "3.7", or NULL when its files do not say */
    struct strings folders;     /* in the order in which Python searches them */
    struct strings python_path; /* those of them that PYTHONPATH names */
    struct strings user_site;   /* and those of `pip install --user` */
    LIST(struct distribution) distributions;
};

typedef LIST(struct dependency) dependency_list;

struct recorded_file {
    const char *path;   /* absolute */
    uint64_t size;      /* 0 when it is not known */
    const char *sha256; /* or NULL */
};

typedef LIST(struct recorded_file) recorded_file_list;

struct site_packages site_packages_read(struct pool *pool, const struct environment *environment);
/* The same without PYTHONPATH: for one of envfix's environments, only what is in its prefix. */
struct site_packages site_packages_read_own(struct pool *pool,
                                            const struct environment *environment);
/* The program that really runs: on Windows, a venv's python.exe only starts it. */
const char *site_packages_interpreter(struct pool *pool, const struct environment *environment);
/* Adds what one more folder holds. */
void site_packages_add_folder(struct pool *pool, struct site_packages *sites, const char *folder);

/* The same folders, in the order that the hook gives them with these settings. */
struct site_packages site_packages_reorder(struct pool *pool, const struct site_packages *sites,
                                           const struct hook_settings *hook);

/* These return the first match in Python's search order, or NULL. */
const struct distribution *site_packages_find(const struct site_packages *sites,
                                              const char *project);
const char *site_packages_folder_with(const struct site_packages *sites, const char *path);

/* If `distribution` is on PYTHONPATH or in the user's site, the environment's copy that it hides.
 * Otherwise NULL. */
const struct distribution *site_packages_find_shadowed(const struct site_packages *sites,
                                                       const struct distribution *distribution);

/* The environment's Python, as markers and layouts see it. */
struct python_target site_packages_target(const struct site_packages *sites);

/* The distribution's dependencies whose markers hold for this Python. */
dependency_list site_packages_dependencies(struct pool *pool, const struct site_packages *sites,
                                           const struct distribution *distribution);
/* Its RECORD, or "". */
const char *site_packages_record(struct pool *pool, const struct distribution *distribution);
/* What its RECORD lists, or for an egg its installed-files.txt. */
recorded_file_list site_packages_files(struct pool *pool, const struct distribution *distribution);
/* Whether pip installed it from a file, folder or address, and not from an index. */
bool site_packages_is_direct(const struct distribution *distribution);
/* Whether its INSTALLER file names that tool, such as "conda" or "uv". */
bool site_packages_is_from(const struct distribution *distribution, const char *installer);
