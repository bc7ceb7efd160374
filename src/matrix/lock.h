/* A lock pins every archive of one stack by name, size and hash. It holds no addresses.
 *
 * Locks share what they have in common:
 *
 *   locks/NAME.json       TensorFlow and its dependencies, for one Python
 *   parts/PLATFORM.json   each Python, and each CUDA with its cuDNN builds
 *   archives.json         every archive, which the other two name by its file
 */
#pragma once

#include "matrix/matrix.h"
#include "matrix/package.h"
#include "matrix/stack.h"

struct licence {
    const char *name;
    const char *url;
};

typedef LIST(struct licence) licence_list;

/* A Python, a CUDA, a cuDNN, or TensorFlow's own wheels. Its paths are absolute, or start at the
 * prefix or at "site-packages/". */
struct part {
    package_list packages;
    struct strings libraries;   /* to load before TensorFlow, in order */
    struct strings constraints; /* pip requirements that keep the stack whole */
    licence_list licences;
    const char *ptxas; /* for XLA; either may be NULL */
    const char *libdevice;
    /* Only for the user's own: */
    const char *origin;
    const char *version;
    const char *built_for; /* the CUDA that a cuDNN names, or NULL */
};

/* All the parts of one stack, added up. */
struct lock {
    struct stack stack;
    const char *platform;
    package_list packages;
    struct strings runtime; /* the names of those that make up CUDA and cuDNN */
    struct strings libraries;
    struct strings constraints;
    licence_list licences;
    const char *ptxas;
    const char *libdevice;
};

struct lock_choice {
    const struct lock_name *name;
    struct runtime runtime;
    const struct part *user_cuda; /* to take in place of the runtime's, or NULL */
    const struct part *user_cudnn;
};

struct lock *lock_load(struct pool *pool, const struct matrix *matrix, struct lock_choice choice,
                       struct error *err);

struct runtime_parts {
    struct runtime runtime;
    struct part cuda;
    struct part cudnn;
};

typedef LIST(struct runtime_parts) runtime_list;

/* Every CUDA and cuDNN that the platform has parts for, oldest first, to go with any `python`. */
bool lock_load_runtimes(struct pool *pool, const struct matrix *matrix, const char *platform,
                        const char *python, runtime_list *runtimes, struct error *err);
