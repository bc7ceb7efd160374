/* The steps of `envfix install`, `mirror` and `image`. The caller prints between them. */
#pragma once

#include "container/engine.h"
#include "install/install.h"
#include "setup/planning.h"
#include "setup/sync.h"
#include "verify/report.h"

/* The caller sets `install.home`, `install.force` and `install.sources`, and opens `planning`. */
struct setup {
    struct planning planning;
    struct install_job install;
    bool drops_packages; /* a rebuild leaves the project's behind, even for the same stack */

    struct install_result result;
    struct environment environment;
    struct sync_result synced;   /* for a project */
    bool was_checked_before;     /* on this very machine */
    const struct report *report; /* NULL when nothing was verified */
};

/* Plans, and makes every check that needs no download. `prefix` is NULL for the default. */
bool setup_plan(struct setup *setup, const char *spec, const char *prefix, struct error *err);

/* Installs the stack. Jupyter's kernel follows an environment that is rebuilt after a move. */
bool setup_install(struct setup *setup, struct error *err);

/* Adds the requirements, or brings the environment in line with its project. A failure of pip's or
 * the solver's is ERROR_CLIENT. */
bool setup_add_requirements(struct setup *setup, struct error *err);

/* Trains in the environment, and warms up the cards that need it. It does nothing if the
 * environment was checked before, no warm-up is due and `always` is false. */
bool setup_verify(struct setup *setup, bool always, struct error *err);

/* Describes the environment in `file`: its stack and what envfix added, and with `has_all` what the
 * user has installed too. The job needs no store. */
bool setup_lock(struct pool *pool, struct tool_job job, const char *home, bool has_all,
                struct lock_file *file, struct error *err);

/* Puts the archives for each SPEC in the mirror at `folder`, and lists them in `packages`. */
bool setup_mirror(struct planning *planning, struct strings specs, struct source_options wanted,
                  const char *folder, package_list *packages, struct error *err);

/* The first six are the values of the options. NULL means not given. */
struct image_job {
    const char *tag;
    const char *engine_name;
    const char *mirror;
    const char *portable;
    struct strings build_arguments;
    bool no_verify;
    const struct engine *engine;
    struct report *report; /* NULL when nothing was verified */
};

/* Builds the plan's image and verifies inside it. It sets `engine`, `report` and a NULL `tag`. */
bool setup_image(const struct planning *planning, struct image_job *job, struct error *err);
