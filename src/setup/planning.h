/* Turns a SPEC and the user's options into a plan, with its lock and the project's dependencies. */
#pragma once

#include "container/recipe.h"
#include "env/record.h"
#include "project/choice.h"
#include "project/dependencies.h"
#include "setup/lock_file.h"

/* The values of the options of the same names. NULL means not given. */
struct plan_options {
    const char *tensorflow;
    const char *python;
    const char *build;
    const char *keras;
    const char *written_for;
    const char *as_of;
    const char *cuda;
    const char *cudnn;
    struct strings requirements;
    const char *platform;
    const char *machine;
    const char *driver;
    struct strings gpus;
    bool allow_unsupported;
    bool locked;
    bool is_retry; /* envfix itself has set `tensorflow` and `as_of` */
};

/* Start from planning_open. The pool owns all of it. */
struct planning {
    struct pool *pool;
    const struct plan_options *options;
    /* The caller may set these three, before deciding. */
    bool is_for_image;
    bool starts_afresh; /* the environment's stack and date do not count */
    const char *prefix; /* of the environment; a project's own is found if it is NULL */

    struct matrix matrix;
    struct machine machine;
    bool is_this_machine; /* rather than one that the options describe */
    struct plan_request request;
    const char *own_cuda; /* what --cuda and --cudnn named, now or for the environment */
    const char *own_cudnn;
    requirement_list user_requirements; /* those of -r */
    requirement_list requirements;      /* those, then the project's */
    struct plan plan;

    const struct project *project; /* NULL when SPEC is a version; then the rest is empty */
    struct choice choice;
    struct dependencies dependencies;
    finding_list warnings;

    const struct lock_file *lock_file;      /* or NULL */
    bool is_lock_alone;                     /* SPEC is a lock with no project beside it */
    bool has_locked_stack;                  /* the plan has the file's very archives */
    const struct solution *locked_solution; /* the file's, if it serves as it is; or NULL */
    bool is_release_given;                  /* by --tf, now or earlier */
    bool owns_prefix;                       /* an environment of this project's is there */
    bool is_guest;        /* another project's is, whose packages and record must stay */
    struct record record; /* that of the environment in `prefix` */
};

/* Loads the matrix. `matrices` is the folder that --matrices names, or NULL. */
bool planning_open(struct pool *pool, const char *matrices, const struct plan_options *options,
                   struct planning *planning, struct error *err);

/* Reads the user's files, looks at the machine, and makes the plan and its lock. An unsupported
 * plan is no failure. */
bool planning_decide(struct planning *planning, const char *spec, struct error *err);

/* Resolves the project's dependencies against the lock, if SPEC is a project. */
bool planning_add_project(struct planning *planning, struct error *err);

/* The steps of planning_decide, for callers that do something between them. */
bool planning_read_spec(struct planning *planning, const char *spec, struct error *err);
bool planning_decide_rest(struct planning *planning, struct error *err);

/* And the steps of that, for callers that make several plans. */
bool planning_describe_machine(struct planning *planning, struct error *err);
bool planning_choose(struct planning *planning, struct error *err);
bool planning_load_lock(struct planning *planning, struct error *err);

/* Fails for a value of that option that is not a version. NULL passes. */
bool planning_check_version(const char *option, const char *value, const char *example,
                            struct error *err);
struct plan_input planning_input(const struct planning *planning);

/* Those of -r, then the project's without the limits that stand for its date. None is TensorFlow.
 */
requirement_list planning_solver_requirements(const struct planning *planning);

/* The project's name, or else one like "tf1.15". */
const char *planning_name(const struct planning *planning);

/* The Dockerfile or Apptainer definition for the plan, with its requirements. NULL on failure. */
char *planning_recipe(const struct planning *planning, enum recipe_format format,
                      struct error *err);

/* Turns a plan that is unsupported or has no lock into an error, with its alternatives. */
bool planning_refuse(const struct planning *planning, struct error *err);
