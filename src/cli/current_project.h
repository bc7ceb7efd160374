/* Gives a command that names no SPEC the project that the current folder is in. */
#pragma once

#include "cli/command.h"

/* Adds the folder as the operand, if the command defaults to one and has none. It also stands for
 * an ENV that is left out, if the active environment is only where pip installed envfix. */
bool current_project_supply(struct invocation *call, struct error *err);
