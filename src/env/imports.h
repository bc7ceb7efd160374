/* Works out which libraries Python loads when it imports its framework, without running it. */
#pragma once

#include "env/tensorflow.h"
#include "host/loader.h"

/* On Windows it matters whether the environment's folders are on PATH. An IDE puts none there. */
enum start { START_ACTIVATED, START_BARE };

struct imports {
    struct loader loader;
    struct hook_settings hook;
    object_list framework; /* its libraries, each loaded by the one before */
};

struct imports *imports_resolve(struct pool *pool, const struct environment *environment,
                                const struct site_packages *sites,
                                const struct installed *tensorflow, enum start start);

/* The library that ends up asking for `name`, which decides where the loader looks. */
const struct shared_object *imports_requester(const struct imports *imports, const char *name);

/* Appends the files that this cuDNN needs, dependencies first, its `parts` included. Returns the
 * name of one that cannot be found, or NULL. */
const char *imports_add_cudnn(struct imports *imports, const struct shared_object *cudnn,
                              struct strings parts, struct strings *closure);

/* Whether `path`, from imports_add_cudnn, is a part of cuDNN that Python does not load, and that
 * cuDNN finds by itself in any program. Always false on Windows. */
bool imports_is_opened_by_cudnn(struct imports *imports, const struct shared_object *cudnn,
                                const char *path);

/* The folders of NVIDIA's wheels. */
struct strings imports_wheel_folders(struct pool *pool, const struct site_packages *sites);
