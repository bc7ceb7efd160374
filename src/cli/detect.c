#include "host/detect.h"
#include "cli/command.h"
#include "cli/output.h"

static const char *availability(const struct machine *machine, const struct gpu *gpu)
{
    if (!gpu->visible)
        return machine_driver_error(machine) ? ", which CUDA cannot use" : ", hidden from CUDA";
    if (gpu->compute_mode == COMPUTE_PROHIBITED)
        return ", in compute mode \"prohibited\"";
    return gpu->compute_mode == COMPUTE_EXCLUSIVE ? ", for one process at a time" : "";
}

static void print_machine(struct pool *pool, const struct machine *machine)
{
    const struct system_facts *system = &machine->system;
    struct strings traits = {0};
    STRINGS_ADD(
        pool, &traits, system->platform,
        system->glibc ? text_format(pool, "glibc %s", system->glibc) : NULL,
        system->avx ? "AVX" : "no AVX", system->avx2 ? "AVX2" : NULL, system->wsl ? "WSL" : NULL,
        system->container ? text_format(pool, "in a container (%s)", system->container) : NULL);
    output_labelled(STYLE_BOLD, "System:  ", "%s", text_join(pool, traits, ", "));

    const char *unnamed = machine->driver_cuda ? "version unknown" : "none";
    output_labelled(STYLE_BOLD, "Driver:  ", "%s%s%s", machine->driver ? machine->driver : unnamed,
                    machine->driver_cuda ? ", for CUDA up to " : "",
                    machine->driver_cuda ? machine->driver_cuda : "");
    if (machine->gpus.count == 0)
        output_labelled(STYLE_BOLD, "GPU:     ", "none");
    EACH (gpu, machine->gpus)
        output_labelled(STYLE_BOLD, text_format(pool, "GPU %td:   ", gpu - machine->gpus.items),
                        "%s, capability %s, %llu MiB%s", gpu->name,
                        gpu->capability ? gpu->capability : "unknown",
                        (unsigned long long)gpu->memory_mib, availability(machine, gpu));
    output_findings(machine->findings);
}

bool command_detect(struct invocation *call, struct error *err)
{
    struct machine machine;
    if (!detect_machine(call->pool, &machine, err))
        return false;
    if (call->options.json) {
        cJSON *result = json_new_document(call->pool);
        machine_put(result, &machine);
        finding_put_all(result, machine.findings);
        output_json(result);
    } else {
        print_machine(call->pool, &machine);
    }
    return true;
}
