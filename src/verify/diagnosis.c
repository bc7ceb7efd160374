#include "verify/diagnosis.h"

#include "base/human.h"
#include "format/version.h"
#include "platform/system.h"

#include <string.h>

static const char *command_for(struct pool *pool, const struct verify_target *target,
                               const char *verb)
{
    const struct environment *environment = target->environment;
    const char *prefix = human_quote(pool, environment_word(environment));
    const char *version = environment->is_ours ? environment->stack.tensorflow : target->tensorflow;
    if (text_equal(verb, "verify"))
        return text_format(pool, "envfix verify %s -v --timeout 1800", prefix);
    if (text_equal(verb, "doctor"))
        return text_format(pool, "envfix doctor %s", prefix);
    if (!version)
        return NULL;
    if (environment->is_ours && text_equal(verb, "install"))
        return environment_rebuild_command(pool, environment);
    if (text_equal(verb, "install"))
        return text_format(pool, "envfix repair %s", prefix);
    return text_format(pool, "envfix %s tf%u.%u", verb, version_field(version, 0),
                       version_field(version, 1));
}

static struct finding with_fix(struct pool *pool, const struct verify_target *target,
                               enum cause cause, const char *evidence)
{
    static const struct {
        enum cause cause;
        const char *verb; /* of the envfix command that helps, or NULL */
        const char *text;
    } fixes[] = {
        {CAUSE_LIBRARY_MISSING, "install", "Install the stack with all its CUDA libraries."},
        {CAUSE_CUDNN_VERSION, "install", "Install the stack with the cuDNN that it needs."},
        {CAUSE_PYTHON_DEPS, "install", "Install TensorFlow with dependencies that suit it."},
        {CAUSE_ZLIB_MISSING, "install", "Install a cuDNN that does not need zlibwapi.dll."},
        {CAUSE_MSVC_RUNTIME, NULL, "Install Microsoft's Visual C++ Redistributable for x64."},
        {CAUSE_CPU_BUILD, "install", "Install the GPU build of TensorFlow."},
        {CAUSE_XLA_TOOLCHAIN, NULL,
         "XLA needs ptxas on PATH, and XLA_FLAGS=--xla_gpu_cuda_data_dir=DIR, where DIR holds "
         "nvvm/libdevice."},
        {CAUSE_DRIVER_TOO_OLD, "plan",
         "Update NVIDIA's driver. The plan says which one is enough."},
        {CAUSE_DRIVER_NOT_READY, NULL,
         "A service that the driver needs is not running. On a machine with NVSwitch, start Fabric "
         "Manager."},
        {CAUSE_GPU_TOO_NEW, "plan",
         "These libraries have no code for this card. Use a newer stack."},
        {CAUSE_GPU_TOO_OLD, "plan", "These libraries have dropped this card. Use an older stack."},
        {CAUSE_CPU_NO_AVX, NULL, "This TensorFlow needs a CPU with AVX."},
        {CAUSE_WRONG_RESULT, "plan",
         "Do not train on this card with this stack. If the plan says that they fit, suspect the "
         "card: overclocking, heat or its memory."},
        {CAUSE_TIMEOUT, "verify",
         "A card with no machine code in the stack makes the driver compile PTX, once, for up to "
         "half an hour. Allow it more time; if that is not enough, the driver hangs."},
        {CAUSE_CRASH, "verify",
         "Vendor code crashed. Read its last words, and look for the driver's in the system's "
         "log."},
        {CAUSE_UNDETERMINED, "verify", "The error does not name its cause. Read the whole log."},
    };
    size_t i = 0;
    while (fixes[i].cause != cause && i + 1 < COUNT_OF(fixes))
        i++;
    return (struct finding){cause, SEVERITY_ERROR, evidence, fixes[i].text,
                            fixes[i].verb ? command_for(pool, target, fixes[i].verb) : NULL};
}

