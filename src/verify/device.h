/* The network's operations on the GPU, inside the native probe. Each output is filled with bad
 * values beforehand, and compared with the reference afterwards. A function that returns false has
 * emitted a "failure"; one whose call is "compare" means wrong values. */
#pragma once

#include "host/cuda.h"
#include "verify/cudnn.h"
#include "verify/reference.h"

struct device {
    const struct cuda *cuda;
    const struct cudnn *cudnn;
    const struct cublas *cublas;

    void *cudnn_handle;
    void *cublas_handle;
    void *images, *filters, *maps, *convolution; /* descriptors */
    cuda_address operands[2];
    cuda_address output;
};

/* Needs the three libraries set, and a current context. */
bool device_open(struct device *device);

bool device_close(struct device *device);

/* A framework times every algorithm that cuDNN offers and takes the fastest, so any may be the
 * one that trains. With `tried`, this runs them all, in each kind of math, and adds their number
 * there. With NULL, it runs only the first. `result` is always the first one's. */
bool device_convolve(const struct device *device, enum direction direction, const float *first,
                     const float *second, float *result, unsigned *tried);

bool device_multiply(const struct device *device, struct product shape, const float *left,
                     const float *right, float *result);
