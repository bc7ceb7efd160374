/* Picks the build and the runtime for a request. It does no input or output. */
#pragma once

#include "matrix/verdict.h"

/* A build that the request names and the release lacks gives PyPI's. An unsupported plan names the
 * nearest release that would work. */
struct plan plan_decide(struct plan_input input);

/* The newest release that works here, of those up to the request's with its major version. If none
 * does, the request's. */
const struct release *plan_newest_usable(struct plan_input input);

/* Makes `plan` say that it takes the place of one that was refused, and why. The relay keeps
 * its engine's verdict. */
void plan_mark_fallback(struct pool *pool, struct plan *plan, const struct plan *refused);

/* Takes the exact versions from the lock, which is NULL for a plan that has none. */
void plan_attach_lock(struct pool *pool, struct plan *plan, const struct spec *spec,
                      const struct lock *lock);

/* The name in JSON output. */
const char *plan_verdict_id(enum verdict verdict);
/* Adds all of the plan but its packages and licences. */
void plan_put_verdict(cJSON *object, const struct plan *plan);
void plan_put(cJSON *object, const struct plan *plan);
