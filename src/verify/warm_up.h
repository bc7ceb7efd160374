/* Has the driver compile the kernels of ordinary training, so that the user's first run need not.
 *
 * A finished warm-up leaves a record in HOME/warm-ups. Like the driver's cache, it serves every
 * environment with the same libraries, and every card of the same capability. Under the relay it
 * runs in the engine's own Python, which has the same kernels. */
#pragma once

#include "verify/ptx_cache.h"
#include "verify/report.h"

struct warm_up_job {
    const struct verify_target *target; /* one of envfix's own environments */
    const struct machine *machine;
    const struct gpu *gpu;
    struct ptx_cache cache;
    const char *home;
    unsigned limit_s; /* for each step */
};

/* Whether the driver can keep kernels, and there is no record or the cache has shrunk since. */
bool warm_up_is_due(const struct warm_up_job *job);

/* Adds the outcome to the report, with a finding if a kernel failed. That is no failure here. */
bool warm_up_run(struct pool *pool, const struct warm_up_job *job, struct report *report,
                 struct error *err);
