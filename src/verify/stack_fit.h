/* Whether an environment's TensorFlow, CUDA and cuDNN have code for a card.
 *
 * Training cannot settle that: a stack that is too old compiles PTX for a newer card, and then
 * fails only for some shapes and kernels. */
#pragma once

#include "matrix/compat.h"
#include "verify/target.h"

struct stack_fit {
    enum compat fit;
    const char *evidence; /* for COMPAT_TOO_OLD and COMPAT_TOO_NEW */
};

/* `cudnn` is the library's version, or NULL. What is not known counts as fitting. */
struct stack_fit stack_fit_judge(struct pool *pool, const struct verify_target *target,
                                 const char *cudnn, const struct gpu *gpu);
