#include "matrix/compat.h"

#include "format/version.h"

static const char *later(const char *a, const char *b)
{
    return version_compare(a, b) >= 0 ? a : b;
}

const char *compat_lowest_capability(const struct build *build, const struct runtime *runtime)
{
    const char *kernels = NULL;
    EACH (capability, build->machine_code)
        if (!kernels || version_compare(*capability, kernels) < 0)
            kernels = *capability;
    return later(kernels ? kernels : "0",
                 later(runtime->cuda->capabilities.lowest, runtime->series->capabilities.lowest));
}

/* Machine code also runs on later minors of its own major. */
static bool has_machine_code(struct strings compiled_for, const char *capability)
{
    EACH (target, compiled_for)
        if (version_field(*target, 0) == version_field(capability, 0) &&
            version_compare(*target, capability) <= 0)
            return true;
    return false;
}

static bool has_ptx(struct strings compiled_for, const char *capability)
{
    EACH (target, compiled_for)
        if (version_compare(*target, capability) <= 0)
            return true;
    return false;
}

static bool is_later_generation(const char *capability, struct capability_range range)
{
    return version_field(capability, 0) > version_field(range.highest, 0);
}

enum compat compat_cudnn_gpu(const struct cudnn_series *series, const char *capability)
{
    if (version_compare(capability, series->capabilities.lowest) < 0)
        return COMPAT_TOO_OLD;
    if (!is_later_generation(capability, series->capabilities))
        return COMPAT_NATIVE;
    return series->runs_on_newer_gpus ? COMPAT_JIT : COMPAT_TOO_NEW;
}

enum compat compat_gpu(const struct build *build, const struct runtime *runtime,
                       const char *capability)
{
    if (version_compare(capability, compat_lowest_capability(build, runtime)) < 0)
        return COMPAT_TOO_OLD;
    /* PTX does not help here: such a stack loads, then hangs or computes wrong values. */
    if (is_later_generation(capability, runtime->cuda->capabilities) ||
        compat_cudnn_gpu(runtime->series, capability) == COMPAT_TOO_NEW)
        return COMPAT_TOO_NEW;
    if (has_machine_code(build->machine_code, capability))
        return COMPAT_NATIVE;
    return has_ptx(build->ptx, capability) ? COMPAT_JIT : COMPAT_TOO_NEW;
}

bool compat_has_later_gpu(const struct machine *machine, const struct toolkit *cuda)
{
    EACH (gpu, machine->gpus)
        if (gpu->visible && version_compare(gpu->capability, cuda->capabilities.highest) > 0)
            return true;
    return false;
}

bool compat_accepts_cuda(const struct build *build, const struct toolkit *cuda)
{
    const struct toolkit *needed = build->runtime.cuda;
    return version_compare(cuda->version, needed->version) >= 0 &&
           version_compare(cuda->version, needed->same_names_to) <= 0;
}

/* Before CUDA 11, cuDNN has a build for each minor version. */
bool compat_cudnn_suits_cuda(const char *built_for, const char *cuda)
{
    return version_field(built_for, 0) == version_field(cuda, 0) &&
           (version_field(cuda, 0) >= 11 || version_field(built_for, 1) == version_field(cuda, 1));
}

bool compat_accepts_cudnn(const struct build *build, const char *version)
{
    if (!build->accepts_later_cudnn)
        return version_is_within(version, build->oldest_cudnn);
    return version_field(version, 0) == version_field(build->oldest_cudnn, 0) &&
           version_compare(version, build->oldest_cudnn) >= 0;
}

char *compat_describe_accepted_cudnn(struct pool *pool, const struct build *build)
{
    if (!build->accepts_later_cudnn)
        return text_copy(pool, build->oldest_cudnn);
    if (version_field_count(build->oldest_cudnn) == 1)
        return text_format(pool, "%s.x", build->oldest_cudnn);
    return text_format(pool, "%s or a later %u.x", build->oldest_cudnn,
                       version_field(build->oldest_cudnn, 0));
}

const char *compat_oldest_driver(const struct toolkit *cuda, const char *platform,
                                 bool compiles_ptx)
{
    const char *own = json_string_or(json_get(cuda->driver, platform), NULL);
    const char *floor = json_string_or(json_get(cuda->driver_floor, platform), own);
    return own && (compiles_ptx || version_compare(own, floor) < 0) ? own : floor;
}

/* By the CUDA version that the driver's library reports. */
static bool driver_library_runs(const char *driver_cuda, const struct toolkit *cuda,
                                bool compiles_ptx)
{
    if (cuda->driver_floor.node && !compiles_ptx)
        return version_field(driver_cuda, 0) >= version_field(cuda->version, 0);
    return version_compare(driver_cuda, cuda->version) >= 0;
}

bool compat_driver_runs(const struct machine *machine, const struct toolkit *cuda,
                        bool compiles_ptx)
{
    const char *oldest = compat_oldest_driver(cuda, machine->system.platform, compiles_ptx);
    if (!oldest || (machine->driver && version_compare(machine->driver, oldest) >= 0))
        return true;
    /* Without NVML, a driver says only which CUDA it came with. */
    if (!machine->driver)
        return !machine->driver_cuda ||
               driver_library_runs(machine->driver_cuda, cuda, compiles_ptx);
    /* Under forward compatibility, a newer branch's library runs on the old kernel module. A
     * visible card shows that it has started. */
    return machine->driver_cuda && machine_visible_gpus(machine) &&
           version_field(machine->driver, 0) < version_field(oldest, 0) &&
           driver_library_runs(machine->driver_cuda, cuda, compiles_ptx);
}
