#include "host/detect.h"

#include "format/version.h"
#include "host/cuda.h"
#include "host/nvml.h"
#include "host/probe.h"

#include <string.h>

enum driver_outcome { DRIVER_ANSWERED, DRIVER_REFUSED, DRIVER_HUNG, DRIVER_CRASHED };

struct driver_answer {
    enum driver_outcome outcome;
    int code; /* of a refusal */
    const char *evidence;
    const char *library; /* the file that was loaded, if known */
};

struct driver_evidence {
    struct driver_answer nvml;
    struct driver_answer cuda;
    const char *kernel_driver;   /* or NULL */
    const char *visible_devices; /* CUDA_VISIBLE_DEVICES, or NULL */
};

static bool refused_with(const struct driver_answer *answer, int code)
{
    return answer->outcome == DRIVER_REFUSED && answer->code == code;
}

static struct finding mismatch(struct pool *pool, const struct driver_evidence *evidence,
                               const struct driver_answer *answer)
{
    const char *seen = answer->evidence;
    if (evidence->kernel_driver)
        seen = text_format(pool, "%s; the kernel has driver %s", seen, evidence->kernel_driver);
    bool is_compat = refused_with(answer, CUDA_COMPAT_UNSUPPORTED);
    return finding_error(CAUSE("driver-mismatch"), is_compat ? FIX("cuda-compat") : NULL, seen,
                         NO_FACTS);
}

static struct finding driver_failure(const struct driver_answer *answer)
{
    if (answer->outcome == DRIVER_HUNG)
        return finding_error(CAUSE("timeout"), system_is_windows ? FIX("crash") : NULL,
                             answer->evidence, NO_FACTS);
    return finding_error(answer->outcome == DRIVER_CRASHED ? CAUSE("crash") : CAUSE("no-device"),
                         FIX("crash"), answer->evidence, NO_FACTS);
}

/* The order matters: a mismatch, for example, also makes CUDA report that there is no device. */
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
        return driver_failure(cuda->outcome >= DRIVER_HUNG ? cuda : nvml);
    if (refused_with(cuda, CUDA_OUT_OF_MEMORY))
        return finding_error(CAUSE("gpu-memory"), NULL, cuda->evidence, NO_FACTS);
    if (refused_with(cuda, CUDA_SYSTEM_NOT_READY))
        return finding_error(CAUSE("driver-not-ready"), NULL, cuda->evidence, NO_FACTS);
    if (refused_with(cuda, CUDA_DEVICE_UNAVAILABLE))
        return finding_error(CAUSE("gpu-busy"), NULL, cuda->evidence, NO_FACTS);
    if (refused_with(cuda, CUDA_STUB_LIBRARY))
        return finding_warning(
            CAUSE("no-driver"), FIX("stub"),
            text_format(pool, "%s is the CUDA toolkit's stub, not a driver", cuda->library),
            NO_FACTS);
    if (refused_with(cuda, VENDOR_NOT_LOADED))
        return finding_warning(CAUSE("no-driver"), NULL, cuda->evidence, NO_FACTS);
    if (refused_with(nvml, NVML_DRIVER_NOT_LOADED))
        return finding_warning(CAUSE("no-driver"), NULL, nvml->evidence, NO_FACTS);
    if (lists_none && evidence->visible_devices && (machine->gpus.count || nvml_absent))
        return finding_warning(CAUSE("no-device"), FIX("unhide"),
                               text_format(pool,
                                           "CUDA_VISIBLE_DEVICES is \"%s\", which selects no GPU",
                                           evidence->visible_devices),
                               NO_FACTS);
    if (!lists_none || (nvml->outcome == DRIVER_REFUSED && !nvml_absent))
        return driver_failure(lists_none ? nvml : cuda);
    return finding_warning(CAUSE("no-device"), NULL, "the driver gives CUDA no GPU", NO_FACTS);
}

/* At most one finding. It is an error when a driver is there but CUDA cannot use it. */
static finding_list driver_findings(struct pool *pool, const struct machine *machine,
                                    const struct driver_evidence *evidence)
{
    finding_list findings = {0};
    struct finding finding;
    const struct driver_answer *failed =
        evidence->cuda.outcome != DRIVER_ANSWERED ? &evidence->cuda : &evidence->nvml;
    if (machine_visible_gpus(machine) == 0) {
        finding = why_cuda_has_no_gpu(pool, machine, evidence);
    } else if (failed->outcome == DRIVER_ANSWERED || refused_with(failed, VENDOR_NOT_LOADED)) {
        return findings; /* many containers have no NVML at all */
    } else {
        finding = refused_with(&evidence->nvml, NVML_VERSION_MISMATCH)
                      ? mismatch(pool, evidence, &evidence->nvml)
                      : driver_failure(failed);
        finding.severity = SEVERITY_WARNING; /* CUDA works, so this stops nothing */
    }
    finding.facts =
        FACTS(pool, {"detected", ""}, {"windows", FACT_IF(system_is_windows)},
              {"container", machine->system.container}, {"wsl", FACT_IF(machine->system.wsl)});
    LIST_ADD(pool, &findings, finding);
    return findings;
}

static const char *text_in(struct json event, const char *key)
{
    return json_string_or(json_get(event, key), NULL);
}

static struct gpu read_gpu(struct json event)
{
    return (struct gpu){
        .name = text_in(event, "name"),
        .uuid = text_in(event, "uuid"),
        .capability = text_in(event, "capability"),
        .memory_mib = json_count_or(json_get(event, "memory_mib"), 0),
    };
}

