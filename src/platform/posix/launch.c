#include "platform/posix/launch.h"

#include "base/human.h"
#include "base/path.h"
#include "platform/fs.h"
#include "platform/process_common.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* As much of a file as the kernel looks at. */
enum { MAX_FIRST_LINE_BYTES = 256 };

static bool same_name(const char *a, const char *b)
{
    size_t length = strcspn(a, "=");
    return strcspn(b, "=") == length && memcmp(a, b, length) == 0;
}

static struct strings changed_environment(struct pool *pool, struct strings changes)
{
    struct strings variables = {0};
    for (char **variable = environ; *variable; variable++)
        LIST_ADD(pool, &variables, *variable);
    return process_apply_changes(pool, variables, changes, same_name);
}

static bool no_such_command(const char *name, struct error *err)
{
    SCOPED_POOL(scratch);
    error_set(err, ERROR_NO_COMMAND, "cannot run %s: no such command", name);
    if (!strchr(name, '/') && fs_is_file(name))
        return error_hint(err, "For the file of that name in this folder, write %s",
                          human_quote(scratch, path_join(scratch, ".", name)));
    return error_hint(err, "Check its name, and that it is installed.");
}

bool launch_prepare(struct pool *pool, struct command_line command, struct launch *launch,
                    struct error *err)
{
    static char *const none[] = {NULL};
    struct strings variables = changed_environment(pool, command.variables);
    const char *search_path = "/usr/bin:/bin";
    EACH (variable, variables)
        if (text_after(*variable, "PATH="))
            search_path = text_after(*variable, "PATH=");

    const char *name = command.arguments.items[0];
    launch->program = strchr(name, '/') ? name : process_find(pool, name, search_path);
    launch->arguments = (char *const *)command.arguments.items;
    launch->variables = variables.count ? (char *const *)variables.items : none;
    return launch->program || no_such_command(name, err);
}

struct first_line {
    bool is_binary;
    struct strings interpreter; /* the words after #!, with a carriage return left in the last */
};

static struct first_line read_first_line(struct pool *pool, const char *program)
{
    char bytes[MAX_FIRST_LINE_BYTES + 1] = "";
    FILE *file = fs_is_file(program) ? fs_open(program, FS_READ, IGNORED_ERROR) : NULL;
    size_t length = file ? fread(bytes, 1, MAX_FIRST_LINE_BYTES, file) : 0;
    if (file)
        fclose(file);
    size_t end = strcspn(bytes, "\n");
    struct first_line line = {.is_binary = end < length && bytes[end] == '\0'};
    if (text_after(bytes, "#!"))
        line.interpreter = text_split(pool, text_slice(pool, bytes + 2, end - 2), " \t");
    return line;
}

/* Whether a carriage return has become part of the interpreter's name, or of the one for env. */
static bool is_broken_by_crlf(struct first_line line)
{
    const char **words = line.interpreter.items;
    bool is_for_env =
        line.interpreter.count == 2 && text_equal(path_name(words[0]), "env") && *words[1] != '-';
    return line.interpreter.count && text_ends_with(words[is_for_env], "\r");
}

bool launch_fail(const char *program, int reason, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *quoted = human_quote(scratch, program);
    struct first_line line = read_first_line(scratch, program);
    if (reason != ENOENT) {
        error_set(err, ERROR_NOT_EXECUTABLE, "cannot run %s: %s", program, strerror(reason));
        return reason == EACCES && fs_is_file(program) && !fs_inspect_target(program).executable
                   ? error_hint(err, "If it is a program or a script: chmod +x %s", quoted)
                   : error_hint(err, "Check that it is a program for this machine, or a script.");
    }
    if (!fs_is_file(program))
        return no_such_command(program, err);
    if (is_broken_by_crlf(line)) {
        error_set(err, ERROR_NO_COMMAND, "cannot run %s: its #! line has a Windows ending (CRLF)",
                  program);
        return error_hint(err, "Give it Unix line endings: sed -i 's/\\r$//' %s", quoted);
    }
    if (line.interpreter.count) {
        const char *interpreter = line.interpreter.items[0];
        error_set(err, ERROR_NO_COMMAND, "cannot run %s: its interpreter %s %s", program,
                  interpreter, fs_is_file(interpreter) ? "cannot start" : "does not exist");
        return error_hint(err, "Correct its #! line, or put an interpreter before its name.");
    }
    error_set(err, ERROR_NO_COMMAND, "cannot run %s: the dynamic loader that it names is missing",
              program);
    return error_hint(err, "It was built for another system. Get a build for this one.");
}

bool process_become(struct command_line command, struct error *err)
{
    SCOPED_POOL(scratch);
    struct launch launch;
    if (!launch_prepare(scratch, command, &launch, err))
        return false;
    /* env would start, and then fail on a name whose fault cannot be seen. */
    struct first_line line = read_first_line(scratch, launch.program);
    if (is_broken_by_crlf(line))
        return launch_fail(launch.program, ENOENT, err);
    fflush(NULL);
    execve(launch.program, launch.arguments, launch.variables);
    int reason = errno;
    /* As execvp does, for a script with no #! line. */
    if (reason == ENOEXEC && !line.is_binary) {
        struct strings arguments = {0};
        STRINGS_ADD(scratch, &arguments, "/bin/sh", launch.program);
        strings_add_all(scratch, &arguments, strings_from(command.arguments, 1));
        execve(arguments.items[0], (char *const *)arguments.items, launch.variables);
    }
    return launch_fail(launch.program, reason, err);
}
