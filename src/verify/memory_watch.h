/* One card's memory over the runs of one level. */
#pragma once

#include "host/machine.h"
#include "host/usage.h"

/* MiB in use after each of several identical runs. */
typedef LIST(uint64_t) leak_samples;

/* Whether every run added some, over at least two runs. */
bool leak_is_steady(leak_samples samples);

/* Whether every one of at least LEAK_REPEATS runs added some, and about as much as the others.
 * A leak does that, and a neighbour or a cache does not. */
enum { LEAK_REPEATS = 3 };
bool leak_repeats(leak_samples samples);

/* Whether the last sample is further above the first than drift would explain. */
bool leak_is_large(leak_samples samples);

uint64_t leak_total(leak_samples samples);

struct memory_watch {
    struct usage_reader *reader;
    const struct gpu *gpu;   /* or NULL, and then nothing is ever known */
    struct gpu_usage before; /* any run */
    struct gpu_usage latest; /* that was given */
    bool is_current;         /* the last reading came, so `latest` is of now */
    bool lists_workers;      /* NVML has given the size of one of our processes */
};

/* These fail only when no child can start, or the work is cancelled. */
bool memory_watch_start(struct usage_reader *reader, const struct gpu *gpu,
                        struct memory_watch *watch, struct error *err);
/* `worker` is the process that has just trained, or 0. */
bool memory_watch_read(struct memory_watch *watch, unsigned long worker, struct error *err);
/* Reads until the driver has cleared up after the processes that were started since `before`. */
bool memory_watch_settle(struct memory_watch *watch, struct error *err);

/* Adds what `worker` holds, or with 0 what no listed process holds. Where NVML gives no size for
 * the worker, that is the second figure too. Adds nothing after a reading that did not come. */
void memory_watch_sample(const struct memory_watch *watch, unsigned long worker,
                         leak_samples *samples);

/* Whether NVML would list any other user of the card, and showed none at the start. A container
 * is shown its own processes and no neighbour's. */
bool memory_watch_is_alone(const struct memory_watch *watch, const struct system_facts *system);
