/* Deciding: a pure function of the matrix, a request and the machine's facts. */
#pragma once

#include "host/machine.h"
#include "matrix/lock.h"
#include "matrix/spec.h"

/* From best to worst. */
enum verdict { VERDICT_NATIVE, VERDICT_JIT, VERDICT_FALLBACK, VERDICT_NO_GPU, VERDICT_UNSUPPORTED };

struct plan_request {
    struct spec spec;
    const char *python;            /* or NULL */
    const char *build;             /* "pypi", a build's variant, or NULL for the best */
    const struct component *cuda;  /* the user's own, or NULL; the matrix knows its version */
    const struct component *cudnn; /* likewise */
};

/* Borrows from the matrix, the request and the machine. */
struct plan {
    const char *name; /* "tf1.15" */
    enum verdict verdict;
    const char *cause;
    const char *deciding_reason; /* one of `reasons`; NULL for a native plan */
    const struct build *build;
    struct runtime runtime; /* the one to install, but for what the user brings */
    struct stack stack;
    bool compiles_ptx;
    const struct lock_name *lock_name; /* NULL when it cannot be installed */
    const struct lock *lock;           /* once plan_attach_lock has been called */
    struct strings reasons;
    struct strings alternatives;
};

/* Picks the build and the runtime that suit the machine best. */
struct plan plan_decide(struct pool *pool, const struct matrix *matrix,
                        const struct plan_request *request, const struct machine *machine);
/* The lock knows the exact versions, and what is not pinned. */
void plan_attach_lock(struct pool *pool, struct plan *plan, const struct spec *spec,
                      const struct lock *lock);

const char *plan_verdict_id(enum verdict verdict);
/* All but the packages and licences. */
void plan_put_verdict(cJSON *object, const struct plan *plan);
void plan_put(cJSON *object, const struct plan *plan);
