/* The steps that `install` and `lock` share. */
#pragma once

#include "cli/command.h"
#include "setup/setup.h"

/* Plans for operand 0, says what will be done, and installs the stack. */
bool install_stack_for(const struct invocation *call, struct setup *setup, struct error *err);

/* Logs the packages that have changed, and the requirements that are not met as written. */
void install_log_packages(const struct setup *setup);