struct finding diagnosis_of_holder(struct pool *pool, const struct gpu_usage *usage,
                                   const struct holder *holder)
{
    struct holder_facts facts = usage_inspect(pool, holder);
    struct text evidence = {.pool = pool};
    text_addf(&evidence, "%s %lu", facts.is_jupyter_kernel ? "Jupyter kernel" : "process",
              holder->pid);
    if (facts.process.user && facts.process.command)
        text_addf(&evidence, " (%s: %.80s)", facts.process.user, facts.process.command);
    if (holder->size_known)
        text_addf(&evidence, " holds %llu of the card's %llu MiB",
                  (unsigned long long)holder->memory_mib, (unsigned long long)usage->total_mib);
    else
        text_add(&evidence, " is using the card");
    if (facts.is_desktop)
        return (struct finding){CAUSE_GPU_MEMORY, SEVERITY_INFO, evidence.data,
                                "That is the desktop, or a program that draws or serves others. "
                                "Leave it running. With fewer windows open, more is free."};
    const char *fix = facts.is_jupyter_kernel
                          ? "Shut that kernel down in Jupyter. Closing its tab or clear_session() "
                            "gives nothing back: a kernel keeps its peak until it exits."
                          : "End that process if you no longer need it. It keeps its memory until "
                            "it exits.";
    return (struct finding){CAUSE_GPU_MEMORY, SEVERITY_WARNING, evidence.data, fix,
                            facts.kill_command};
}

struct finding diagnosis_growth_off(const char *evidence)
{
    return (struct finding){CAUSE_MEMORY_GROWTH_OFF, SEVERITY_WARNING, evidence,
                            "Have TensorFlow take memory only as it needs it. Before 1.12, set "
                            "gpu_options.allow_growth in the code instead.",
                            system_is_windows ? "set TF_FORCE_GPU_ALLOW_GROWTH=true"
                                              : "export TF_FORCE_GPU_ALLOW_GROWTH=true"};
}

struct finding diagnosis_mended_by_growth(struct pool *pool, const char *evidence,
                                          const struct check *idle)
{
    if (idle && idle->held_known)
        evidence = text_format(pool, "%s; the idle process had taken %llu MiB", evidence,
                               (unsigned long long)idle->held_mib);
    struct finding finding =
        diagnosis_growth_off(text_format(pool, "%s.%s With memory growth on, the same run passes",
                                         evidence, idle ? " One process alone trains well." : ""));
    finding.cause = CAUSE_GPU_MEMORY;
    finding.severity = SEVERITY_ERROR;
    return finding;
}

struct finding diagnosis_room_for_one(struct pool *pool, size_t gpu)
{
    return (struct finding){
        CAUSE_GPU_MEMORY, SEVERITY_WARNING,
        text_format(pool, "GPU %zu has room for one process, and not for two", gpu),
        "Run one training at a time, and shut an idle notebook's kernel down before the next."};
}

struct finding diagnosis_leak(const char *evidence, bool is_certain)
{
    if (is_certain)
        return (struct finding){CAUSE_GPU_MEMORY, SEVERITY_ERROR, evidence,
                                "Memory leaks below TensorFlow, so repeated runs will fill the "
                                "card. Update NVIDIA's driver; a reboot frees what is lost.",
                                "envfix ps"};
    return (struct finding){CAUSE_GPU_MEMORY, SEVERITY_WARNING, evidence,
                            "That is probably another process, which cannot be seen from here. If "
                            "it happens on a quiet card too, it is a leak.",
                            "envfix ps"};
}

/* The largest process that it is safe to blame, or NULL. Without sizes, a guess may hit anything.
 */
static const struct holder *find_culprit(const struct failure *failure, bool must_hold_much)
{
    SCOPED_POOL(scratch);
    const struct gpu_usage *usage = &failure->usage;
    EACH (holder, usage->holders)
        if (holder->size_known && (!must_hold_much || usage_is_much(usage, holder->memory_mib)) &&
            !usage_inspect(scratch, holder).is_desktop)
            return holder;
    return NULL;
}

static struct finding out_of_memory(struct pool *pool, const struct failure *failure,
                                    const char *evidence)
{
    const struct gpu_usage *usage = &failure->usage;
    const struct holder *culprit = find_culprit(failure, true);
    if (usage->known)
        evidence = text_format(pool, "%s, with %llu MiB free", evidence,
                               (unsigned long long)(usage->total_mib - usage->used_mib));
    if (!culprit)
        return (struct finding){CAUSE_GPU_MEMORY, SEVERITY_ERROR, evidence,
                                "Free the card's memory. From a container, look on the host too.",
                                "envfix ps"};
    struct finding finding = diagnosis_of_holder(pool, usage, culprit);
    finding.severity = SEVERITY_ERROR;
    finding.evidence = text_format(pool, "%s; %s", evidence, finding.evidence);
    return finding;
}

