#include "verify/stack_fit.h"

static enum compat compat_with_tensorflow(struct pool *pool, const struct verify_target *target,
                                          const struct cudnn_series *series, const char *capability)
{
    static const struct cudnn_series any_cudnn = {"0", {"0", "0"}, .runs_on_newer_gpus = true};
    struct build build = *target->build;
    /* A build whose kernels cannot be read may have to compile for any card. */
    if (build.machine_code.count + build.ptx.count == 0)
        build.ptx = text_split(pool, "0", " ");
    struct runtime runtime = {.cuda = target->cuda, .series = series ? series : &any_cudnn};
    return compat_gpu(&build, &runtime, capability);
}

struct stack_fit stack_fit_judge(struct pool *pool, const struct verify_target *target,
                                 const char *cudnn, const struct gpu *gpu)
{
    if (target->uses_directml)
        return (struct stack_fit){.fit = COMPAT_NATIVE};
    /* A cuDNN that TensorFlow refuses is a fault of its own, whatever the card. */
    bool counts = cudnn && (!target->build || compat_accepts_cudnn(target->build, cudnn));
    const struct cudnn_series *series = counts ? matrix_cudnn(target->matrix, cudnn) : NULL;
    enum compat fit = series ? compat_cudnn_gpu(series, gpu->capability) : COMPAT_NATIVE;
    struct strings parts = {0};
    if (target->build && target->cuda) {
        enum compat whole = compat_with_tensorflow(pool, target, series, gpu->capability);
        fit = whole > fit ? whole : fit;
        STRINGS_ADD(pool, &parts,
                    text_format(pool, "TensorFlow %s with CUDA %s", target->tensorflow,
                                target->cuda->version));
    }
    if (series)
        STRINGS_ADD(pool, &parts, text_format(pool, "cuDNN %s", cudnn));
    const char *outcome =
        fit == COMPAT_TOO_OLD ? "has no code to run" : "would hang, fail or give wrong values";
    const char *evidence = text_format(pool, "on %s (capability %s), %s %s", gpu->name,
                                       gpu->capability, text_join(pool, parts, " and "), outcome);
    return (struct stack_fit){.fit = fit, .evidence = evidence};
}
