/* From what doctor found to the changes that repair will make. Deciding fetches nothing. */
#pragma once

#include "doctor/doctor.h"

struct replacement {
    struct dependency wanted;           /* with what every other package asks of it */
    const struct distribution *present; /* or NULL */
    const struct package *locked;       /* that will do, or NULL to have pip pick one */
};

struct repair_plan {
    const struct doctor_result *doctor_result;
    const char *root;        /* everything that changes is below it */
    const char *site;        /* TensorFlow's */
    const struct lock *lock; /* of this TensorFlow and Python, or NULL */
    LIST(struct replacement) replacements;
    struct strings changes; /* in words, for the user; empty when there is nothing to do */
    finding_list refusals;
};

/* The folder that a repair of this environment changes, and keeps its journal in. */
const char *repair_root(struct pool *pool, const struct environment *environment);

/* Fails for an environment that cannot be changed at all. */
bool repair_plan_decide(struct pool *pool, const struct doctor_result *doctor_result,
                        struct repair_plan *plan, struct error *err);

/* Adds the locked package, if one meets the dependency. */
struct replacement repair_plan_replacement(const struct repair_plan *plan,
                                           struct dependency wanted);
