#include "host/driver_findings.h"

#include "host/cuda.h"
#include "host/nvml.h"
#include "platform/system.h"

static bool refused_with(const struct driver_answer *answer, int code)
{
    return answer->outcome == DRIVER_REFUSED && answer->code == code;
}

static struct finding error(const char *cause, const char *fix, const char *evidence)
{
    return (struct finding){
        .cause = cause, .severity = SEVERITY_ERROR, .evidence = evidence, .fix = fix};
}

static struct finding warning(const char *cause, const char *fix, const char *evidence)
{
    return (struct finding){
        .cause = cause, .severity = SEVERITY_WARNING, .evidence = evidence, .fix = fix};
}

static struct finding mismatch(struct pool *pool, const struct driver_evidence *evidence,
                               const struct driver_answer *answer)
{
    const char *seen = answer->evidence;
    if (evidence->kernel_driver)
        seen = text_format(pool, "%s; the kernel has driver %s", seen, evidence->kernel_driver);
    bool is_compat = refused_with(answer, CUDA_COMPAT_UNSUPPORTED);
    return error(CAUSE("driver-mismatch"), is_compat ? FIX("cuda-compat") : NULL, seen);
}

static struct finding broken(const struct driver_answer *answer)
{
    if (answer->outcome == DRIVER_HUNG)
        return error(CAUSE("timeout"), system_is_windows ? FIX("crash") : NULL, answer->evidence);
    return error(answer->outcome == DRIVER_CRASHED ? CAUSE("crash") : CAUSE("no-device"),
                 FIX("crash"), answer->evidence);
}

/* Causes come before symptoms: a mismatch also makes CUDA report that there is no device. */
static struct finding why_cuda_has_no_gpu(struct pool *pool, const struct machine *machine,
                                          const struct driver_evidence *evidence)
{
    const struct driver_answer *nvml = &evidence->nvml;
    const struct driver_answer *cuda = &evidence->cuda;
    bool lists_none = cuda->outcome == DRIVER_ANSWERED || refused_with(cuda, CUDA_NO_DEVICE);
    bool nvml_absent =
        refused_with(nvml, VENDOR_NOT_LOADED) || refused_with(nvml, NVML_DRIVER_NOT_LOADED);

    if (refused_with(nvml, NVML_VERSION_MISMATCH))
        return mismatch(pool, evidence, nvml);
    if (refused_with(cuda, CUDA_DRIVER_MISMATCH) || refused_with(cuda, CUDA_COMPAT_UNSUPPORTED))
        return mismatch(pool, evidence, cuda);
    if (cuda->outcome >= DRIVER_HUNG || nvml->outcome >= DRIVER_HUNG)
        return broken(cuda->outcome >= DRIVER_HUNG ? cuda : nvml);
    if (refused_with(cuda, CUDA_OUT_OF_MEMORY))
        return error(CAUSE("gpu-memory"), NULL, cuda->evidence);
    if (refused_with(cuda, CUDA_SYSTEM_NOT_READY))
        return error(CAUSE("driver-not-ready"), NULL, cuda->evidence);
    if (refused_with(cuda, CUDA_DEVICE_UNAVAILABLE))
        return error(CAUSE("gpu-busy"), NULL, cuda->evidence);
    if (refused_with(cuda, CUDA_STUB_LIBRARY))
        return warning(
            CAUSE("no-driver"), FIX("stub"),
            text_format(pool, "%s is the CUDA toolkit's stub, not a driver", cuda->library));
    if (refused_with(cuda, VENDOR_NOT_LOADED))
        return warning(CAUSE("no-driver"), NULL, cuda->evidence);
    if (refused_with(nvml, NVML_DRIVER_NOT_LOADED))
        return warning(CAUSE("no-driver"), NULL, nvml->evidence);
    if (lists_none && evidence->visible_devices && (machine->gpus.count || nvml_absent))
        return warning(CAUSE("no-device"), FIX("unhide"),
                       text_format(pool, "CUDA_VISIBLE_DEVICES is \"%s\", which selects no GPU",
                                   evidence->visible_devices));
    if (!lists_none || (nvml->outcome == DRIVER_REFUSED && !nvml_absent))
        return broken(lists_none ? nvml : cuda);
    return warning(CAUSE("no-device"), NULL, "the driver gives CUDA no GPU");
}

finding_list driver_findings(struct pool *pool, const struct machine *machine,
                             const struct driver_evidence *evidence)
{
    finding_list findings = {0};
    struct finding finding;
    const struct driver_answer *troubled =
        evidence->cuda.outcome != DRIVER_ANSWERED ? &evidence->cuda : &evidence->nvml;
    if (machine_visible_gpus(machine) == 0) {
        finding = why_cuda_has_no_gpu(pool, machine, evidence);
    } else if (troubled->outcome == DRIVER_ANSWERED || refused_with(troubled, VENDOR_NOT_LOADED)) {
        return findings; /* many containers have no NVML at all */
    } else {
        finding = refused_with(&evidence->nvml, NVML_VERSION_MISMATCH)
                      ? mismatch(pool, evidence, &evidence->nvml)
                      : broken(troubled);
        finding.severity = SEVERITY_WARNING; /* CUDA works, so this stops nothing */
    }
    finding.facts =
        FACTS(pool, {"detected", ""}, {"windows", FACT_IF(system_is_windows)},
              {"container", machine->system.container}, {"wsl", FACT_IF(machine->system.wsl)});
    LIST_ADD(pool, &findings, finding);
    return findings;
}
