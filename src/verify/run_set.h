/* The four runs of one level on one GPU:
 *
 *   first      in a new process
 *   again      in that process, after teardown
 *   restart    in a new process, once the first has gone and its memory has come back
 *   alongside  in a new process, while the one before sits idle like a forgotten notebook
 *
 * With no GPU, it does what can be done without: load the libraries, and train on the CPU. */
#pragma once

#include "verify/memory_watch.h"
#include "verify/report.h"

struct run_set_plan {
    const struct verify_target *target;
    const char *cudnn_version; /* or NULL */
    enum level level;
    const struct gpu *gpu;      /* or NULL */
    struct memory_watch *watch; /* just started */
    unsigned rounds;
    unsigned limit_s;
    bool needs_tensorflow;    /* so its absence is a failure */
    const char *skip_because; /* or NULL */
};

/* Adds every check to the report, skipped ones too, and the findings. */
bool run_set_execute(struct pool *pool, const struct run_set_plan *plan, struct report *report,
                     struct error *err);
