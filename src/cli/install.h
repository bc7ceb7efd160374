/* The steps that `install` and `lock` share. */
#pragma once

#include "cli/command.h"
#include "setup/setup.h"

/* Plans for operand 0, says what will be done, and installs the stack. */
bool install_stack_for(const struct invocation *call, struct setup *setup, struct error *err);

/* As setup_add_requirements, with other tries for a project that fails the proof. It logs the
 * packages that have changed, and the requirements that are not met as written. */
bool install_packages_for(struct setup *setup, struct error *err);
