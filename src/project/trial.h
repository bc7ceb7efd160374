/* Has the environment's Python try a project's imports, through proof.py. It sees no GPU, gets no
 * input and writes no bytecode in the project. A crash or a hang costs one target. */
#pragma once

#include "env/environment.h"
#include "project/project.h"

enum target_kind {
    TARGET_PACKAGE, /* a top module, which must be found from any folder */
    TARGET_MAIN,    /* a file */
    TARGET_SIDE,    /* a file */
    TARGET_IMPORT,  /* another package's module, which may be imported only inside a function */
};

#define TRIAL_TIMEOUT "it did not end in the time allowed"

/* An import that fails. The members other than `message` may be NULL. */
struct fault {
    const char *place;
    const char *statement;
    const char *message;
    const char *missing; /* the module that was not found */
    const char *builder; /* the setup.py that would compile it */
    bool is_own;         /* it would be one of the project's */
};

struct target {
    enum target_kind kind;
    const char *subject;
    const char *place;         /* for an import */
    LIST(struct fault) faults; /* in the order in which Python would meet them */
    const char *bad_use; /* for a main script: a place and the error that it would give; or NULL */
};

struct trial {
    LIST(struct target) targets; /* the caller adds them, and trial_run sets their faults */
    struct strings folders;      /* of the project, which had to be added to the path */
    bool needs_driver;           /* it stopped early, since TensorFlow cannot be imported here */
};

bool trial_run(struct pool *pool, const struct environment *environment,
               const struct project *project, struct trial *trial, struct error *err);
