/* Brings an environment's packages in line with its project, and proves that the project's code can
 * be imported. It removes only what envfix added, and does nothing when nothing has changed. */
#pragma once

#include "cause/finding.h"
#include "install/pins.h"
#include "setup/planning.h"

struct sync_job {
    const struct planning *planning;
    const struct environment *environment; /* with the plan's stack; the caller holds its lock */
    const struct sources *sources;
    const char *home;
    bool was_rebuilt;
};

/* The planning's pool owns it. */
struct sync_result {
    change_list changes;
    struct solution solution;
    finding_list findings;
    const char *version_fault; /* as in a proof */
};

/* `result->changes` is set even after a failure. */
bool sync_project(const struct sync_job *job, struct sync_result *result, struct error *err);
