#include "verify/failure.h"

#include "format/version.h"
#include "host/cuda.h"
#include "verify/cudnn.h"

#include <string.h>

enum { MAX_EVIDENCE_BYTES = 300 };

static const struct {
    const char *library; /* how the failed call's name starts */
    int code;
    enum cause cause;
} status_rules[] = {
    {"cudnn", CUDNN_ALLOC_FAILED, CAUSE_GPU_MEMORY},
    {"cudnn", CUDNN_9_DEVICE_ALLOC_FAILED, CAUSE_GPU_MEMORY},
    {"cudnn", CUDNN_ARCH_MISMATCH, CAUSE_GPU_TOO_NEW},
    {"cudnn", CUDNN_9_ARCH_MISMATCH, CAUSE_GPU_TOO_NEW},
    {"cudnn", CUDNN_8_VERSION_MISMATCH, CAUSE_CUDNN_VERSION},
    {"cudnn", CUDNN_9_VERSION_MISMATCH, CAUSE_CUDNN_VERSION},
    {"cudnn", CUDNN_9_SUBLIBRARY_MISSING, CAUSE_LIBRARY_MISSING},
    {"cudnn", CUDNN_9_SUBLIBRARY_UNAVAILABLE, CAUSE_LIBRARY_MISSING},
    {"cudnn", CUDNN_9_PREREQUISITE_MISSING, CAUSE_LIBRARY_MISSING},
    {"cudnn", CUDNN_9_DRIVER_INCOMPATIBLE, CAUSE_DRIVER_TOO_OLD},
    {"cudnn", CUDNN_9_CUDART_INCOMPATIBLE, CAUSE_CUDNN_VERSION},
    {"cudnn", VENDOR_NOT_LOADED, CAUSE_CUDNN_VERSION},
    {"cublas", CUBLAS_ALLOC_FAILED, CAUSE_GPU_MEMORY},
    {"cublas", CUBLAS_ARCH_MISMATCH, CAUSE_GPU_TOO_NEW},
    {"cublas", VENDOR_NOT_LOADED, CAUSE_LIBRARY_MISSING},
    {"cuda", CUDA_OUT_OF_MEMORY, CAUSE_GPU_MEMORY},
    {"cuda", CUDA_DEVICE_UNAVAILABLE, CAUSE_GPU_BUSY},
    {"cuda", CUDA_SYSTEM_NOT_READY, CAUSE_DRIVER_NOT_READY},
    {"cuda", CUDA_NO_BINARY_FOR_GPU, CAUSE_GPU_TOO_NEW},
    {"cuda", CUDA_INVALID_PTX, CAUSE_GPU_TOO_NEW},
    {"cuda", CUDA_PTX_TOO_NEW, CAUSE_DRIVER_TOO_OLD},
    {"cuda", VENDOR_NOT_LOADED, CAUSE_DRIVER_TOO_OLD},
    {"load", VENDOR_NOT_LOADED, CAUSE_LIBRARY_MISSING},
    {"compare", 0, CAUSE_WRONG_RESULT},
    {"build", 0, CAUSE_CPU_BUILD},
    {"find", 0, CAUSE_PYTHON_DEPS},
};

/* What TensorFlow and cuDNN print, causes before symptoms. */
static const struct {
    const char *phrase;
    enum cause cause;
} log_rules[] = {
    {"Loaded runtime CuDNN library", CAUSE_CUDNN_VERSION},
    {"driver version is insufficient", CAUSE_DRIVER_TOO_OLD},
    {"Could not locate zlibwapi", CAUSE_ZLIB_MISSING},
    {"msvcp140", CAUSE_MSVC_RUNTIME},
    {"Could not load library cudnn", CAUSE_LIBRARY_MISSING},
    {"DLL load failed", CAUSE_LIBRARY_MISSING},
    {"Cannot dlopen some GPU libraries", CAUSE_LIBRARY_MISSING},
    {"ImportError: libcu", CAUSE_LIBRARY_MISSING},
    {"Could not load library libcudnn", CAUSE_LIBRARY_MISSING},
    {"Unable to load any of {libcudnn", CAUSE_LIBRARY_MISSING},
    {"minimum required Cuda capability", CAUSE_GPU_TOO_OLD},
    {"no kernel image is available", CAUSE_GPU_TOO_NEW},
    {"CUDA_ERROR_NO_BINARY_FOR_GPU", CAUSE_GPU_TOO_NEW},
    {"CUDA_ERROR_INVALID_PTX", CAUSE_GPU_TOO_NEW},
    {"libdevice not found", CAUSE_XLA_TOOLCHAIN},
    {"No PTX compilation provider is available", CAUSE_XLA_TOOLCHAIN},
    {"Couldn't find a suitable version of", CAUSE_XLA_TOOLCHAIN},
    {"Failed to launch ptxas", CAUSE_XLA_TOOLCHAIN},
    {"CUDA_ERROR_DEVICE_UNAVAILABLE", CAUSE_GPU_BUSY},
    {"busy or unavailable", CAUSE_GPU_BUSY},
    {"CUDA_ERROR_SYSTEM_NOT_READY", CAUSE_DRIVER_NOT_READY},
    {"CUDA_ERROR_OUT_OF_MEMORY", CAUSE_GPU_MEMORY},
    {"_STATUS_ALLOC_FAILED", CAUSE_GPU_MEMORY},
    {"out of memory", CAUSE_GPU_MEMORY},
    {"OOM when allocating", CAUSE_GPU_MEMORY},
    {"Out of memory", CAUSE_GPU_MEMORY},
    {"library was compiled to use AVX", CAUSE_CPU_NO_AVX},
};

