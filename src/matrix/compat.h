/* The rules: whether a TensorFlow build, a CUDA, a cuDNN, a driver and a GPU go together. */
#pragma once

#include "host/machine.h"
#include "matrix/matrix.h"

enum compat { COMPAT_NATIVE, COMPAT_JIT, COMPAT_TOO_OLD, COMPAT_TOO_NEW };

enum compat compat_gpu(const struct build *build, const struct runtime *runtime,
                       const char *capability);
/* For cuDNN alone. */
enum compat compat_cudnn_gpu(const struct cudnn_series *series, const char *capability);
/* The oldest card that TensorFlow, CUDA and cuDNN all support. */
const char *compat_lowest_capability(const struct build *build, const struct runtime *runtime);

/* A visible card that came out after the toolkit, though it may run the code of its generation. */
bool compat_has_later_gpu(const struct machine *machine, const struct toolkit *cuda);

/* Whether the toolkit's libraries have the names that the build asks for. */
bool compat_accepts_cuda(const struct build *build, const struct toolkit *cuda);
/* Whether a cuDNN that was built for one CUDA runs with another. */
bool compat_cudnn_suits_cuda(const char *built_for, const char *cuda);
/* The test that TensorFlow itself makes, when it first uses cuDNN. */
bool compat_accepts_cudnn(const struct build *build, const char *version);
/* "7.6 or a later 7.x", or "7.0". */
char *compat_describe_accepted_cudnn(struct pool *pool, const struct build *build);

/* The oldest driver that runs the toolkit on that platform, or NULL when none is known. Compiling
 * PTX needs the toolkit's own driver, where machine code makes do with its major version's. */
const char *compat_oldest_driver(const struct toolkit *cuda, const char *platform,
                                 bool compiles_ptx);

/* Whether the machine's driver runs the toolkit. True when either version is unknown. */
bool compat_driver_runs(const struct machine *machine, const struct toolkit *cuda,
                        bool compiles_ptx);
