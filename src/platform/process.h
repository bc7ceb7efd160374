/* Other programs, started from argument arrays and never through a shell. */
#pragma once

#include "base/error.h"

struct command_line {
    struct strings arguments;
    /* Changes to our environment: "NAME=VALUE" sets, "NAME" unsets. The last for a name wins. */
    struct strings variables;
};

enum process_state { PROCESS_RUNNING, PROCESS_EXITED, PROCESS_CRASHED };

struct process {
    unsigned long id;
    enum process_state state;
    int code;           /* the exit status, or the signal of a crash */
    struct text output; /* beyond 4 MiB, each stream loses its start */
    struct text errors;
    struct process_handles *handles;
};

/* Starts a child, whose only input is process_send. It ends, with its own children, when the pool
 * is released, and never outlives the thread that started it. */
struct process *process_start(struct pool *pool, struct command_line command, struct error *err);

/* Collects output until some arrives, the child ends, or the time is up. */
void process_poll(struct process *process, unsigned milliseconds);

/* Writes a few bytes to the child's standard input. They are lost if the child has ended. */
void process_send(struct process *process, const char *text);
void process_end_input(struct process *process);

/* Ends the child and its own children now. Its output stays readable. */
void process_stop(struct process *process);

/* "exit status 3" or "Segmentation fault". */
char *process_describe_end(struct pool *pool, const struct process *process);

/* Hands this process over to the command, so its status and signals are ours. As with env(1), sh
 * reads a script that has no #! line. Returns on failure. */
bool process_become(struct command_line command, struct error *err);

/* Windows cannot fork, so process_watch starts envfix with this one hidden argument to pass on the
 * output of what the command has left running. It must then copy its input to its output. */
#define PROCESS_RELAY_ARGUMENT "--relay"

typedef void process_listener(void *context, const char *bytes, size_t length);

/* Runs the command as process_become would, but stays to give a copy of its output to `listen`. A
 * standard output that is a terminal is left to the command, uncopied. Sets only the state and code
 * of `ended`. Signals belong to the command from here on, so end soon, with process_end_like. */
bool process_watch(struct command_line command, process_listener *listen, void *context,
                   struct process *ended, struct error *err);
/* Whether Ctrl-C or a request to terminate ended the command. */
bool process_was_interrupted(const struct process *ended);
/* Ends this process with the command's status, or by its signal. */
_Noreturn void process_end_like(const struct process *ended);

/* The program that `name` means in `search_path`, or NULL. */
char *process_find(struct pool *pool, const char *name, const char *search_path);

char *process_own_program(struct pool *pool);
unsigned long process_own_id(void);

/* Somebody else's process, as far as this user may look at it. */
struct process_facts {
    bool exists;
    const char *user;    /* or NULL */
    const char *command; /* or NULL */
    uint64_t age_s;
    bool has_gpu_driver; /* it is known to have NVIDIA's driver loaded */
};

struct process_facts process_inspect(struct pool *pool, unsigned long id);

/* What a user would type to end that process. */
char *process_kill_command(struct pool *pool, unsigned long id);

/* Windows cannot remove a program or DLL that is loaded. Fails, naming the process, when one of the
 * `paths`, or a file below one, is. */
bool process_check_none_holds(struct strings paths, struct error *err);