static enum cause cause_of_status(const struct answer *answer)
{
    const char *call = answer->call;
    bool is_driver_call = text_after(call, "cu") && call[2] >= 'A' && call[2] <= 'Z';
    for (size_t i = 0; i < COUNT_OF(status_rules); i++)
        if (status_rules[i].code == answer->code &&
            text_after(is_driver_call ? "cuda" : call, status_rules[i].library))
            return status_rules[i].cause;
    return CAUSE_UNDETERMINED;
}

static const char *line_at(struct pool *pool, const char *text, const char *position)
{
    const char *start = position;
    while (start > text && start[-1] != '\n' && position - start < MAX_EVIDENCE_BYTES / 2)
        start--;
    size_t length = strcspn(start, "\n");
    return text_slice(pool, start, length < MAX_EVIDENCE_BYTES ? length : MAX_EVIDENCE_BYTES);
}

static enum cause cause_in_text(struct pool *pool, const char *text, bool blames_xla,
                                const char **evidence)
{
    for (size_t i = 0; i < COUNT_OF(log_rules); i++) {
        const char *found = strstr(text, log_rules[i].phrase);
        if (found && (blames_xla || log_rules[i].cause != CAUSE_XLA_TOOLCHAIN)) {
            *evidence = line_at(pool, text, found);
            return log_rules[i].cause;
        }
    }
    return CAUSE_UNDETERMINED;
}

/* The error itself comes first. TensorFlow also logs much that it recovers from, such as a missing
 * ptxas, which matters only while it compiles. */
static enum cause cause_in_output(struct pool *pool, const struct worker *worker,
                                  const char **evidence)
{
    const struct answer *answer = &worker->answer;
    bool was_compiling =
        strstr(worker->probe->step, "XLA") || strstr(answer->text, "JIT compilation failed");
    enum cause cause = cause_in_text(pool, answer->text, true, evidence);
    return cause != CAUSE_UNDETERMINED ? cause
                                       : cause_in_text(pool, answer->log, was_compiling, evidence);
}

static bool is_shut_out(const struct failure *failure)
{
    enum compute_mode mode = failure->gpu ? failure->gpu->compute_mode : COMPUTE_DEFAULT;
    /* An older driver calls a card that is taken an invalid device. */
    const struct answer *answer = &failure->worker->answer;
    bool is_invalid = (text_equal(answer->call, "cuDevicePrimaryCtxRetain") &&
                       answer->code == CUDA_INVALID_DEVICE) ||
                      strstr(answer->text, "CUDA_ERROR_INVALID_DEVICE") ||
                      strstr(answer->log, "CUDA_ERROR_INVALID_DEVICE");
    return mode != COMPUTE_DEFAULT && is_invalid;
}

/* For an error that says nothing by itself. */
static enum cause cause_of_circumstances(const struct failure *failure)
{
    const struct gpu_usage *usage = &failure->usage;
    const char *driver_cuda = failure->machine->driver_cuda;
    const char *cuda = failure->worker->cuda;
    if (text_equal(failure->worker->answer.call, "import"))
        return CAUSE_PYTHON_DEPS;
    if (failure->gpu && failure->gpu->compute_mode == COMPUTE_PROHIBITED)
        return CAUSE_GPU_BUSY;
    /* From CUDA 11, any driver of the same major version will do. */
    if (cuda && driver_cuda && version_compare(driver_cuda, cuda) < 0 &&
        (version_field(cuda, 0) < 11 || version_field(driver_cuda, 0) < version_field(cuda, 0)))
        return CAUSE_DRIVER_TOO_OLD;
    if (usage->known && usage->total_mib - usage->used_mib < STARVED_MIB)
        return CAUSE_GPU_MEMORY;
    return CAUSE_UNDETERMINED;
}

enum cause cause_of_failure(struct pool *pool, const struct failure *failure, const char **evidence)
{
    const struct answer *answer = &failure->worker->answer;
    *evidence = line_at(pool, answer->text, answer->text);
    if (answer->state == PROBE_TIMED_OUT)
        return CAUSE_TIMEOUT;
    enum cause cause = is_shut_out(failure) ? CAUSE_GPU_BUSY : cause_of_status(answer);
    if (cause == CAUSE_UNDETERMINED)
        cause = cause_in_output(pool, failure->worker, evidence);
    if (cause == CAUSE_UNDETERMINED)
        cause = answer->state == PROBE_DIED ? CAUSE_CRASH : cause_of_circumstances(failure);
    return cause;
}
