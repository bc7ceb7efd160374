/* Loads cuDNN and cuBLAS, and trains reference.h's network with them. A function that returns false
 * has emitted a "failure". */
#include "verify/native_probe.h"

#include "host/cudnn_version.h"
#include "host/probe.h"
#include "verify/device.h"

#include <stdio.h>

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
