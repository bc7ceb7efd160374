#include "verify/device.h"

#include <math.h>

enum { BUFFER_BYTES = WEIGHTS_SIZE * sizeof(float) };

_Static_assert(WEIGHTS_SIZE >= MAPS_SIZE && MAPS_SIZE >= IMAGES_SIZE,
               "the weights are the largest");

/* Makes the call, and returns false from the function if that fails. */
#define CALL_OR_RETURN(...)                                                                        \
    do {                                                                                           \
        if (!VENDOR_CALL(__VA_ARGS__))                                                             \
            return false;                                                                          \
    } while (0)

static const float one = 1;
static const float zero = 0;

static void *pointer(cuda_address address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): the GPU's, not ours
}

bool device_open(struct device *device)
{
    const struct cuda *cuda = device->cuda;
    const struct cudnn *cudnn = device->cudnn;
    CALL_OR_RETURN(cudnn, cudnnCreate, &device->cudnn_handle);
    CALL_OR_RETURN(device->cublas, cublasCreate_v2, &device->cublas_handle);
    CALL_OR_RETURN(cuda, cuMemAlloc_v2, &device->operands[0], BUFFER_BYTES);
    CALL_OR_RETURN(cuda, cuMemAlloc_v2, &device->operands[1], BUFFER_BYTES);
    CALL_OR_RETURN(cuda, cuMemAlloc_v2, &device->output, BUFFER_BYTES);
    CALL_OR_RETURN(cudnn, cudnnCreateTensorDescriptor, &device->images);
    CALL_OR_RETURN(cudnn, cudnnSetTensor4dDescriptor, device->images, CUDNN_NCHW, CUDNN_FLOAT,
                   BATCH, CHANNELS, SIDE, SIDE);
    CALL_OR_RETURN(cudnn, cudnnCreateTensorDescriptor, &device->maps);
    CALL_OR_RETURN(cudnn, cudnnSetTensor4dDescriptor, device->maps, CUDNN_NCHW, CUDNN_FLOAT, BATCH,
                   FILTERS, SIDE, SIDE);
    CALL_OR_RETURN(cudnn, cudnnCreateFilterDescriptor, &device->filters);
    CALL_OR_RETURN(cudnn, cudnnSetFilter4dDescriptor, device->filters, CUDNN_FLOAT, CUDNN_NCHW,
                   FILTERS, CHANNELS, WINDOW, WINDOW);
    CALL_OR_RETURN(cudnn, cudnnCreateConvolutionDescriptor, &device->convolution);
    return VENDOR_CALL(cudnn, cudnnSetConvolution2dDescriptor, device->convolution, PADDING,
                       PADDING, 1, 1, 1, 1, CUDNN_CORRELATION, CUDNN_FLOAT);
}

bool device_close(struct device *device)
{
    const struct cuda *cuda = device->cuda;
    const struct cudnn *cudnn = device->cudnn;
    CALL_OR_RETURN(cudnn, cudnnDestroyConvolutionDescriptor, device->convolution);
    CALL_OR_RETURN(cudnn, cudnnDestroyFilterDescriptor, device->filters);
    CALL_OR_RETURN(cudnn, cudnnDestroyTensorDescriptor, device->maps);
    CALL_OR_RETURN(cudnn, cudnnDestroyTensorDescriptor, device->images);
    CALL_OR_RETURN(cuda, cuMemFree_v2, device->output);
    CALL_OR_RETURN(cuda, cuMemFree_v2, device->operands[1]);
    CALL_OR_RETURN(cuda, cuMemFree_v2, device->operands[0]);
    CALL_OR_RETURN(device->cublas, cublasDestroy_v2, device->cublas_handle);
    return VENDOR_CALL(cudnn, cudnnDestroy, device->cudnn_handle);
}

static bool upload_operands(const struct device *device, const float *first, size_t first_count,
                            const float *second, size_t second_count)
{
    CALL_OR_RETURN(device->cuda, cuMemcpyHtoD_v2, device->operands[0], first,
                   first_count * sizeof *first);
    return VENDOR_CALL(device->cuda, cuMemcpyHtoD_v2, device->operands[1], second,
                       second_count * sizeof *second);
}

