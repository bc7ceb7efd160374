#include "host/usage.h"

#include "host/probe.h"
#include "platform/parent.h"
#include "platform/system.h"

#include <string.h>

static int compare_largest_first(const void *a, const void *b)
{
    uint64_t first = ((const struct holder *)a)->memory_mib;
    uint64_t second = ((const struct holder *)b)->memory_mib;
    return (first < second) - (first > second);
}

/* A process that both computes and draws is in two of NVML's lists. */
static void add_holder(struct pool *pool, struct gpu_usage *usage, struct json item)
{
    struct json memory = json_get(item, "memory_mib");
    struct holder holder = {
        .pid = (unsigned long)json_count(json_get(item, "pid")),
        .size_known = memory.node != NULL,
        .memory_mib = json_count_or(memory, 0),
        .draws = json_bool_or(json_get(item, "draws"), false),
    };
    EACH (other, usage->holders) {
        /* Processes outside a container may all be given pid 0. */
        if (other->pid != holder.pid || (!holder.pid && other->memory_mib != holder.memory_mib))
            continue;
        other->draws |= holder.draws;
        return;
    }
    LIST_ADD(pool, &usage->holders, holder);
}

static void read_totals(struct json event, struct gpu_usage *usage)
{
    usage->known = json_get(event, "used_mib").node != NULL;
    if (!usage->known)
        return;
    usage->total_mib = json_count(json_get(event, "memory_mib"));
    usage->used_mib = json_count(json_get(event, "used_mib"));
    usage->reserved_mib = json_count_or(json_get(event, "reserved_mib"), 0);
}

static struct gpu_usage read_gpu(struct pool *pool, struct json event)
{
    struct gpu_usage usage = {
        .uuid = json_string(json_get(event, "uuid")),
        .name = json_string(json_get(event, "name")),
    };
    read_totals(event, &usage);
    JSON_EACH (item, json_get(event, "processes"))
        add_holder(pool, &usage, item);
    LIST_SORT(usage.holders, compare_largest_first);
    return usage;
}

static bool query_nvml(struct usage_reader *reader, usage_list *gpus, struct error *err)
{
    struct pool *pool = reader->pool;
    struct probe *probe = reader->probe;
    if (probe && probe->state == PROBE_RUNNING) {
        probe->events.count = 0;
        probe_request(probe, "list");
    } else {
        probe = probe_start(pool, probe_own_command(pool, "nvml"), reader->limit_s, err);
    }
    reader->probe = probe;
    if (!probe)
        return false;
    for (bool is_listed = false; probe->state == PROBE_RUNNING && !is_listed;) {
        if (!probe_poll(probe, err))
            return false;
        size_t count = probe->events.count;
        is_listed = count && probe_event_is(probe->events.items[count - 1], "listed");
    }
    if (probe->state != PROBE_RUNNING)
        process_stop(probe->process);
    *gpus = (usage_list){0};
    EACH (event, probe->events)
        if (probe_event_is(*event, "gpu"))
            LIST_ADD(pool, gpus, read_gpu(pool, *event));
    return true;
}

void usage_stop_reading(struct usage_reader *reader)
{
    if (reader->probe)
        process_stop(reader->probe->process);
    reader->probe = NULL;
}

bool usage_read(struct pool *pool, usage_list *gpus, struct error *err)
{
    struct usage_reader reader = {.pool = pool, .limit_s = DRIVER_LIMIT_S};
    bool ok = query_nvml(&reader, gpus, err);
    usage_stop_reading(&reader);
    return ok;
}

bool usage_read_gpu(struct usage_reader *reader, const char *uuid, struct gpu_usage *usage,
                    struct error *err)
{
    usage_list gpus;
    *usage = (struct gpu_usage){0};
    if (!query_nvml(reader, &gpus, err))
        return false;
    EACH (gpu, gpus)
        if (text_equal(gpu->uuid, uuid))
            *usage = *gpu;
    return true;
}

