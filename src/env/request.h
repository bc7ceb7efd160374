/* What an environment was asked to hold beside its stack, so that a rebuild can ask for the same.
 */
#pragma once

#include "base/error.h"

struct request {
    const char *project;         /* its absolute folder, or NULL */
    struct strings requirements; /* the absolute paths that -r named */
    struct strings options;      /* the words that steered the plan, such as --gpu 8.9 */
};

/* Empty when none is recorded. The first release recorded none, but if it installed a project as a
 * package, pip's link to that folder gives the project. */
struct request request_read(struct pool *pool, const char *prefix);

/* Adds to what is recorded. A project that is recorded stays unless `replaces`. */
bool request_add(const char *prefix, const struct request *request, bool replaces,
                 struct error *err);

/* Whether `project` is another checkout of the environment's own: another folder of that name. */
bool request_is_for_namesake(const char *prefix, const char *project);
