/* What the commands that take a SPEC share: making the plan, and showing it. */
#pragma once

#include "cli/command.h"

/* Plans for the first operand, with the project's dependencies. */
bool plan_for_command(const struct invocation *call, bool is_for_image, struct planning *planning,
                      struct error *err);

/* Prints what was read in the project, if SPEC is one. */
void plan_output_print_project(const struct planning *planning);

/* Logs the plan that is about to be carried out. Fails for one that cannot be. */
bool plan_output_accept(const struct planning *planning, struct error *err);

/* Adds the plan to the object, with "requirements", "project" and "findings". */
void plan_output_put(cJSON *object, const struct planning *planning);