bool usage_query_cuda(struct pool *pool, const char *selector, unsigned limit_s,
                      struct gpu_usage *usage, struct error *err)
{
    struct command_line command = probe_own_command(pool, "native");
    STRINGS_ADD(pool, &command.variables, text_format(pool, "CUDA_VISIBLE_DEVICES=%s", selector));
    struct probe *probe = probe_start(pool, command, limit_s, err);
    if (!probe || !probe_finish(probe, err))
        return false;
    EACH (event, probe->events)
        read_totals(*event, usage);
    usage->is_from_cuda = true;
    return true;
}

const struct holder *usage_find(const struct gpu_usage *usage, unsigned long pid)
{
    EACH (holder, usage->holders)
        if (holder->pid == pid)
            return holder;
    return NULL;
}

uint64_t usage_held_by_others(const struct gpu_usage *usage, unsigned long except)
{
    uint64_t held = 0;
    EACH (holder, usage->holders)
        held += holder->pid == except ? 0 : holder->memory_mib;
    return held < usage->used_mib ? held : usage->used_mib;
}

bool usage_is_large(const struct gpu_usage *usage, uint64_t memory_mib)
{
    return memory_mib * 10 > usage->total_mib;
}

bool usage_is_idle(const struct gpu_usage *usage)
{
    SCOPED_POOL(scratch);
    bool is_wddm = system_describe(scratch).wsl;
    bool has_job_of_unknown_size = false;
    EACH (holder, usage->holders) {
        if (!holder->draws && usage_is_large(usage, holder->memory_mib))
            return false;
        is_wddm |= !holder->size_known;
        has_job_of_unknown_size |= !holder->size_known && !holder->draws;
    }
    uint64_t explained = usage_held_by_others(usage, 0) + usage->reserved_mib;
    uint64_t unexplained = usage->used_mib > explained ? usage->used_mib - explained : 0;
    /* WDDM gives no sizes. If it lists no job, the desktop may hold up to half the card. */
    if (is_wddm && !has_job_of_unknown_size)
        return usage->known && unexplained * 2 <= usage->total_mib;
    return usage->known && !usage_is_large(usage, unexplained);
}

/* Some drivers list no graphics processes, or list them as compute processes, so names decide. */
static bool is_desktop_program(const char *command)
{
    SCOPED_POOL(scratch);
    struct strings words = text_split(scratch, text_lower(scratch, command), "\" ");
    struct strings parts = text_split(scratch, words.count ? words.items[0] : "", "/\\");
    const char *name = parts.count ? parts.items[parts.count - 1] : NULL;
    return TEXT_MATCHES_ANY(
        name, "x", "xorg*", "xwayland*", "gnome-*", "mutter*", "kwin*", "plasmashell", "cinnamon*",
        "xfwm4", "sway", "hyprland", "weston", "gdm*", "sddm*", "lightdm*", "nvidia-cuda-mps-*",
        "dwm.exe", "explorer.exe", "csrss.exe", "winlogon.exe", "logonui.exe", "*host.exe");
}

/* The owner's id is also among the engine's arguments, but as its own container numbers it. */
static void turn_to_owner(struct pool *pool, struct holder_facts *facts)
{
    const char *command = facts->process.command;
    if (!command || !text_matches(command, "* -I *_envfix_relay*engine*__main__.py*"))
        return;
    unsigned long pid = process_parent_id(facts->pid);
    struct process_facts owner = process_inspect(pool, pid);
    if (owner.command)
        *facts = (struct holder_facts){.pid = pid, .engine_command = command, .process = owner};
}

struct holder_facts usage_inspect(struct pool *pool, const struct holder *holder)
{
    struct process_facts process = process_inspect(pool, holder->pid);
    /* NVML gives the host's pids, which in a container may belong to unrelated processes. */
    struct system_facts system = system_describe(pool);
    if (!process.exists || (!process.has_gpu_driver && (system.container || system.wsl)))
        return (struct holder_facts){.pid = holder->pid, .is_desktop = holder->draws};
    struct holder_facts facts = {.pid = holder->pid, .process = process};
    turn_to_owner(pool, &facts);
    process = facts.process;
    facts.is_jupyter_kernel = process.command && strstr(process.command, "ipykernel");
    if (!facts.is_jupyter_kernel)
        facts.is_desktop =
            holder->draws || (process.command && is_desktop_program(process.command));
    if (process.command && !facts.is_desktop)
        facts.kill_command = process_kill_command(pool, facts.pid);
    return facts;
}
