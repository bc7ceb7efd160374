/* `import tensorflow`, tried in a child as the user's own Python would do it: with their variables,
 * their own site-packages and the current folder. It writes no bytecode. */
#pragma once

#include "env/environment.h"

struct loaded_file {
    const char *folder; /* on Python's path, as Python spells it */
    const char *file;
};

struct import_attempt {
    bool has_worked;
    bool has_timed_out;
    const char *errors;             /* all that it printed on standard error, and how it ended */
    const char *reason;             /* of a failure, in one line */
    LIST(struct loaded_file) files; /* after an exception: the likeliest culprit first */
};

/* `without` names folders to take off Python's path, each from a loaded_file. A Python that cannot
 * start is a failed attempt. Fails only when the work is cancelled. */
bool try_import(struct pool *pool, const struct environment *environment, struct strings without,
                unsigned limit_s, struct import_attempt *attempt, struct error *err);
