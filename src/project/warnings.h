/* A project's hazards, as findings. */
#pragma once

#include "cause/finding.h"
#include "matrix/stack.h"
#include "project/project.h"

/* `cuda` is the version that the environment has, or NULL. The project's pool owns the text. */
finding_list warnings_for(const struct project *project, const char *cuda);

/* The same for a relayed environment, which adds what the relay cannot run. */
finding_list warnings_for_relay(const struct project *project);

/* For a machine with no usable GPU: a warning if the code cannot run without one, else nothing. */
finding_list warnings_without_gpu(const struct project *project);

/* One finding for the obstacles that are sure to run, and one for the rest. The first is an error
 * if `refuses`. */
finding_list warnings_for_obstacles(struct pool *pool, claim_list obstacles,
                                    const struct stack *stack, bool refuses);
