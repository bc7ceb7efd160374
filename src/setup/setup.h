/* The steps of `envfix install` and `envfix mirror`. The caller prints between them. */
#pragma once

#include "install/install.h"
#include "setup/planning.h"
#include "verify/report.h"

/* The caller sets `install.home`, `install.force` and `install.sources`, and opens `planning`. */
struct setup {
    struct planning planning;
    struct install_job install;

    struct install_result result;
    struct environment environment;
    finding_list failed_imports;
    bool was_checked_before;     /* on this very machine */
    const struct report *report; /* NULL when nothing was verified */
};

/* Plans, and makes every check that needs no download. `prefix` is NULL for the default. */
bool setup_plan(struct setup *setup, const char *spec, const char *prefix, struct error *err);

/* Installs the stack. Jupyter's kernel follows an environment that is rebuilt after a move. */
bool setup_install(struct setup *setup, struct error *err);

/* Has pip add the requirements and the project. A failure of pip's is ERROR_CLIENT. */
bool setup_add_requirements(struct setup *setup, struct error *err);

/* Trains in the environment, unless it was checked before and `always` is false. */
bool setup_verify(struct setup *setup, bool always, struct error *err);

/* Puts the archives for each SPEC in the mirror at `folder`, and lists them in `packages`. */
bool setup_mirror(struct planning *planning, struct strings specs, struct source_options wanted,
                  const char *folder, package_list *packages, struct error *err);
