/* Runs one of the user's programs, such as pip, to its end. */
#pragma once

#include "platform/process.h"

/* Returns the ended process, whatever its status. NULL if it cannot start, or on Ctrl-C. */
struct process *program_run(struct pool *pool, struct command_line command, struct error *err);

/* As program_run, but logs each line as it comes, and keeps only the end of the output. */
struct process *program_run_logged(struct pool *pool, struct command_line command,
                                   struct error *err);

/* Whether it exited with 0. If not, the error quotes its last lines, without credentials. */
bool program_check_status(struct process *process, const char *name, struct error *err);
