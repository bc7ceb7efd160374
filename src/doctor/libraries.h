/* For each CUDA library that TensorFlow asks for: the file that it will get, and a better one. */
#pragma once

#include "doctor/result.h"

/* It asks each candidate for cuDNN its version, in a child. Fails only when that cannot start. */
bool libraries_examine(struct pool *pool, const struct doctor_result *result,
                       struct imports *imports, struct libraries *libraries, struct error *err);

/* The names of those that cannot be found, and of what the others lack. */
struct strings libraries_missing(struct pool *pool, const struct libraries *libraries);