/* CUDA and NVML number cards differently, so match by UUID, or on an old driver by name. */
static struct gpu *same_card(struct machine *machine, const char *uuid, const char *name)
{
    EACH (gpu, machine->gpus)
        if (!gpu->visible && (uuid ? text_equal(gpu->uuid, uuid) : text_equal(gpu->name, name)))
            return gpu;
    return NULL;
}

/* CUDA's ordinal is an index into CUDA_VISIBLE_DEVICES, when that is set. */
static const char *entry_in_visible_devices(struct pool *pool, struct json event)
{
    uint64_t ordinal = json_count(json_get(event, "ordinal"));
    struct strings entries = text_split(pool, system_variable("CUDA_VISIBLE_DEVICES"), ", ");
    return ordinal < entries.count ? entries.items[ordinal]
                                   : text_format(pool, "%u", (unsigned)ordinal);
}

static enum compute_mode read_compute_mode(struct json event)
{
    int mode = (int)json_number(json_get(event, "mode"));
    if (mode == CUDA_MODE_PROHIBITED)
        return COMPUTE_PROHIBITED;
    return mode == CUDA_MODE_EXCLUSIVE ? COMPUTE_EXCLUSIVE : COMPUTE_DEFAULT;
}

/* The driver applies CUDA_VISIBLE_DEVICES itself, so whatever it lists is visible. */
static void add_cuda_gpu(struct pool *pool, struct machine *machine, struct json event)
{
    struct gpu seen = read_gpu(event);
    const char *card = text_in(event, "card_uuid");
    card = card ? card : seen.uuid;
    const char *card_uuid = card ? text_format(pool, "GPU-%s", card) : NULL;
    bool has_own_uuid = !text_equal(card, seen.uuid);
    const char *entry = entry_in_visible_devices(pool, event);
    bool is_slice = has_own_uuid || text_after(entry, "MIG-") || strstr(seen.name, " MIG ");
    const struct gpu *listed = same_card(machine, card_uuid, seen.name);

    struct gpu gpu = listed ? *listed : (struct gpu){.uuid = card_uuid};
    gpu.name = listed && !is_slice ? listed->name : seen.name;
    gpu.memory_mib = gpu.memory_mib && !is_slice ? gpu.memory_mib : seen.memory_mib;
    gpu.capability = seen.capability;
    gpu.visible = true;
    gpu.compute_mode = read_compute_mode(event);
    /* A UUID means the same card whatever CUDA_DEVICE_ORDER is. Drivers differ in how they name a
     * slice, so a slice keeps the name by which it was found. */
    gpu.selector = card_uuid && !is_slice ? card_uuid : entry;
    if (is_slice && seen.uuid) {
        gpu.parent_uuid = card_uuid;
        gpu.uuid = text_format(pool, "MIG-%s", seen.uuid);
    }
    if (listed)
        machine->gpus.items[listed - machine->gpus.items] = gpu;
    else
        LIST_ADD(pool, &machine->gpus, gpu);
}

static void note_failure(struct driver_answer *answer, struct json event)
{
    if (answer->outcome != DRIVER_ANSWERED)
        return;
    answer->outcome = DRIVER_REFUSED;
    answer->code = (int)json_number(json_get(event, "code"));
    answer->evidence = text_in(event, "text");
}

static struct driver_answer read_answer(struct pool *pool, const struct probe *probe,
                                        enum driver_library source, struct machine *machine)
{
    struct driver_answer answer = {.outcome = DRIVER_ANSWERED};
    EACH (event, probe->events) {
        if (probe_event_is(*event, "failure")) {
            note_failure(&answer, *event);
        } else if (probe_event_is(*event, "gpu") && source == LIBRARY_NVML) {
            LIST_ADD(pool, &machine->gpus, read_gpu(*event));
        } else if (probe_event_is(*event, "gpu")) {
            add_cuda_gpu(pool, machine, *event);
        } else if (!probe_event_is(*event, "driver")) {
            continue;
        } else if (source == LIBRARY_NVML) {
            machine->driver = text_in(*event, "version");
        } else {
            machine->driver_cuda = text_in(*event, "cuda");
            answer.library = text_in(*event, "library");
        }
    }
    if (probe->state != PROBE_DONE) {
        answer.outcome = probe->state == PROBE_TIMED_OUT ? DRIVER_HUNG : DRIVER_CRASHED;
        answer.evidence = text_format(pool, "the driver %s", probe_describe_end(pool, probe));
    }
    return answer;
}

bool detect_machine(struct pool *pool, struct machine *machine, struct error *err)
{
    return detect_machine_within(pool, DRIVER_LIMIT_S, machine, err);
}

bool detect_machine_within(struct pool *pool, unsigned limit_s, struct machine *machine,
                           struct error *err)
{
    /* Two children at once: one library that hangs neither hides the other nor doubles the wait. */
    struct probe *nvml = probe_start(pool, probe_own_command(pool, "nvml"), limit_s, err);
    struct probe *cuda =
        nvml ? probe_start(pool, probe_own_command(pool, "cuda"), limit_s, err) : NULL;
    if (!cuda || !probe_finish(nvml, err))
        return false;
    if (!probe_finish(cuda, err))
        return false;

    *machine = (struct machine){.system = system_describe(pool)};
    struct driver_evidence evidence = {
        .kernel_driver = system_kernel_driver(pool),
        .visible_devices = system_variable_or_empty("CUDA_VISIBLE_DEVICES"),
    };
    evidence.nvml = read_answer(pool, nvml, LIBRARY_NVML, machine);
    evidence.cuda = read_answer(pool, cuda, LIBRARY_CUDA, machine);
    if (!machine->driver && machine->gpus.count)
        machine->driver = evidence.kernel_driver;
    if (machine->driver && !version_is_valid(machine->driver))
        machine->driver = NULL;
    machine->findings = driver_findings(pool, machine, &evidence);
    return true;
}
