/* Carries the packages and settings that the user added into an environment's rebuilt prefix. */
#pragma once

#include "env/environment.h"
#include "install/user_files.h"

/* `built` is complete, and about to replace `old`, which is only read. A package that cannot work
 * with the new stack is set aside in `built`, and listed in `kept`. pip's packages in `dropped`, by
 * their normal names, are left behind. */
bool carry_over(const struct environment *old, const char *built, const struct stack *stack,
                struct strings dropped, struct kept *kept, struct error *err);
