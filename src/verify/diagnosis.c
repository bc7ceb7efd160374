#include "verify/diagnosis.h"

#include "explain/explain.h"
#include "host/cuda.h"
#include "verify/cudnn.h"

#include <string.h>

enum { MAX_EVIDENCE_BYTES = 300 };

static const struct {
    const char *library; /* how the failed call's name starts */
    int code;
    const char *cause;
} status_rules[] = {
    {"cudnn", CUDNN_ALLOC_FAILED, CAUSE("gpu-memory")},
    {"cudnn", CUDNN_9_DEVICE_ALLOC_FAILED, CAUSE("gpu-memory")},
    {"cudnn", CUDNN_ARCH_MISMATCH, CAUSE("gpu-too-new")},
    {"cudnn", CUDNN_9_ARCH_MISMATCH, CAUSE("gpu-too-new")},
    {"cudnn", CUDNN_8_VERSION_MISMATCH, CAUSE("cudnn-version")},
    {"cudnn", CUDNN_9_VERSION_MISMATCH, CAUSE("cudnn-version")},
    {"cudnn", CUDNN_9_SUBLIBRARY_MISSING, CAUSE("library-missing")},
    {"cudnn", CUDNN_9_SUBLIBRARY_UNAVAILABLE, CAUSE("library-missing")},
    {"cudnn", CUDNN_9_PREREQUISITE_MISSING, CAUSE("library-missing")},
    {"cudnn", CUDNN_9_DRIVER_INCOMPATIBLE, CAUSE("driver-too-old")},
    {"cudnn", CUDNN_9_CUDART_INCOMPATIBLE, CAUSE("cudnn-version")},
    {"cudnn", VENDOR_NOT_LOADED, CAUSE("cudnn-version")},
    {"cublas", CUBLAS_ALLOC_FAILED, CAUSE("gpu-memory")},
    {"cublas", CUBLAS_ARCH_MISMATCH, CAUSE("gpu-too-new")},
    {"cublas", VENDOR_NOT_LOADED, CAUSE("library-missing")},
    {"cuda", CUDA_OUT_OF_MEMORY, CAUSE("gpu-memory")},
    {"cuda", CUDA_DEVICE_UNAVAILABLE, CAUSE("gpu-busy")},
    {"cuda", CUDA_SYSTEM_NOT_READY, CAUSE("driver-not-ready")},
    {"cuda", CUDA_NO_BINARY_FOR_GPU, CAUSE("gpu-too-new")},
    {"cuda", CUDA_INVALID_PTX, CAUSE("gpu-too-new")},
    {"cuda", CUDA_PTX_TOO_NEW, CAUSE("driver-too-old")},
    {"cuda", VENDOR_NOT_LOADED, CAUSE("driver-too-old")},
    {"load", VENDOR_NOT_LOADED, CAUSE("library-missing")},
    {"compare", 0, CAUSE("wrong-result")},
    {"build", 0, CAUSE("cpu-build")},
    {"card", 0, CAUSE("no-device")},
    {"relay", 0, CAUSE("relay-engine")},
    {"find", 0, CAUSE("python-deps")},
};

/* NULL when the status code names no cause. */
static const char *cause_of_status(const struct answer *answer)
{
    const char *call = answer->call;
    bool is_driver_call = text_after(call, "cu") && call[2] >= 'A' && call[2] <= 'Z';
    for (size_t i = 0; i < COUNT_OF(status_rules); i++)
        if (status_rules[i].code == answer->code &&
            text_after(is_driver_call ? "cuda" : call, status_rules[i].library))
            return status_rules[i].cause;
    return NULL;
}

/* Reads the error first, and then the log. TensorFlow logs much that it recovers from: a missing
 * ptxas matters only while it compiles, and a missing GPU only when it is asked to use one. */
