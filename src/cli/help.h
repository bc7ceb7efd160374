/* Prints --help. help.c also makes the manual page, from the same tables. */
#pragma once

#include "cli/command.h"

/* For one command, or for the program when `command` is NULL. */
void help_print(const struct command *command);
