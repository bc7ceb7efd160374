/* Gives a command that names no SPEC the project that the current folder is in. */
#pragma once

#include "cli/command.h"

/* Adds the folder as the operand, if the command defaults to one and has none. */
bool current_project_supply(struct invocation *call, struct error *err);
