/* How one build with one runtime would fare on a machine, and why. */
#pragma once

#include "matrix/plan.h"

/* The user's own CUDA and cuDNN, if the request has them, take the place of the runtime's. */
struct plan verdict_for(struct pool *pool, const struct matrix *matrix,
                        const struct plan_request *request, const struct machine *machine,
                        const struct build *build, struct runtime runtime);
