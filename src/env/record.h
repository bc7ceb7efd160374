/* What `install` last put in a project's environment beside the stack. */
#pragma once

#include "format/settings.h"
#include "matrix/solution.h"

struct record {
    struct solution solution;
    bool is_solved;       /* by the solver; if pip had to do instead, the solution has no pins */
    struct strings added; /* the packages that envfix brought in, and so may remove */
    setting_list files;   /* the digest of each file of dependencies by its path; "" if absent */
    const char *proved;   /* the digest of the code whose imports last worked, or NULL */
};

/* False, leaving it empty, when the prefix has none that can be read. */
bool record_read(struct pool *pool, const char *prefix, struct record *record);

/* The name of a file of dependencies that has changed since, or NULL. */
const char *record_stale_file(struct pool *pool, const char *prefix);