static bool explain_output(struct pool *pool, const struct failure *failure, struct facts known,
                           struct finding *finding, struct error *err)
{
    const struct answer *answer = &failure->worker->answer;
    const struct matrix *matrix = failure->target->matrix;
    if (!explain_text(pool, matrix, answer->text, known, finding, err))
        return false;
    /* The engine's death is an error in the program, which quotes only the end of its log. */
    if (!text_equal(finding->cause, CAUSE("undetermined")) &&
        !text_equal(finding->cause, CAUSE("crash")))
        return true;
    bool was_compiling = strstr(failure->worker->probe->step, "XLA") ||
                         text_equal(answer->failed_kernels, "generated") ||
                         facts_get(&finding->facts, "jit-symptom");
    facts_note_if(&known, "not-compiling", !was_compiling);
    facts_note_if(&known, "needs-no-gpu", !failure->gpu || text_equal(answer->call, "import"));
    return explain_text(pool, matrix, answer->log, known, finding, err);
}

/* For an error whose code and text name no cause. */
static const char *cause_of_circumstances(const struct failure *failure)
{
    const struct gpu_usage *usage = &failure->usage;
    const struct machine *machine = failure->machine;
    const char *version = failure->worker->cuda;
    const struct toolkit *cuda = version ? matrix_toolkit(failure->target->matrix, version) : NULL;
    if (text_equal(failure->worker->answer.call, "import"))
        return CAUSE("python-deps");
    if (failure->gpu && failure->gpu->compute_mode == COMPUTE_PROHIBITED)
        return CAUSE("gpu-busy");
    if (cuda &&
        !compat_driver_meets(machine, compat_driver_need(cuda, machine->system.platform, NULL)))
        return CAUSE("driver-too-old");
    if (usage->known && usage->total_mib - usage->used_mib < STARVED_MIB)
        return CAUSE("gpu-memory");
    return CAUSE("undetermined");
}

/* The finding's evidence is the line that decides the cause. */
static bool identify_cause(struct pool *pool, const struct failure *failure,
                           struct finding *finding, struct error *err)
{
    const struct answer *answer = &failure->worker->answer;
    bool is_restricted = failure->gpu && failure->gpu->compute_mode != COMPUTE_DEFAULT;
    struct facts facts = verify_target_facts(pool, failure->target, failure->gpu);
    facts_note_if(&facts, "wsl", failure->machine->system.wsl);
    facts_note_if(&facts, "restricted-mode", is_restricted);
    if (!explain_output(pool, failure, facts, finding, err))
        return false;
    /* The check's model is tiny, so it fails to fit only when something else has the memory. */
    if (text_equal(finding->cause, CAUSE("model-too-large")))
        finding->cause = finding->fix = CAUSE("gpu-memory");

    const char *cause =
        answer->state == PROBE_TIMED_OUT ? CAUSE("timeout") : cause_of_status(answer);
    /* An older driver calls a card that is taken an invalid device. */
    if (is_restricted && text_equal(answer->call, "cuDevicePrimaryCtxRetain") &&
        answer->code == CUDA_INVALID_DEVICE)
        cause = CAUSE("gpu-busy");
    if (!cause && !text_equal(finding->cause, CAUSE("undetermined")))
        return true;
    const char *fix = text_equal(cause, finding->cause) ? finding->fix : NULL;
    if (text_equal(answer->call, "card"))
        fix = FIX("other-card");
    if (!cause)
        cause = answer->state == PROBE_DIED ? CAUSE("crash") : cause_of_circumstances(failure);
    const char *line = text_slice(pool, answer->text, strcspn(answer->text, "\n"));
    *finding =
        finding_error(cause, fix, text_format(pool, "%.*s", MAX_EVIDENCE_BYTES, line), facts);
    return true;
}

