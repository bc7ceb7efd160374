/* A lock names every archive of one stack, with its size and hash. It holds no addresses, and never
 * changes: a function that would change one returns a new lock.
 *
 * The locks under matrices/ share what they have in common:
 *
 *   locks/NAME.json       TensorFlow and its dependencies, for one Python
 *   parts/PLATFORM.json   each Python, and each CUDA with its cuDNN builds and XLA's tools
 *   archives.json         every archive, which the other two name by its file
 *
 * The relay's lock holds a second, ordinary one for its engine, which has the CUDA and cuDNN.
 *
 * A prefix has its own lock written out whole, in one file. */
#pragma once

#include "format/requirement.h"
#include "matrix/matrix.h"
#include "matrix/package.h"
#include "matrix/stack.h"

struct licence {
    const char *name;
    const char *url;
};

typedef LIST(struct licence) licence_list;

/* In the order of installing and loading. */
enum component_kind {
    COMPONENT_PYTHON,
    COMPONENT_CUDA,
    COMPONENT_XLA, /* ptxas and libdevice */
    COMPONENT_CUDNN,
    COMPONENT_TENSORFLOW, /* with its dependencies */
    COMPONENT_COUNT,
};

/* Its paths are absolute, or start at the prefix or at "site-packages/". */
struct component {
    package_list packages;
    struct strings libraries;   /* to load before TensorFlow, in order */
    struct strings constraints; /* pip requirements that keep the stack whole */
    licence_list licences;
    const char *ptxas; /* only for XLA and for the user's own CUDA; either may be NULL */
    const char *libdevice;
    /* Only for the user's own CUDA or cuDNN: */
    const char *origin;
    const char *version;
    const char *built_for; /* the CUDA that a cuDNN names, or NULL */
};

struct lock {
    struct stack stack;
    struct python_target target; /* with the full version of Python */
    struct component components[COMPONENT_COUNT];
    const struct lock *engine; /* the relay's, or NULL */
    /* Those of all components, in order. lock_new fills them in. */
    package_list packages;
    struct strings libraries;
    struct strings constraints;
    /* These two cover the engine as well. */
    package_list archives; /* what to fetch, each once */
    licence_list licences;
};

/* A lock with the stack, target, components and engine of `draft`. */
const struct lock *lock_new(struct pool *pool, const struct lock *draft);

/* A lock that has the constraint `to` in place of `from`. */
const struct lock *lock_with_constraint(struct pool *pool, const struct lock *lock,
                                        const char *from, const char *to);

/* A lock that has the licences of `from`, or none if that is NULL. */
const struct lock *lock_with_licences(struct pool *pool, const struct lock *lock,
                                      const struct lock *from);

bool lock_has_same_archives(const struct lock *a, const struct lock *b);

struct lock_choice {
    const struct lock_name *name;
    const struct lock_name *engine;    /* for the relay, or NULL; the next three are then its */
    struct runtime runtime;            /* unset for a lock with no CUDA */
    const struct component *user_cuda; /* to take in place of the runtime's, or NULL */
    const struct component *user_cudnn;
    unsigned keras; /* these two are as in a stack */
    const char *written_for;
};

/* Puts a lock together from matrices/. NULL when one of its files is wrong. */
const struct lock *lock_load(struct pool *pool, const struct matrix *matrix,
                             struct lock_choice choice, struct error *err);

/* Adds them as the object's "licences". */
void lock_put_licences(cJSON *object, licence_list licences);

/* The lock as one JSON document, which needs no other file. */
char *lock_print(struct pool *pool, const struct lock *lock);

/* The same keys, in an object of the caller's. */
void lock_put(cJSON *object, const struct lock *lock);

/* These read that back. The user's own CUDA and cuDNN come from `current`, since their files are
 * outside the prefix and may have changed. With no `current`, they have no libraries. */
const struct lock *lock_read(struct pool *pool, struct json root, const struct lock *current);
const struct lock *lock_load_saved(struct pool *pool, const char *path, const struct lock *current,
                                   struct error *err);

/* A program that envfix runs, such as the solver, and pins like the parts of a stack. */
struct tool {
    package_list packages; /* empty when the platform has none */
    const char *program;   /* its path in the first of them */
};

bool lock_load_tool(struct pool *pool, const struct matrix *matrix, struct python_target target,
                    const char *name, struct tool *tool, struct error *err);

struct runtime_components {
    struct runtime runtime;
    struct component cuda;
    struct component xla;
    struct component cudnn;
};

typedef LIST(struct runtime_components) runtime_list;

/* Every CUDA and cuDNN that the platform has packages for, oldest first, to go with any `python`.
 */
bool lock_load_runtimes(struct pool *pool, const struct matrix *matrix, const char *platform,
                        const char *python, runtime_list *runtimes, struct error *err);
