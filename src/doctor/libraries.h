/* For each CUDA library that TensorFlow asks for: the file that it will get, and a better one. */
#pragma once

#include "env/imports.h"

struct doctor_result;

struct library {
    const char *name;        /* as TensorFlow asks for it: "libcudnn.so.7" */
    const char *path;        /* that the loader picks, or NULL */
    enum origin origin;      /* why */
    const char *version;     /* of that file, or NULL when it does not say */
    struct strings shadowed; /* other files on the loader's path */
    const char *own_copy;    /* the first that is inside the environment, or NULL */
    const char *lacks;       /* a library that this one needs and cannot find, or NULL */
    bool is_sound;
};

struct libraries {
    LIST(struct library) all; /* cuDNN is the last */
    /* Files on this machine that would serve if they were loaded by path, in order. Each list is
     * empty when there is no whole set. */
    struct strings usable_cuda;
    struct strings usable_cudnn;
    const char *usable_cudnn_version;
};

/* It asks each candidate for cuDNN its version, in a child. Fails only when that cannot start. */
bool libraries_examine(struct pool *pool, const struct doctor_result *result,
                       struct imports *imports, struct libraries *libraries, struct error *err);

/* The names of those that cannot be found, and of what the others lack. */
struct strings libraries_missing(struct pool *pool, const struct libraries *libraries);
