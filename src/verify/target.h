/* The environment under test, and the cuDNN and cuBLAS that its Python would load. Under the relay,
 * the TensorFlow and the libraries are the engine's. */
#pragma once

#include "env/environment.h"
#include "matrix/compat.h"

struct verify_target {
    const struct matrix *matrix;
    const struct environment *environment;
    const struct environment *engine; /* the relay's, or NULL */
    const char *tensorflow;           /* its version, or NULL */
    const struct build *build;        /* what that needs, or NULL when it cannot be told */
    bool lists_tensorflow;            /* by its metadata, even if every file has gone */
    bool uses_directml;
    /* The CUDA that it gets; where no file says, the newest that it could be. NULL for a CPU
     * build, and when `build` is. */
    const struct toolkit *cuda;

    const char *missing; /* a library that cannot be found; the rest is then incomplete */
    const char *cudnn;
    const char *cublas;
    struct strings closure;     /* every file to load, dependencies first */
    struct strings cudnn_parts; /* and then those that cuDNN opens itself */
};

/* Reads files only. Fails when the environment has no Python. */
bool verify_target_inspect(struct pool *pool, const struct matrix *matrix,
                           const struct environment *environment, struct verify_target *target,
                           struct error *err);

/* The one whose Python loads CUDA: the engine, or else the environment itself. */
const struct environment *verify_target_computer(const struct verify_target *target);

/* A new set of what the fixes for a failed check ask about, with "verifying" among them. `gpu` is
 * NULL on the CPU. */
struct facts verify_target_facts(struct pool *pool, const struct verify_target *target,
                                 const struct gpu *gpu);

/* Whether the target's TensorFlow, CUDA and cuDNN have code for the card. Training cannot show
 * that, since a stack that is too old may fail only for some shapes. `cudnn` is the library's
 * version, or NULL. `*stack` becomes a description of what was judged, unless `stack` is NULL. */
enum compat verify_target_compat(struct pool *pool, const struct verify_target *target,
                                 const char *cudnn, const struct gpu *gpu, const char **stack);
