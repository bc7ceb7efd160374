/* The findings of verify. The pool owns their text. */
#pragma once

#include "host/usage.h"
#include "verify/worker.h"

/* With less than this free, cuDNN and cuBLAS fail to start and blame an internal error. */
enum { STARVED_MIB = 512 };

struct failure {
    const struct machine *machine;
    const struct verify_target *target;
    const struct gpu *gpu; /* NULL on the CPU */
    const struct worker *worker;
    struct gpu_usage usage; /* at the time */
};

/* Names the cause from the status code, the log and the state of the card, and the process or file
 * that is to blame. Fails only when logs.json is bad. */
bool diagnosis_of_failure(struct pool *pool, const struct failure *failure, struct finding *finding,
                          struct error *err);

/* Names a process that holds much of the card: a warning, or for the desktop a note. */
struct finding diagnosis_of_holder(struct pool *pool, const struct gpu_usage *usage,
                                   const struct holder *holder);
