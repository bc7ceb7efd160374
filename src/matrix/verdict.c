#include "matrix/verdict.h"

#include "format/version.h"
#include "matrix/compat.h"

struct judge {
    struct pool *pool;
    const struct matrix *matrix;
    const struct plan_request *request;
    const struct machine *machine;
    const struct build *build;
    struct runtime runtime; /* with the user's own in it */
    struct plan plan;
};

/* Records a reason. The first of the worst decides the plan. */
PRINTF_LIKE(4, 5)
static void weigh(struct judge *judge, enum verdict verdict, const char *cause, const char *format,
                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *reason = text_vformat(judge->pool, format, arguments);
    va_end(arguments);
    strings_add_once(judge->pool, &judge->plan.reasons, reason);
    if (verdict > judge->plan.verdict) {
        judge->plan.verdict = verdict;
        judge->plan.cause = cause;
        judge->plan.deciding_reason = reason;
    }
}

PRINTF_LIKE(2, 3) static void suggest(struct judge *judge, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add_once(judge->pool, &judge->plan.alternatives,
                     text_vformat(judge->pool, format, arguments));
    va_end(arguments);
}

static void refuse_platform(struct judge *judge)
{
    const char *platform = judge->machine->system.platform;
    judge->plan.lock_name = NULL;
    weigh(judge, VERDICT_UNSUPPORTED, CAUSE("no-archive"), "envfix has no stacks for %s.",
          platform);
    suggest(judge, "%s",
            text_equal(platform, "linux-aarch64")
                ? "Use NVIDIA's own TensorFlow for ARM: its container on a server, or its wheel "
                  "for JetPack on a Jetson."
                : "Follow TensorFlow's own installation guide for this platform.");
}

static void weigh_archives(struct judge *judge)
{
    const struct build *build = judge->build;
    const char *python = judge->plan.stack.python;
    struct strings pythons = matrix_locked_pythons(judge->pool, judge->matrix, build);
    if (judge->plan.lock_name)
        return;
    if (pythons.count) {
        weigh(judge, VERDICT_UNSUPPORTED, CAUSE("no-archive"),
              "envfix has %s %s for Python %s, and not for %s.", build->distribution, build->minor,
              text_join(judge->pool, pythons, " and "), python);
        suggest(judge, "envfix install tf%s --python %s", build->minor,
                pythons.items[pythons.count - 1]);
    } else if (build->runtime.cuda && !build->runtime.cuda->is_obtainable) {
        weigh(judge, VERDICT_UNSUPPORTED, CAUSE("no-archive"),
              "TensorFlow %s needs CUDA %s, which no package source offers, so envfix has no lock "
              "for it.",
              build->minor, build->runtime.cuda->version);
    } else {
        weigh(judge, VERDICT_UNSUPPORTED, CAUSE("no-archive"),
              "envfix has no lock for %s %s with Python %s on %s.", build->distribution,
              build->minor, python, build->platform);
    }
}

static void weigh_system(struct judge *judge)
{
    const struct system_facts *system = &judge->machine->system;
    const char *glibc = judge->build->glibc;
    if (judge->build->needs_avx && !system->avx) {
        weigh(judge, VERDICT_UNSUPPORTED, CAUSE("cpu-no-avx"),
              "The CPU has no AVX, without which this TensorFlow cannot be imported.");
        suggest(judge, "In a virtual machine, pass the host's CPU type through.");
    }
    if (glibc && system->glibc && version_compare(system->glibc, glibc) < 0) {
        weigh(judge, VERDICT_UNSUPPORTED, CAUSE("glibc-too-old"),
              "glibc %s is too old: these archives need %s.", system->glibc, glibc);
        struct advice advice =
            advice_find(judge->pool, CAUSE("glibc-too-old"), FIX("glibc-too-old"),
                        FACTS(judge->pool, {"tf", judge->build->minor}));
        suggest(judge, "%s", advice.fix);
        if (advice.command)
            suggest(judge, "%s", advice.command);
    }
}

