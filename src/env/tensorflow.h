/* The TensorFlow that an environment has, and what it needs, from its own files. */
#pragma once

#include "env/site_packages.h"

struct installed {
    const struct distribution *distribution; /* whose files are in place; NULL when there is none */
    const struct distribution *duplicate;    /* another that claims the same files, or NULL */
    const char *folder;                      /* the package that holds its code */
    struct strings libraries;                /* its core, in the order in which Python loads them */
    bool has_cuda;
    bool uses_directml;
    bool is_from_conda;
    /* What it needs. For a CPU build, what the GPU build of that version would. `runtime.cuda` is
     * NULL when that cannot be told. */
    struct build build;
};

struct installed tensorflow_inspect(struct pool *pool, const struct matrix *matrix,
                                    const struct environment *environment,
                                    const struct site_packages *sites);

/* The files of TensorFlow's code that its installer recorded, and that are gone. */
struct missing_files {
    struct strings paths;
    size_t recorded;
    const char *conda_package; /* NAME=VERSION=BUILD, if the record is conda's; otherwise NULL */
    bool is_from_conda_forge;
};

/* `installed` may have no distribution, as when pip has removed what conda still has on record. */
struct missing_files tensorflow_missing_files(struct pool *pool,
                                              const struct environment *environment,
                                              const struct installed *installed);
