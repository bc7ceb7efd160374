#include "doctor/try_import.h"

#include "base/embedded.h"
#include "platform/system.h"
#include "util/log.h"
#include "util/workqueue.h"

#include <string.h>

enum { POLL_MS = 50, SILENT_MS = 3000, MAX_REASON_BYTES = 300 };

static struct command_line import_command(struct pool *pool, const struct environment *environment,
                                          struct strings without)
{
    struct command_line command = environment_command(pool, environment);
    const char *home = system_variable("PYTHONHOME");
    /* `envfix run` unsets PYTHONHOME, but the user's own start of Python does not. */
    STRINGS_ADD(pool, &command.variables, "PYTHONDONTWRITEBYTECODE=1", "PYTHONINSPECT",
                home ? text_format(pool, "PYTHONHOME=%s", home) : NULL);
    STRINGS_ADD(pool, &command.arguments, environment->python, "-c",
                embedded_find("src/doctor/try_import.py"));
    strings_add_all(pool, &command.arguments, without);
    return command;
}

/* An exception's line is the first after the last traceback's frames, which are indented. */
static const char *exception_in(struct pool *pool, const char *errors)
{
    struct strings lines = text_split(pool, errors, "\r\n");
    const char *exception = NULL;
    bool is_in_frames = false;
    EACH (line, lines) {
        if (text_after(*line, "Fatal Python error"))
            return *line;
        /* TensorFlow wraps a library's failure, and quotes the traceback that tells the cause. */
        if (is_in_frames && **line != ' ')
            exception = *line;
        is_in_frames = text_after(*line, "  File \"") || (is_in_frames && **line == ' ');
    }
    return exception;
}

static void read_output(struct pool *pool, struct process *python, struct import_attempt *attempt)
{
    /* TensorFlow's own output may hold anything, a NUL too. */
    for (size_t i = 0; i < python->output.length; i++)
        if (!python->output.data[i])
            python->output.data[i] = ' ';
    struct strings lines = text_split(pool, text_string(&python->output), "\r\n");
    EACH (line, lines) {
        const char *rest = text_after(*line, "envfix\t");
        struct strings fields = text_split(pool, rest ? rest : "", "\t");
        attempt->has_worked |= text_equal(rest, "imported");
        if (fields.count == 2)
            LIST_ADD(pool, &attempt->files, {fields.items[0], fields.items[1]});
    }
}

bool try_import(struct pool *pool, const struct environment *environment, struct strings without,
                unsigned limit_s, struct import_attempt *attempt, struct error *err)
{
    struct process *python = process_start(pool, import_command(pool, environment, without), err);
    *attempt = (struct import_attempt){.errors = ""};
    if (!python) {
        attempt->reason = text_copy(pool, err->message);
        return true;
    }
    process_end_input(python);
    uint64_t started_ms = system_milliseconds();
    for (bool has_spoken = false; python->state == PROCESS_RUNNING && !attempt->has_timed_out;) {
        if (!cancel_check(err))
            return false;
        process_poll(python, POLL_MS);
        uint64_t waited_ms = system_milliseconds() - started_ms;
        attempt->has_timed_out = python->state == PROCESS_RUNNING && waited_ms >= limit_s * 1000ULL;
        if (waited_ms >= SILENT_MS && !has_spoken)
            log_info("Importing TensorFlow, to see that it works.");
        has_spoken |= waited_ms >= SILENT_MS;
    }
    process_stop(python);
    read_output(pool, python, attempt);

    /* A crash on the way out fails the user's command too. */
    attempt->has_worked &= python->state == PROCESS_EXITED && python->code == 0;
    const char *end =
        attempt->has_timed_out
            ? text_format(pool, "Python did not finish within %u s", limit_s)
            : text_format(pool, "Python ended (%s)", process_describe_end(pool, python));
    attempt->errors = text_format(pool, "%s\n%s\n", text_string(&python->errors), end);
    const char *exception =
        python->state == PROCESS_RUNNING ? NULL : exception_in(pool, attempt->errors);
    attempt->reason = text_format(pool, "%.*s", MAX_REASON_BYTES, exception ? exception : end);
    if (!attempt->has_worked) {
        struct strings lines = text_split(pool, attempt->errors, "\r\n");
        EACH (line, lines)
            log_detail("%s", *line);
    }
    return true;
}
