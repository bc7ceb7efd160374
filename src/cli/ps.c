#include "base/human.h"
#include "cli/command.h"
#include "cli/output.h"
#include "host/detect.h"
#include "host/usage.h"

enum { COLUMNS = 7 };

struct listing {
    struct pool *pool;
    cJSON *processes;
    struct strings cells;
    bool has_outside_process;
};

static void add_engine(struct listing *listing, cJSON *owner, unsigned long pid,
                       const char *command)
{
    struct pool *pool = listing->pool;
    cJSON *engine = cJSON_AddObjectToObject(owner, "engine");
    json_put_count(engine, "pid", pid);
    json_put_string(engine, "command", command);
    STRINGS_ADD(pool, &listing->cells, "", text_format(pool, "%lu", pid), "", "", "", "",
                "\\_ its engine, which holds that memory and ends with it");
}

static void add_holder(struct listing *listing, size_t gpu, const struct holder *holder)
{
    struct pool *pool = listing->pool;
    struct holder_facts facts = usage_inspect(pool, holder);
    const struct process_facts *process = &facts.process;
    listing->has_outside_process |= !process->exists;

    cJSON *item = json_append_object(listing->processes);
    json_put_count(item, "pid", facts.pid);
    json_put_count(item, "gpu", gpu);
    json_put_count_if(item, "memory_mib", holder->size_known, holder->memory_mib);
    json_put_string(item, "user", process->user);
    json_put_string(item, "command", process->command);
    json_put_count_if(item, "age_s", process->exists, process->age_s);
    cJSON_AddBoolToObject(item, "jupyter_kernel", facts.is_jupyter_kernel);
    cJSON_AddBoolToObject(item, "desktop", facts.is_desktop);
    json_put_string(item, "kill_command", facts.kill_command);

    STRINGS_ADD(pool, &listing->cells, text_format(pool, "%zu", gpu),
                text_format(pool, "%lu", facts.pid), process->user ? process->user : "?",
                process->exists ? human_duration(pool, process->age_s) : "?",
                holder->size_known
                    ? text_format(pool, "%llu MiB", (unsigned long long)holder->memory_mib)
                    : "?",
                facts.kill_command ? facts.kill_command : "-",
                text_format(pool, "%s%.100s", facts.is_jupyter_kernel ? "Jupyter kernel: " : "",
                            process->command ? process->command : "?"));
    if (facts.engine_command)
        add_engine(listing, item, holder->pid, facts.engine_command);
    else
        cJSON_AddNullToObject(item, "engine");
}

static void print_text(const struct listing *listing, usage_list gpus, finding_list findings)
{
    bool has_unlisted = false;
    EACH (gpu, gpus) {
        if (gpu->known)
            output_line("GPU %td, %s: %llu of %llu MiB in use", gpu - gpus.items, gpu->name,
                        (unsigned long long)gpu->used_mib, (unsigned long long)gpu->total_mib);
        has_unlisted |= gpu->holders.count == 0 && gpu->known &&
                        usage_is_large(gpu, gpu->used_mib - gpu->reserved_mib);
    }
    if (listing->cells.count > COLUMNS)
        output_table(listing->cells, COLUMNS);
    else
        output_line(gpus.count ? "No process is listed."
                               : "NVML lists no GPU, so no process is known.");
    if (listing->has_outside_process || has_unlisted)
        output_line(
            "Some memory is held from outside this container or WSL system. Look on the host.");
    output_findings(findings);
}

bool command_ps(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    usage_list gpus;
    struct machine machine = {0};
    if (!usage_read(pool, &gpus, err))
        return false;
    if (gpus.count == 0 && !detect_machine(pool, &machine, err))
        return false;

    cJSON *result = json_new_document(pool);
    cJSON *cards = cJSON_AddArrayToObject(result, "gpus");
    struct listing listing = {.pool = pool,
                              .processes = cJSON_AddArrayToObject(result, "processes")};
    STRINGS_ADD(pool, &listing.cells, "GPU", "PID", "USER", "AGE", "MEMORY", "TO END IT",
                "COMMAND");
    EACH (gpu, gpus) {
        cJSON *card = json_append_object(cards);
        json_put_string(card, "name", gpu->name);
        json_put_count_if(card, "memory_mib", gpu->known, gpu->total_mib);
        json_put_count_if(card, "used_mib", gpu->known, gpu->used_mib);
        EACH (holder, gpu->holders)
            add_holder(&listing, (size_t)(gpu - gpus.items), holder);
    }
    finding_put_all(result, machine.findings);
    if (call->options.json)
        output_json(result);
    else
        print_text(&listing, gpus, machine.findings);
    return true;
}
