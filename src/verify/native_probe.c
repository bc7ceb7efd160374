/* Trains reference.h's network on the GPU. Each output is poisoned beforehand
 * and compared with the reference afterwards. A function that returns false has emitted a
 * "failure"; one whose call is "compare" means wrong values. */
#include "verify/native_probe.h"

#include "host/cuda.h"
#include "host/cudnn_version.h"
#include "host/probe.h"
#include "verify/cudnn.h"
#include "verify/reference.h"

#include <math.h>
#include <stdio.h>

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

/* Needs the three libraries set, and a current context. */
static bool device_open(struct device *device)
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

static bool device_close(struct device *device)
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

/* A framework times every algorithm that cuDNN offers and takes the fastest, so any may be the
 * one that trains. With `tried`, this runs them all, in each kind of math, and adds their number
 * there. With NULL, it runs only the first. `result` is always the first one's. */
static bool device_convolve(const struct device *device, enum direction direction,
                            const float *first, const float *second, float *result, unsigned *tried)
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

static bool device_multiply(const struct device *device, struct product shape, const float *left,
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

struct training {
    double first_loss;
    double last_loss;
    unsigned algorithms; /* that ran, counting each direction and each kind of math */
};

enum { STEPS = 4 };

static const float learning_rate = 0.002F;

struct network {
    float images[IMAGES_SIZE];
    float targets[SCORES_SIZE];
    float filters[FILTERS_SIZE];
    float weights[WEIGHTS_SIZE];

    float maps[MAPS_SIZE];
    float errors[SCORES_SIZE];
    float weights_gradient[WEIGHTS_SIZE];
    float maps_gradient[MAPS_SIZE];
    float filters_gradient[FILTERS_SIZE];
    float images_gradient[IMAGES_SIZE]; /* what an earlier layer would learn from */
};

/* A linear congruential generator, so that every machine gets the same values. */
static void fill(float *values, size_t count, float limit, uint32_t *seed)
{
    for (size_t i = 0; i < count; i++) {
        *seed = *seed * 1664525U + 1013904223U;
        values[i] = ((float)(*seed >> 8) / (1 << 23) - 1) * limit;
    }
}

static void descend(float *values, const float *gradient, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] -= learning_rate * gradient[i];
}

static bool step(const struct device *device, struct network *net, double *loss, unsigned *tried)
{
    const struct product scores = {.rows = BATCH, .inner = FEATURES, .columns = CLASSES};
    const struct product to_weights = {
        .rows = FEATURES, .inner = BATCH, .columns = CLASSES, .left_transposed = true};
    const struct product to_maps = {
        .rows = BATCH, .inner = CLASSES, .columns = FEATURES, .right_transposed = true};
    if (!device_convolve(device, FORWARD, net->images, net->filters, net->maps, tried))
        return false;
    if (!device_multiply(device, scores, net->maps, net->weights, net->errors))
        return false;
    *loss = 0;
    for (size_t i = 0; i < SCORES_SIZE; i++) {
        net->errors[i] -= net->targets[i];
        *loss += (double)net->errors[i] * net->errors[i] / SCORES_SIZE;
    }
    if (!device_multiply(device, to_weights, net->maps, net->errors, net->weights_gradient))
        return false;
    if (!device_multiply(device, to_maps, net->errors, net->weights, net->maps_gradient))
        return false;
    if (!device_convolve(device, BACKWARD_FILTER, net->images, net->maps_gradient,
                         net->filters_gradient, tried))
        return false;
    if (!device_convolve(device, BACKWARD_DATA, net->filters, net->maps_gradient,
                         net->images_gradient, tried))
        return false;
    descend(net->weights, net->weights_gradient, WEIGHTS_SIZE);
    descend(net->filters, net->filters_gradient, FILTERS_SIZE);
    return true;
}

/* A few steps of gradient descent on seeded random data, the first with every algorithm. False
 * after emitting a "failure". */
