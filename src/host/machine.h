/* The facts that a plan depends on. As JSON they are a machine file. */
#pragma once

#include "cause/finding.h"
#include "platform/system.h"

/* How many processes may compute on a card at once: any number, one, or none. */
enum compute_mode { COMPUTE_DEFAULT, COMPUTE_EXCLUSIVE, COMPUTE_PROHIBITED };

struct gpu {
    const char *name;
    const char *uuid;       /* or NULL */
    const char *capability; /* or NULL, only for a card that is not visible */
    uint64_t memory_mib;
    bool visible; /* to CUDA */
    enum compute_mode compute_mode;
    /* Only for a visible card of this machine: */
    const char *selector;    /* the value of CUDA_VISIBLE_DEVICES that shows it alone */
    const char *parent_uuid; /* of the card that a MIG slice is part of, or NULL */
};

struct machine {
    struct system_facts system;
    const char *driver;      /* or NULL */
    const char *driver_cuda; /* the newest CUDA that the driver supports, or NULL */
    LIST(struct gpu) gpus;
    finding_list findings;
};

size_t machine_visible_gpus(const struct machine *machine);

/* The error that keeps CUDA from using any card, or NULL. Cards are then not visible, though
 * nothing hides them. */
const struct finding *machine_driver_error(const struct machine *machine);

/* Finds a card by its index in `envfix detect`, or by the start of its UUID. Leaves `chosen` as it
 * is when `word` is NULL or the machine has no card. */
bool machine_find_gpu(struct pool *pool, const struct machine *machine, const char *word,
                      const struct gpu **chosen, struct error *err);

/* Adds all but the findings, so the result does not depend on the language. */
void machine_put(cJSON *object, const struct machine *machine);
/* Reads what `envfix detect --json` printed. The pool owns the result. */
bool machine_load(struct pool *pool, const char *path, struct machine *machine, struct error *err);
