/* Why a check failed, from its status code, its log and the state of the card. */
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

/* The finding's evidence is the line that decides the cause. Fails only when logs.json is bad. */
bool failure_identify(struct pool *pool, const struct failure *failure, struct finding *finding,
                      struct error *err);
