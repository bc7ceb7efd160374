/* Judges how much of envfix.lock, or of an environment's record, a plan can use as it is. */
#pragma once

#include "setup/planning.h"

/* The programs that the project needs, and those of the solution's that a package is built with. */
struct strings locked_programs(const struct planning *planning, const struct solution *solution);

/* What the solution lacks for the plan's requirements, in a few words. NULL when it is up to date.
 */
const char *locked_shortfall(const struct planning *planning, const struct solution *solution);

/* Sets the plan's `locked_solution`, and adds to its reasons what moves away from envfix.lock. With
 * --locked, that is a failure. */
bool locked_judge(struct planning *planning, struct error *err);

/* The text of each requirement that gives an address or a path, by its line in a solution. */
setting_list locked_addresses(const struct planning *planning);

/* A project that is nothing but a lock's TensorFlow and requirements. NULL on failure. */
struct project *locked_as_project(struct pool *pool, const struct matrix *matrix,
                                  const struct lock_file *file, struct error *err);