/* An operation that reports success and writes nothing must not find a right answer lying there. */
static bool poison_output(const struct device *device, float *result, size_t count)
{
    for (size_t i = 0; i < count; i++)
        result[i] = NAN;
    return VENDOR_CALL(device->cuda, cuMemcpyHtoD_v2, device->output, result,
                       count * sizeof *result);
}

static bool check_output(const struct device *device, const char *operation, const double *expected,
                         double tolerance, float *result, size_t count)
{
    SCOPED_POOL(scratch);
    CALL_OR_RETURN(device->cuda, cuCtxSynchronize, );
    CALL_OR_RETURN(device->cuda, cuMemcpyDtoH_v2, result, device->output, count * sizeof *result);
    size_t wrong = reference_compare(result, expected, count, tolerance);
    if (wrong == count)
        return true;
    return vendor_fail("compare", 0,
                       text_format(scratch, "%s gave %g for value %zu, where the CPU gives %g",
                                   operation, (double)result[wrong], wrong, expected[wrong]));
}

/* One direction of the convolution, with its descriptors in the order of cuDNN's parameters. */
struct pass {
    const char *name;
    int(*workspace_size) CUDNN_WORKSPACE_PARAMETERS;
    int(*compute) CUDNN_CONVOLUTION_PARAMETERS;
    void *first, *second, *output;
    size_t first_count, second_count, output_count;
    int algorithms, nonfused_winograd;
};

static struct pass pass_for(const struct device *device, enum direction direction)
{
    const struct cudnn *cudnn = device->cudnn;
    const struct pass passes[] = {
        [FORWARD] = {"cudnnConvolutionForward", cudnn->cudnnGetConvolutionForwardWorkspaceSize,
                     cudnn->cudnnConvolutionForward, device->images, device->filters, device->maps,
                     IMAGES_SIZE, FILTERS_SIZE, MAPS_SIZE, CUDNN_FORWARD_ALGORITHMS,
                     CUDNN_FORWARD_WINOGRAD_NONFUSED},
        [BACKWARD_DATA] = {"cudnnConvolutionBackwardData",
                           cudnn->cudnnGetConvolutionBackwardDataWorkspaceSize,
                           cudnn->cudnnConvolutionBackwardData, device->filters, device->maps,
                           device->images, FILTERS_SIZE, MAPS_SIZE, IMAGES_SIZE,
                           CUDNN_BACKWARD_DATA_ALGORITHMS, CUDNN_BACKWARD_WINOGRAD_NONFUSED},
        [BACKWARD_FILTER] = {"cudnnConvolutionBackwardFilter",
                             cudnn->cudnnGetConvolutionBackwardFilterWorkspaceSize,
                             cudnn->cudnnConvolutionBackwardFilter, device->images, device->maps,
                             device->filters, IMAGES_SIZE, MAPS_SIZE, FILTERS_SIZE,
                             CUDNN_BACKWARD_FILTER_ALGORITHMS, CUDNN_BACKWARD_WINOGRAD_NONFUSED},
    };
    return passes[direction];
}

/* The algorithms of one pass, tried one after another on the same operands. */
struct sweep {
    const struct device *device;
    struct pass pass;
    const double *expected;
    unsigned tried;
    int refusal; /* the most telling status with which one was passed over */
};

static bool is_not_supported(int status)
{
    return status == CUDNN_NOT_SUPPORTED || status / 1000 * 1000 == CUDNN_9_NOT_SUPPORTED;
}

static void note_refusal(struct sweep *sweep, int status)
{
    if (!sweep->refusal || sweep->refusal == CUDNN_NOT_SUPPORTED ||
        sweep->refusal == CUDNN_9_NOT_SUPPORTED)
        sweep->refusal = status;
}

/* An algorithm that cuDNN does not offer, or whose workspace does not fit, is passed over, as a
 * framework would. */
