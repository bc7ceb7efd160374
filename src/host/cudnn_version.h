/* Asks a cuDNN library for its version, which needs no GPU. */
#pragma once

#include "util/json.h"

struct cudnn_version {
    const char *version; /* NULL when the library cannot be loaded here */
    const char *cuda;    /* that it was built for, or NULL */
};

/* Loads the library in a probe. Fails only if the probe cannot start, or on Ctrl-C. */
bool cudnn_version_query(struct pool *pool, const char *library, struct cudnn_version *answer,
                         struct error *err);

/* Inside a probe: adds "version" and perhaps "cuda". `cuda_number` is 0 when it is unknown. */
void cudnn_version_put(cJSON *event, size_t number, size_t cuda_number);
/* The "cudnn" probe. It emits "version". */
void cudnn_version_probe(const char *path);
