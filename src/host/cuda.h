/* The part of the CUDA driver API that envfix uses. The names are those that every driver exports:
 * NVIDIA's newer headers map some plain names to versions that old drivers lack. */
#pragma once

#include "host/vendor.h"

enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_STUB_LIBRARY = 34,
    CUDA_DEVICE_UNAVAILABLE = 46,
    CUDA_NO_DEVICE = 100,
    CUDA_INVALID_DEVICE = 101,
    CUDA_NO_BINARY_FOR_GPU = 209,
    CUDA_INVALID_PTX = 218,
    CUDA_PTX_TOO_NEW = 222,
    CUDA_SYSTEM_NOT_READY = 802,
    CUDA_DRIVER_MISMATCH = 803,
    CUDA_COMPAT_UNSUPPORTED = 804,

    CUDA_ATTRIBUTE_COMPUTE_MODE = 20,
    CUDA_ATTRIBUTE_MAJOR = 75,
    CUDA_ATTRIBUTE_MINOR = 76,

    CUDA_MODE_PROHIBITED = 2,
    CUDA_MODE_EXCLUSIVE = 3,
};

typedef unsigned long long cuda_address;

struct cuda_uuid {
    unsigned char bytes[16];
};

#define CUDA_FUNCTIONS(F)                                                                          \
    F(REQUIRED_CALL, int, cuInit, (unsigned))                                                      \
    F(OPTIONAL_CALL, int, cuGetErrorName, (int, const char **))                                    \
    F(REQUIRED_CALL, int, cuDriverGetVersion, (int *))                                             \
    F(REQUIRED_CALL, int, cuDeviceGetCount, (int *))                                               \
    F(REQUIRED_CALL, int, cuDeviceGet, (int *, int))                                               \
    F(REQUIRED_CALL, int, cuDeviceGetName, (char *, int, int))                                     \
    F(OPTIONAL_CALL, int, cuDeviceGetUuid, (struct cuda_uuid *, int))                              \
    F(OPTIONAL_CALL, int, cuDeviceGetUuid_v2, (struct cuda_uuid *, int))                           \
    F(REQUIRED_CALL, int, cuDeviceGetAttribute, (int *, int, int))                                 \
    F(REQUIRED_CALL, int, cuDeviceTotalMem_v2, (size_t *, int))

/* The further functions that running kernels needs. */
#define CUDA_COMPUTE_FUNCTIONS(F)                                                                  \
    F(REQUIRED_CALL, int, cuDevicePrimaryCtxRetain, (void **, int))                                \
    F(REQUIRED_CALL, int, cuCtxSetCurrent, (void *))                                               \
    F(REQUIRED_CALL, int, cuCtxSynchronize, (void))                                                \
    F(REQUIRED_CALL, int, cuMemGetInfo_v2, (size_t *, size_t *))                                   \
    F(REQUIRED_CALL, int, cuMemAlloc_v2, (cuda_address *, size_t))                                 \
    F(REQUIRED_CALL, int, cuMemFree_v2, (cuda_address))                                            \
    F(REQUIRED_CALL, int, cuMemcpyHtoD_v2, (cuda_address, const void *, size_t))                   \
    F(REQUIRED_CALL, int, cuMemcpyDtoH_v2, (void *, cuda_address, size_t))

struct cuda {
    CUDA_FUNCTIONS(VENDOR_POINTER)
    CUDA_COMPUTE_FUNCTIONS(VENDOR_POINTER)
    const char *(*describe)(int);
};

/* Inside a probe: starts the driver, and makes a context on the first visible card current for the
 * life of the process. On failure it emits a "failure" event and returns NULL. */
const struct cuda *cuda_start_computing(void);

/* The UUID of that card or MIG slice, without "GPU-" or "MIG-". NULL from a driver too old. */
const char *cuda_computing_uuid(struct pool *pool);

/* A probe that emits "memory", with what CUDA says is free on the first visible card. */
void cuda_memory_probe(void);

/* The "cuda" probe. It emits "driver", then "gpu" for each card that CUDA may use, in its order. */
void cuda_probe(void);