static bool training_run(const struct device *device, struct training *training)
{
    SCOPED_POOL(scratch);
    struct network *net = POOL_NEW(scratch, struct network);
    uint32_t seed = 1;
    fill(net->images, IMAGES_SIZE, 1, &seed);
    fill(net->targets, SCORES_SIZE, 1, &seed);
    fill(net->filters, FILTERS_SIZE, 0.2F, &seed);
    fill(net->weights, WEIGHTS_SIZE, 0.05F, &seed);
    *training = (struct training){0};
    if (!step(device, net, &training->first_loss, &training->algorithms))
        return false;
    for (int i = 1; i < STEPS; i++)
        if (!step(device, net, &training->last_loss, NULL))
            return false;
    if (training->last_loss < training->first_loss)
        return true;
    return vendor_fail("compare", 0,
                       text_format(scratch, "the loss went from %g to %g, and should have fallen",
                                   training->first_loss, training->last_loss));
}

enum { CUDNN_PATH, CUBLAS_PATH, FIRST_TO_LOAD };

static void *open_library(const char *path)
{
    struct error err;
    void *library = library_open(path, &err);
    if (!library)
        vendor_fail("load", VENDOR_NOT_LOADED, err.message);
    return library;
}

static bool bind_cudnn(void *library, struct cudnn *api)
{
    bool complete = library && CUDNN_FUNCTIONS(VENDOR_BIND) true;
    api->describe = api->cudnnGetErrorString;
    return complete;
}

static bool bind_computing(void *library, struct cudnn *api)
{
    return CUDNN_COMPUTE_FUNCTIONS(VENDOR_BIND) true;
}

static bool bind_cublas(void *library, struct cublas *api)
{
    return library && CUBLAS_FUNCTIONS(VENDOR_BIND) true;
}

/* Opens the paths up to NATIVE_PROBE_LATER, or to the very end if `takes_later`. */
static bool open_libraries(struct pool *pool, struct strings paths, bool takes_later,
                           struct strings *loaded)
{
    for (size_t i = FIRST_TO_LOAD; i < paths.count; i++) {
        if (text_equal(paths.items[i], NATIVE_PROBE_LATER)) {
            if (!takes_later)
                break;
            continue;
        }
        vendor_emit_step(text_format(pool, "loading %s", paths.items[i]));
        void *library = open_library(paths.items[i]);
        if (!library)
            return false;
        strings_add_once(pool, loaded, library_path(library));
    }
    return true;
}

static bool get_ready(struct strings paths, struct cudnn *cudnn)
{
    SCOPED_POOL(scratch);
    struct strings loaded = {0};
    if (!open_libraries(scratch, paths, false, &loaded))
        return false;
    if (!bind_cudnn(open_library(paths.items[CUDNN_PATH]), cudnn))
        return false;
    vendor_emit_step("cudnnGetVersion");
    cJSON *ready = probe_new_event(scratch, "ready");
    json_put_strings(ready, "libraries", loaded);
    cudnn_version_put(ready, cudnn->cudnnGetVersion(),
                      cudnn->cudnnGetCudartVersion ? cudnn->cudnnGetCudartVersion() : 0);
    probe_emit(ready);
    return true;
}

static void train(struct device *device, struct strings paths)
{
    SCOPED_POOL(scratch);
    struct training training;
    struct strings loaded = {0};
    if (!device_open(device))
        return;
    if (!training_run(device, &training))
        return;
    if (!device_close(device))
        return;
    /* The parts that convolutions have not opened must load too: other layers need them. */
    if (!open_libraries(scratch, paths, true, &loaded))
        return;
    cJSON *passed = probe_new_event(scratch, "passed");
    json_put_string(passed, "text",
                    text_format(scratch, "loss %.3f to %.3f, %u algorithms", training.first_loss,
                                training.last_loss, training.algorithms));
    json_put_string(passed, "uuid", cuda_computing_uuid(scratch));
    json_put_strings(passed, "libraries", loaded);
    probe_emit(passed);
}

void native_probe(struct strings paths)
{
    struct cudnn cudnn = {0};
    struct cublas cublas = {0};
    char request[64];
    if (paths.count == 0)
        cuda_memory_probe();
    if (paths.count < FIRST_TO_LOAD || !get_ready(paths, &cudnn))
        return;
    struct device device = {.cudnn = &cudnn, .cublas = &cublas};
    /* The process stays after a failure, so that its share of the card can still be measured. */
    while (fgets(request, sizeof request, stdin)) {
        if (!device.cuda && !bind_computing(open_library(paths.items[CUDNN_PATH]), &cudnn))
            continue;
        if (!device.cuda && bind_cublas(open_library(paths.items[CUBLAS_PATH]), &cublas))
            device.cuda = cuda_start_computing();
        if (device.cuda)
            train(&device, paths);
    }
}
