/* Describes the user's own CUDA or cuDNN as a component of a lock. Its version is read from its
 * files, never from the name of its folder or archive. Each function returns NULL on failure. */
#pragma once

#include "matrix/lock.h"

/* A toolkit's folder, which is then used where it is. */
struct component *user_cuda(struct pool *pool, const struct matrix *matrix, const char *path,
                            struct error *err);
/* A folder, likewise, or an archive as NVIDIA ships it, which is unpacked into the prefix. Of
 * several major versions in one folder, `major` is preferred. */
struct component *user_cudnn(struct pool *pool, const struct matrix *matrix, const char *path,
                             unsigned major, struct error *err);
/* One library, with the parts that lie beside it. Its version is NULL when nothing says it. */
struct component *user_cudnn_file(struct pool *pool, const struct matrix *matrix,
                                  const char *library, struct error *err);