static bool try_algorithm(struct sweep *sweep, int algorithm, const char *math, float *result)
{
    SCOPED_POOL(scratch);
    const struct device *device = sweep->device;
    const struct pass *pass = &sweep->pass;
    const char *name = text_format(scratch, "%s (algorithm %d%s)", pass->name, algorithm, math);
    size_t bytes = 0;
    cuda_address workspace = 0;
    vendor_emit_step(name);
    int status = pass->workspace_size(device->cudnn_handle, pass->first, pass->second,
                                      device->convolution, pass->output, algorithm, &bytes);
    if (status) {
        note_refusal(sweep, status);
        return true;
    }
    if (!poison_output(device, result, pass->output_count))
        return false;
    status = bytes ? device->cuda->cuMemAlloc_v2(&workspace, bytes) : 0;
    if (status == CUDA_OUT_OF_MEMORY) {
        note_refusal(sweep, CUDNN_ALLOC_FAILED);
        return true;
    }
    if (!vendor_check("cuMemAlloc_v2", status, device->cuda->describe))
        return false;

    vendor_emit_step(name);
    status =
        pass->compute(device->cudnn_handle, &one, pass->first, pointer(device->operands[0]),
                      pass->second, pointer(device->operands[1]), device->convolution, algorithm,
                      pointer(workspace), bytes, &zero, pass->output, pointer(device->output));
    double tolerance =
        algorithm == pass->nonfused_winograd ? REFERENCE_WINOGRAD_TOLERANCE : REFERENCE_TOLERANCE;
    if (is_not_supported(status)) {
        note_refusal(sweep, status);
    } else {
        if (!vendor_check(name, status, device->cudnn->describe))
            return false;
        if (!check_output(device, name, sweep->expected, tolerance, result, pass->output_count))
            return false;
        sweep->tried++;
    }
    return bytes ? VENDOR_CALL(device->cuda, cuMemFree_v2, workspace) : true;
}

bool device_convolve(const struct device *device, enum direction direction, const float *first,
                     const float *second, float *result, unsigned *tried)
{
    static const char *const maths[] = {
        [CUDNN_MATH_DEFAULT] = "",
        [CUDNN_MATH_TENSOR_OP] = ", tensor-op math",
        [CUDNN_MATH_TENSOR_OP_CONVERTING] = ", tensor-op math in half precision",
    };
    SCOPED_POOL(scratch);
    const struct pass pass = pass_for(device, direction);
    double *expected = pool_alloc(scratch, pass.output_count, sizeof *expected);
    float *spare = pool_alloc(scratch, pass.output_count, sizeof *spare);
    struct sweep sweep = {.device = device, .pass = pass, .expected = expected};
    reference_convolve(direction, first, second, expected);
    if (!upload_operands(device, first, pass.first_count, second, pass.second_count))
        return false;
    for (int math = 0; math < (int)COUNT_OF(maths) && (tried || !sweep.tried); math++) {
        int status = device->cudnn->cudnnSetConvolutionMathType(device->convolution, math);
        if (status)
            note_refusal(&sweep, status);
        for (int i = 0; !status && i < pass.algorithms && (tried || !sweep.tried); i++)
            if (!try_algorithm(&sweep, i, maths[math], sweep.tried ? spare : result))
                return false;
    }
    if (tried)
        *tried += sweep.tried;
    return sweep.tried ? true : vendor_check(pass.name, sweep.refusal, device->cudnn->describe);
}

bool device_multiply(const struct device *device, struct product shape, const float *left,
                     const float *right, float *result)
{
    SCOPED_POOL(scratch);
    size_t count = (size_t)shape.rows * (size_t)shape.columns;
    double *expected = pool_alloc(scratch, count, sizeof *expected);
    reference_multiply(shape, left, right, expected);
    /* cuBLAS reads in column order, which transposes each matrix, so `right` goes first. */
    if (!upload_operands(device, right, (size_t)shape.inner * (size_t)shape.columns, left,
                         (size_t)shape.rows * (size_t)shape.inner))
        return false;
    if (!poison_output(device, result, count))
        return false;
    CALL_OR_RETURN(device->cublas, cublasSgemm_v2, device->cublas_handle,
                   shape.right_transposed ? CUBLAS_TRANSPOSED : CUBLAS_AS_IS,
                   shape.left_transposed ? CUBLAS_TRANSPOSED : CUBLAS_AS_IS, shape.columns,
                   shape.rows, shape.inner, &one, pointer(device->operands[0]),
                   shape.right_transposed ? shape.inner : shape.columns,
                   pointer(device->operands[1]), shape.left_transposed ? shape.rows : shape.inner,
                   &zero, pointer(device->output), shape.columns);
    return check_output(device, "cublasSgemm", expected, REFERENCE_TOLERANCE, result, count);
}