static void weigh_own_cuda(struct judge *judge, const struct component *own)
{
    const struct toolkit *needed = judge->build->runtime.cuda;
    if (compat_accepts_cuda(judge->build, judge->runtime.cuda)) {
        weigh(judge, VERDICT_NATIVE, CAUSE("none"), "It takes CUDA %s from %s.%s", own->version,
              own->origin, own->libdevice ? "" : " That has no libdevice, which XLA needs.");
        return;
    }
    bool is_range = !text_equal(needed->version, needed->same_names_to);
    weigh(judge, VERDICT_UNSUPPORTED, CAUSE("library-missing"),
          "%s is CUDA %s, and TensorFlow %s needs the libraries of %s%s%s.", own->origin,
          own->version, judge->build->minor, needed->version, is_range ? " to " : "",
          is_range ? needed->same_names_to : "");
    suggest(judge, "Leave out --cuda, and envfix fetches the right one.");
}

static void weigh_own_cudnn(struct judge *judge, const struct component *own)
{
    const char *cuda = judge->plan.stack.cuda;
    if (!compat_accepts_cudnn(judge->build, own->version)) {
        weigh(judge, VERDICT_UNSUPPORTED, CAUSE("cudnn-version"),
              "%s is cuDNN %s, and TensorFlow %s needs %s.", own->origin, own->version,
              judge->build->minor, compat_describe_accepted_cudnn(judge->pool, judge->build));
    } else if (own->built_for && !compat_cudnn_suits_cuda(own->built_for, cuda)) {
        weigh(judge, VERDICT_UNSUPPORTED, CAUSE("cudnn-version"),
              "%s is a cuDNN for CUDA %s, and this stack has CUDA %s.", own->origin, own->built_for,
              cuda);
    } else {
        weigh(judge, VERDICT_NATIVE, CAUSE("none"), "It takes cuDNN %s from %s.", own->version,
              own->origin);
        return;
    }
    suggest(judge, "Leave out --cudnn, and envfix fetches the right one.");
}

static bool weigh_gpu(struct judge *judge, const struct gpu *gpu)
{
    const struct stack *stack = &judge->plan.stack;
    const char *card = text_format(judge->pool, "%s (capability %s)", gpu->name, gpu->capability);
    switch (compat_gpu(judge->build, &judge->runtime, gpu->capability)) {
    case COMPAT_NATIVE:
        weigh(judge, VERDICT_NATIVE, CAUSE("none"), "The stack has machine code for %s.", card);
        return true;
    case COMPAT_JIT:
        judge->plan.compiles_ptx = true;
        weigh(judge, VERDICT_JIT, CAUSE("none"),
              "TensorFlow has only PTX for %s. The first run compiles it, which can take half an "
              "hour; the environment has a cache large enough to keep the result.",
              card);
        return true;
    case COMPAT_TOO_OLD:
        weigh(judge, VERDICT_UNSUPPORTED, CAUSE("gpu-too-old"),
              "The stack needs capability %s or later, so %s is too old.",
              compat_lowest_capability(judge->build, &judge->runtime), card);
        return false;
    case COMPAT_TOO_NEW:
        break;
    }
    weigh(judge, VERDICT_UNSUPPORTED, CAUSE("gpu-too-new"),
          "On %s, TensorFlow %s with CUDA %s and cuDNN %s would hang, fail or give wrong values.",
          card, judge->build->minor, stack->cuda, stack->cudnn);
    return false;
}

static void weigh_gpus(struct judge *judge)
{
    const struct gpu *usable = NULL;
    bool all_usable = true;
    EACH (gpu, judge->machine->gpus) {
        if (gpu->visible && weigh_gpu(judge, gpu))
            usable = usable ? usable : gpu;
        else if (gpu->visible)
            all_usable = false;
    }
    if (usable && !all_usable)
        suggest(judge, "Use only %s, by setting CUDA_VISIBLE_DEVICES%s%s.", usable->name,
                usable->uuid ? "=" : "", usable->uuid ? usable->uuid : "");
}

static void weigh_lack_of_gpus(struct judge *judge)
{
    const struct finding *why = finding_gravest(judge->machine->findings);
    const char *cause = judge->machine->driver ? CAUSE("no-device") : CAUSE("no-driver");
    cause = why ? why->cause : cause;
    if (why && why->severity == SEVERITY_ERROR)
        weigh(judge, VERDICT_UNSUPPORTED, cause, "CUDA cannot start: %s.", why->evidence);
    else if (judge->plan.verdict == VERDICT_UNSUPPORTED)
        return;
    else
        weigh(judge, VERDICT_NO_GPU, cause, "%s, so TensorFlow will run on the CPU.",
              text_equal(cause, CAUSE("no-driver")) ? "There is no NVIDIA driver"
                                                    : "CUDA sees no GPU");
    if (why)
        suggest(judge, "%s", finding_advice(judge->pool, why).fix);
}

