/* Puts a plan's requirements to the solver. */
#pragma once

#include "install/uv.h"
#include "setup/planning.h"

/* Gives uv the options of the user's -r files. */
void solving_set_up(const struct planning *planning, struct uv *uv);

/* Sets what the solution is for: its day and its requirements. Its pins stay as the versions to
 * keep, unless --as-of names another day. */
void solving_describe(const struct planning *planning, struct solution *solution);

/* Replaces the solution's pins. `unbuilt` are packages that must come as wheels. */
bool solving_run(const struct planning *planning, const struct uv *uv, struct strings unbuilt,
                 struct solution *solution, struct error *err);
