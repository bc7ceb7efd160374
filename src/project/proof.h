/* After an installation: whether the project's code can be imported. */
#pragma once

#include "cause/finding.h"
#include "env/environment.h"
#include "project/dependencies.h"

struct proof {
    finding_list findings; /* an error is something that stops the project */
    /* What the caller can mend, before it asks again: */
    struct strings lacking;    /* requirements to add */
    bool lacks_desktop;        /* OpenCV needs the build that opens no windows */
    const char *version_fault; /* the finding's evidence, if other versions may end it; or NULL */
    const char *script;        /* roles_training_script's, or NULL */
};

/* It mends what is routine: it puts folders of the project on the environment's path, and compiles
 * extensions in place. It gives at most one finding. */
bool proof_make(struct pool *pool, const struct environment *environment,
                const struct project *project, const struct dependencies *dependencies,
                struct proof *proof, struct error *err);
