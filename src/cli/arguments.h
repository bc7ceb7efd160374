/* Parses the command line, by the tables of commands and options. */
#pragma once

#include "cli/command.h"

/* Fills in the command, options and operands. The command stays NULL when there is none.
 * It reads on past a mistake, so that --json and --color apply to the error too. */
bool arguments_parse(struct strings arguments, struct invocation *call, struct error *err);