static struct finding shut_out(struct pool *pool, const struct failure *failure,
                               const char *evidence)
{
    const struct gpu *gpu = failure->gpu;
    if (gpu && gpu->compute_mode == COMPUTE_PROHIBITED)
        return (struct finding){
            CAUSE_GPU_BUSY, SEVERITY_ERROR,
            text_format(pool, "%s; the card's compute mode is \"prohibited\"", evidence),
            "No process may compute on this card. Use another, or have an administrator change "
            "the mode.",
            text_format(pool, "nvidia-smi -i %s -c DEFAULT",
                        gpu->parent_uuid ? gpu->parent_uuid : gpu->selector)};
    const struct holder *culprit = find_culprit(failure, false);
    const char *who = culprit ? diagnosis_of_holder(pool, &failure->usage, culprit).evidence
                              : "another process has the card";
    return (struct finding){CAUSE_GPU_BUSY, SEVERITY_ERROR,
                            text_format(pool, "%s; %s", evidence, who),
                            "The card takes one process at a time. Wait for the one that has it, "
                            "or use another card.",
                            "envfix ps"};
}

static struct finding lacks_unversioned_driver(const struct failure *failure, const char *evidence)
{
    return (struct finding){
        CAUSE_LIBRARY_MISSING, SEVERITY_ERROR, evidence,
        "This cuDNN opens the driver as libcuda.so, and only libcuda.so.1 can be found. Put a "
        "folder on LD_LIBRARY_PATH in which libcuda.so leads to the driver.",
        failure->machine->system.wsl
            ? "export LD_LIBRARY_PATH=/usr/lib/wsl/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
            : NULL};
}

/* Installing the environment again would change nothing. */
static struct finding shadowed_package(struct pool *pool, const struct failure *failure,
                                       const char *evidence)
{
    return (struct finding){
        CAUSE_PYTHON_DEPS, SEVERITY_ERROR,
        text_format(pool, "the import ran %s, from outside the environment, and failed with %s",
                    failure->worker->answer.outsider, evidence),
        "A package in the user's own site or on PYTHONPATH hides the environment's. Set "
        "PYTHONNOUSERSITE=1, or take that folder off PYTHONPATH.",
        command_for(pool, failure->target, "doctor")};
}

struct finding diagnosis_of_failure(struct pool *pool, const struct failure *failure)
{
    const char *evidence;
    enum cause cause = cause_of_failure(pool, failure, &evidence);
    if (cause == CAUSE_GPU_MEMORY)
        return out_of_memory(pool, failure, evidence);
    if (cause == CAUSE_GPU_BUSY)
        return shut_out(pool, failure, evidence);
    if (cause == CAUSE_LIBRARY_MISSING && strstr(evidence, "libcuda.so: cannot open"))
        return lacks_unversioned_driver(failure, evidence);
    if (cause == CAUSE_PYTHON_DEPS && failure->worker->answer.outsider)
        return shadowed_package(pool, failure, evidence);
    return with_fix(pool, failure->target, cause, evidence);
}

struct finding diagnosis_of_misfit(struct pool *pool, const struct verify_target *target,
                                   struct stack_fit fit)
{
    return with_fix(pool, target, fit.fit == COMPAT_TOO_OLD ? CAUSE_GPU_TOO_OLD : CAUSE_GPU_TOO_NEW,
                    fit.evidence);
}

struct finding diagnosis_other_card(struct pool *pool, const struct gpu *gpu, const char *uuid)
{
    return (struct finding){
        CAUSE_NO_DEVICE, SEVERITY_ERROR,
        text_format(pool, "it trained on the card with UUID %s, and not on %s", uuid, gpu->uuid),
        "Something changes CUDA_VISIBLE_DEVICES as this environment's Python starts, such as a "
        "sitecustomize.py or a .pth file. Remove that setting."};
}

struct finding diagnosis_missing_library(struct pool *pool, const struct verify_target *target)
{
    return with_fix(
        pool, target, CAUSE_LIBRARY_MISSING,
        text_format(pool, "this environment's Python would not find %s", target->missing));
}

bool diagnosis_refuses_cudnn(struct pool *pool, const struct verify_target *target,
                             const char *version, struct finding *finding)
{
    const struct build *release = target->build;
    if (!release || compat_accepts_cudnn(release, version))
        return false;
    *finding = with_fix(pool, target, CAUSE_CUDNN_VERSION,
                        text_format(pool, "%s is cuDNN %s, and TensorFlow %s needs %s",
                                    target->cudnn, version, target->tensorflow,
                                    compat_describe_accepted_cudnn(pool, release)));
    return true;
}
