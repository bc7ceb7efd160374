/* The steps of `envfix repair`, in their order. The caller asks the user between them. */
#pragma once

#include "repair/repair.h"
#include "verify/report.h"

/* The caller sets the first three members, and zeroes the rest. */
struct repair_job {
    const char *home;
    struct matrix matrix;
    struct environment environment;

    const char *root; /* as repair_root gives it */
    size_t restored;  /* the paths that an undo has put back */
    struct machine machine;
    struct doctor_result before;
    struct repair_plan plan;
    bool changed;
    finding_list remaining; /* what the plan cannot mend; once it is applied, what is still wrong */
    struct report *report;  /* NULL when nothing was verified */
};

/* Keeps other envfix processes away, and finishes a change or an undo that was cut short. */
bool repair_job_open(struct pool *pool, struct repair_job *job, bool is_dry_run, struct error *err);
/* Examines the environment and makes the plan. Changes nothing. */
bool repair_job_plan(struct pool *pool, struct repair_job *job, struct error *err);
/* Carries out the plan, and examines the environment again. */
bool repair_job_apply(struct pool *pool, struct repair_job *job, const struct sources *sources,
                      struct error *err);
/* Trains in the environment, unless an error remains. */
bool repair_job_verify(struct pool *pool, struct repair_job *job, struct error *err);
