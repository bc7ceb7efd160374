/* Asks NVML which processes hold GPU memory at this moment. */
#pragma once

#include "platform/process.h"

struct holder {
    unsigned long pid;
    bool size_known; /* never under WDDM, which WSL uses too */
    uint64_t memory_mib;
    bool draws; /* it has a graphics context, as the desktop and its windows do */
};

struct gpu_usage {
    const char *uuid;
    const char *name;
    bool known;
    uint64_t total_mib;
    uint64_t used_mib;           /* with the driver's own reserve */
    uint64_t reserved_mib;       /* that reserve, or 0 from an old driver */
    bool is_from_cuda;           /* NVML gave no figures; see usage_query_cuda */
    LIST(struct holder) holders; /* the largest first; a container may be shown none */
};

typedef LIST(struct gpu_usage) usage_list;

/* Lists the cards in the order of `envfix detect`. The list is empty when NVML does not answer. */
bool usage_read(struct pool *pool, usage_list *gpus, struct error *err);

/* Keeps one probe for repeated readings. Set `pool` and `limit_s`; the pool's release ends it. */
struct usage_reader {
    struct pool *pool;
    unsigned limit_s;
    struct probe *probe;
};

/* Reads one card. It is not `known` when NVML does not list it, or does not answer in time. */
bool usage_read_gpu(struct usage_reader *reader, const char *uuid, struct gpu_usage *usage,
                    struct error *err);
/* Ends the child now. A later reading starts another. */
void usage_stop_reading(struct usage_reader *reader);

/* Fills in the totals from CUDA, which has them for a MIG slice or where there is no NVML.
 * `selector` is as in struct gpu. Asking takes a context on the card, which the totals include. */
bool usage_query_cuda(struct pool *pool, const char *selector, unsigned limit_s,
                      struct gpu_usage *usage, struct error *err);

/* NULL when that process is not listed. */
const struct holder *usage_find(const struct gpu_usage *usage, unsigned long pid);

/* What the listed processes other than `except` hold. */
uint64_t usage_held_by_others(const struct gpu_usage *usage, unsigned long except);

/* Whether that is over a tenth of the card's memory. */
bool usage_is_large(const struct gpu_usage *usage, uint64_t memory_mib);

/* Whether nothing but a desktop holds much of the card. False when that cannot be told. */
bool usage_is_idle(const struct gpu_usage *usage);

/* For the relay's engine these describe the program that owns it, which is the one to end. */
struct holder_facts {
    unsigned long pid;
    const char *engine_command;   /* the holder's own, if it is such an engine; or NULL */
    struct process_facts process; /* does not exist when the pid is not of this system's */
    bool is_jupyter_kernel;
    bool is_desktop;          /* or a window on it, or a server that other programs depend on */
    const char *kill_command; /* NULL for those, and for a process that cannot be identified */
};

/* Looks the holder's process up on this system. */
struct holder_facts usage_inspect(struct pool *pool, const struct holder *holder);
