/* How one build with one runtime would do on a machine, and why. */
#pragma once

#include "matrix/compat.h"
#include "matrix/lock.h"
#include "matrix/spec.h"

/* From best to worst. */
enum verdict { VERDICT_NATIVE, VERDICT_JIT, VERDICT_FALLBACK, VERDICT_NO_GPU, VERDICT_UNSUPPORTED };

struct plan_request {
    struct spec spec;
    const char *python;           /* or NULL */
    const char *build;            /* a build's name, or NULL for the best */
    unsigned keras;               /* 2 or 3, or 0 for the one that suits the code */
    const char *written_for;      /* the minor version that the code was written for, or NULL */
    const char *project;          /* its folder, for the commands that the plan suggests; or NULL */
    const struct component *cuda; /* the user's own, or NULL; the matrix knows its version */
    const struct component *cudnn; /* likewise */
    const struct stack *earlier;   /* of the project's lock or environment, or NULL */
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
    struct driver_need driver;                /* unset where it does not use CUDA */
    const struct lock_name *lock_name;        /* NULL when it cannot be installed */
    const struct lock_name *engine_lock_name; /* for the relay, or NULL */
    const struct lock *lock;                  /* once plan_attach_lock has been called */
    struct strings reasons; /* these two are sentences in the user's language, or commands */
    struct strings alternatives;
};

/* What a plan is decided from. The pool owns the plan's strings. */
struct plan_input {
    struct pool *pool;
    const struct matrix *matrix;
    const struct plan_request *request;
    const struct machine *machine;
    bool skips_text; /* the caller reads only the verdict, so the sentences are not looked up */
};

/* The user's own CUDA and cuDNN, if the request has them, take the place of the runtime's. */
struct plan verdict_for(struct plan_input input, const struct build *build, struct runtime runtime);

/* Adds one of the catalogue's fixes, and its command, to the plan's alternatives. */
void verdict_suggest(struct plan *plan, const char *fix, struct facts facts);
