/* Which versions of a package suit a stack, and which suit a day. */
#pragma once

#include "cause/advice.h"
#include "project/dependencies.h"

struct limiter {
    struct pool *pool;
    const struct knowledge *knowledge;
    struct dependency_target target;
    struct dependencies *result; /* takes the reasons, and the wider limit on Keras */
};

/* Narrows or relaxes the need to versions that go with the stack and have wheels. */
void limits_fit_stack(const struct limiter *limiter, struct need *need);
/* Whether the stack leaves any version that the need allows, with a wheel. */
bool limits_can_meet(const struct limiter *limiter, const struct need *need);

/* The specifiers for a need that has been fitted to the stack. */
struct dated_specifiers {
    const char *for_pip;    /* which takes the newest version that they allow */
    const char *for_solver; /* which also knows the date */
};

struct dated_specifiers limits_for_date(const struct limiter *limiter, const struct need *need);

/* An exact version stays as it is, and so does a range that the limit would leave empty. */
void limits_narrow(struct pool *pool, struct need *need, const char *limit);
void limits_add_reason(struct pool *pool, struct strings *reasons, const char *sentence,
                       const struct need *need, struct facts facts);

/* These give the first whose name matches a pattern, or NULL. */
struct need *limits_find_need(need_list needs, struct strings patterns);
/* Whether an address or a path ends in that name, as git+https://a.invalid/NAME@v1 does. */
bool limits_is_location_of(const char *location, const char *name);
const struct requirement *limits_find_line(requirement_list lines, struct strings patterns);
const struct package *limits_find_locked(const struct lock *lock, struct strings patterns);
