/* Installs a lock as an environment, and chooses and checks its prefix. */
#pragma once

#include "env/environment.h"
#include "fetch/sources.h"
#include "install/user_files.h"

struct install_job {
    const char *home;
    const char *prefix; /* absolute */
    const struct lock *lock;
    const struct sources *sources;
    struct request request;
    struct strings dropped; /* packages that a rebuild leaves behind, to be installed anew */
    bool force;             /* rebuild an environment of ours that is there */
};

/* HOME/envs/NAME for a name that envfix derived, not the user. Characters that a prefix cannot have
 * are replaced. For a project, it passes over the environments of other checkouts, to NAME-2 and so
 * on. `project` may be NULL. */
char *install_default_prefix(struct pool *pool, const char *home, const char *name,
                             const char *project);

/* Fails for a path that the packages' own scripts could not cope with. */
bool install_check_prefix(const char *prefix, struct error *err);

struct install_result {
    bool was_built;
    bool changed;            /* it was built, or had a binary restored */
    const struct lock *lock; /* the job's, with the hashes that were learned */
    struct kept kept;        /* the caller sets its pool, which owns that lock too */
};

/* Builds the environment. When the same stack is there already, it only restores the binaries that
 * have changed. */
bool install_stack(const struct install_job *job, struct install_result *result, struct error *err);
