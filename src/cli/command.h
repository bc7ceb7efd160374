/* Lists the commands in one table, and declares the parser, help and completion that read it. */
#pragma once

#include "cli/options.h"

/* How a command that has printed its result went. */
enum outcome { OUTCOME_DONE, OUTCOME_FAILED, OUTCOME_UNVERIFIED };

struct invocation {
    struct pool *pool; /* lives until the program ends */
    const struct command *command;
    struct options options;
    struct strings operands; /* the first is NULL in `run -- COMMAND` */
    enum outcome outcome;
};

/* Returns false when it has no result to print. */
typedef bool command_function(struct invocation *call, struct error *err);

struct command {
    const char *name;
    command_function *function;
    const char *operands;     /* as help shows them: "", "ONE", "[OPTIONAL]" or "MANY..." */
    unsigned groups;          /* of options, beyond GROUP_COMMON */
    bool runs_user_command;   /* so options end after ENV, and its own failures are 125 to 127 */
    bool defaults_to_project; /* with no operand, it gets the folder of the current project */
    const char *summary;
    const char *examples; /* one a line, without "envfix " */
};

/* A NULL name ends the table. */
extern const struct command command_table[];
/* NULL when there is none of that name. */
const struct command *command_find(const char *name);
size_t command_min_operands(const struct command *command);
size_t command_max_operands(const struct command *command);
/* The first operand, or NULL. */
const char *command_operand(const struct invocation *call);

command_function command_clean, command_completion, command_manual, command_detect,
    command_dockerfile, command_doctor, command_explain, command_image, command_install,
    command_kernel, command_list, command_lock, command_matrix, command_mirror, command_notices,
    command_plan, command_ps, command_remove, command_repair, command_report, command_run,
    command_shell, command_verify;

/* Fills in the command, options and operands. The command stays NULL when there is none.
 * It reads on past a mistake, so that --json and --color apply to the error too. */
bool arguments_parse(struct strings arguments, struct invocation *call, struct error *err);

/* Prints --help for one command, or for the program when `command` is NULL. */
void help_print(const struct command *command);

/* The shells' completion scripts run: envfix --complete=START EARLIER-WORD... */
#define COMPLETE_ARGUMENT "--complete="

/* Prints a line for each candidate, with a tab before its description. Where it prints none, the
 * shell offers files. */
void complete_word(struct strings arguments);