struct finding diagnosis_of_holder(struct pool *pool, const struct gpu_usage *usage,
                                   const struct holder *holder)
{
    struct holder_facts facts = usage_inspect(pool, holder);
    struct text evidence = {.pool = pool};
    text_addf(&evidence, "%s %lu", facts.is_jupyter_kernel ? "Jupyter kernel" : "process",
              facts.pid);
    if (facts.process.user && facts.process.command)
        text_addf(&evidence, " (%s: %.80s)", facts.process.user, facts.process.command);
    if (facts.engine_command)
        text_addf(&evidence, ", through its engine %lu,", holder->pid);
    if (holder->size_known)
        text_addf(&evidence, " holds %llu of the card's %llu MiB",
                  (unsigned long long)holder->memory_mib, (unsigned long long)usage->total_mib);
    else
        text_add(&evidence, " is using the card");
    return (struct finding){
        .cause = CAUSE("gpu-memory"),
        .severity = facts.is_desktop ? SEVERITY_INFO : SEVERITY_WARNING,
        .evidence = evidence.data,
        .fix = FIX("holder"),
        .facts = FACTS(pool, {"desktop", FACT_IF(facts.is_desktop)},
                       {"jupyter-kernel", FACT_IF(facts.is_jupyter_kernel)},
                       {"kill", facts.kill_command}),
    };
}

/* The largest process that is safe to blame, or NULL. One of unknown size is never blamed. */
static const struct holder *find_culprit(const struct failure *failure, bool must_hold_much)
{
    SCOPED_POOL(scratch);
    const struct gpu_usage *usage = &failure->usage;
    EACH (holder, usage->holders)
        if (holder->size_known && (!must_hold_much || usage_is_large(usage, holder->memory_mib)) &&
            !usage_inspect(scratch, holder).is_desktop)
            return holder;
    return NULL;
}

static void blame_holder(struct pool *pool, const struct failure *failure, struct finding *finding)
{
    const struct gpu_usage *usage = &failure->usage;
    const struct holder *culprit = find_culprit(failure, true);
    const char *evidence = finding->evidence;
    if (usage->known)
        evidence = text_format(pool, "%s, with %llu MiB free", evidence,
                               (unsigned long long)(usage->total_mib - usage->used_mib));
    if (culprit) {
        *finding = diagnosis_of_holder(pool, usage, culprit);
        finding->severity = SEVERITY_ERROR;
        evidence = text_format(pool, "%s; %s", evidence, finding->evidence);
    }
    finding->evidence = evidence;
}

static void blame_compute_mode(struct pool *pool, const struct failure *failure,
                               struct finding *finding)
{
    const struct gpu *gpu = failure->gpu;
    const struct holder *culprit = find_culprit(failure, false);
    const char *reason = culprit ? diagnosis_of_holder(pool, &failure->usage, culprit).evidence
                                 : "another process has the card";
    if (gpu && gpu->compute_mode == COMPUTE_PROHIBITED) {
        reason = "the card's compute mode is \"prohibited\"";
        finding->fix = FIX("prohibited");
        finding->facts = FACTS(pool, {"card", gpu->parent_uuid ? gpu->parent_uuid : gpu->selector});
    }
    finding->evidence = text_format(pool, "%s; %s", finding->evidence, reason);
}

bool diagnosis_of_failure(struct pool *pool, const struct failure *failure, struct finding *finding,
                          struct error *err)
{
    const char *outsider = failure->worker->answer.outsider;
    if (!identify_cause(pool, failure, finding, err))
        return false;
    if (text_equal(finding->cause, CAUSE("gpu-memory"))) {
        blame_holder(pool, failure, finding);
    } else if (text_equal(finding->cause, CAUSE("gpu-busy"))) {
        blame_compute_mode(pool, failure, finding);
    } else if (text_equal(finding->cause, CAUSE("python-deps")) && outsider) {
        finding->fix = FIX("shadow-unknown");
        finding->evidence =
            text_format(pool, "the import ran %s, from outside the environment, and failed with %s",
                        outsider, finding->evidence);
    }
    return true;
}