static void weigh_driver(struct judge *judge)
{
    const struct machine *machine = judge->machine;
    /* The PTX is TensorFlow's own, so it is as new as the CUDA that compiled TensorFlow. */
    bool compiles_ptx = judge->plan.compiles_ptx;
    const struct toolkit *cuda = compiles_ptx ? judge->build->runtime.cuda : judge->runtime.cuda;
    const char *oldest = compat_oldest_driver(cuda, machine->system.platform, compiles_ptx);
    if (!oldest || (!machine->driver && !machine->driver_cuda))
        return;

    const char *driver = machine->driver
                             ? machine->driver
                             : text_format(judge->pool, "for CUDA %s", machine->driver_cuda);
    if (!compat_driver_runs(machine, cuda, compiles_ptx)) {
        weigh(judge, VERDICT_UNSUPPORTED, CAUSE("driver-too-old"),
              "Driver %s is too old: %sCUDA %s needs %s or later.", driver,
              compiles_ptx ? "compiling the PTX of " : "", cuda->version, oldest);
        suggest(judge, "Update NVIDIA's driver to %s or later.", oldest);
        return;
    }
    const char *how =
        compat_driver_runs(machine, cuda, true) ? "" : " by minor-version compatibility";
    if (machine->driver && version_compare(machine->driver, oldest) < 0)
        how = " through the forward-compatibility package";
    weigh(judge, VERDICT_NATIVE, CAUSE("none"), "Driver %s %s CUDA %s%s, which needs %s.", driver,
          compiles_ptx ? "compiles the PTX of" : "runs", cuda->version, how, oldest);
}

static struct stack describe(const struct judge *judge)
{
    const struct plan_request *request = judge->request;
    const struct runtime *runtime = &judge->runtime;
    const char *python = request->python ? request->python : judge->build->newest_python;
    return (struct stack){
        .distribution = judge->build->distribution,
        .tensorflow = judge->build->last_patch,
        .python = judge->plan.lock_name ? judge->plan.lock_name->python : python,
        .cuda = runtime->cuda ? runtime->cuda->version : NULL,
        .cudnn = runtime->cudnn,
        .cuda_from = request->cuda ? request->cuda->origin : NULL,
        .cudnn_from = request->cudnn ? request->cudnn->origin : NULL,
    };
}

struct plan verdict_for(struct pool *pool, const struct matrix *matrix,
                        const struct plan_request *request, const struct machine *machine,
                        const struct build *build, struct runtime runtime)
{
    struct judge judge = {pool, matrix, request, machine, build, .runtime = runtime};
    judge.plan = (struct plan){
        .name = text_format(pool, "tf%s", build->minor),
        .cause = CAUSE("none"),
        .build = build,
        .runtime = runtime,
        .lock_name = matrix_lock(matrix, build, request->python),
    };
    bool uses_cuda = runtime.cuda;
    if (uses_cuda && request->cuda)
        judge.runtime.cuda = matrix_toolkit(matrix, request->cuda->version);
    if (uses_cuda && request->cudnn) {
        judge.runtime.cudnn = request->cudnn->version;
        judge.runtime.series = matrix_cudnn(matrix, request->cudnn->version);
    }
    judge.plan.stack = describe(&judge);

    /* The build is another platform's then, and none of its rules apply. */
    if (!text_equal(machine->system.platform, build->platform)) {
        refuse_platform(&judge);
        return judge.plan;
    }
    if (build->is_cpu_only) {
        weigh(&judge, VERDICT_UNSUPPORTED, CAUSE("cpu-build"),
              "TensorFlow %s has no GPU support on native Windows.", build->minor);
        suggest(&judge, "Install it under WSL 2.");
        return judge.plan;
    }
    weigh_archives(&judge);
    weigh_system(&judge);
    if (!uses_cuda)
        return judge.plan;
    if (request->cuda)
        weigh_own_cuda(&judge, request->cuda);
    if (request->cudnn)
        weigh_own_cudnn(&judge, request->cudnn);
    weigh_gpus(&judge);
    weigh_driver(&judge);
    if (!machine_visible_gpus(machine))
        weigh_lack_of_gpus(&judge);
    return judge.plan;
}
