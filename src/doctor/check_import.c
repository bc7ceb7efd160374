#include "base/embedded.h"
#include "doctor/checks.h"
#include "explain/explain.h"
#include "platform/fs.h"
#include "util/log.h"
#include "util/workqueue.h"

#include <string.h>

struct loaded_file {
    const char *folder; /* on Python's path, as Python spells it */
    const char *file;
};

struct import_attempt {
    bool has_worked;
    bool has_timed_out;
    const char *errors;             /* all that it printed on standard error, and how it ended */
    const char *reason;             /* of a failure, in one line */
    LIST(struct loaded_file) files; /* after an exception: the likeliest culprit first */
};

enum { POLL_MS = 50, SILENT_MS = 3000, MAX_REASON_BYTES = 300 };

static struct command_line import_command(struct pool *pool, const struct environment *environment,
                                          struct strings without)
{
    struct command_line command = environment_command(pool, environment);
    const char *home = system_variable("PYTHONHOME");
    /* `envfix run` unsets PYTHONHOME, but the user's own start of Python does not. */
    STRINGS_ADD(pool, &command.variables, "PYTHONDONTWRITEBYTECODE=1", "PYTHONINSPECT",
                home ? text_format(pool, "PYTHONHOME=%s", home) : NULL);
    /* The relay's engine never imports Keras, whose settings are meant for the program's own. */
    STRINGS_ADD(pool, &command.variables,
                environment->is_isolated ? "KERAS_BACKEND=tensorflow" : NULL);
    STRINGS_ADD(pool, &command.arguments, environment->python,
                environment->is_isolated ? "-I" : NULL, environment->is_isolated ? "-B" : NULL,
                "-c", embedded_find("src/doctor/try_import.py"));
    strings_add_all(pool, &command.arguments, without);
    return command;
}

/* An exception's line is the first after the last traceback's frames, which are indented. */
static const char *exception_in(struct pool *pool, const char *errors)
{
    const char *exception = NULL;
    bool is_in_frames = false;
    EACH (line, text_split(pool, errors, "\r\n")) {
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
    EACH (line, text_split(pool, text_string(&python->output), "\r\n")) {
        const char *rest = text_after(*line, "envfix\t");
        struct strings fields = text_split(pool, rest, "\t");
        attempt->has_worked |= text_equal(rest, "imported");
        if (fields.count == 2)
            LIST_ADD(pool, &attempt->files, {fields.items[0], fields.items[1]});
    }
}

/* `without` names folders to take off Python's path, each from a loaded_file. A Python that cannot
 * start is a failed attempt. Fails only when the work is cancelled. */
static bool try_import(struct pool *pool, const struct environment *environment,
                       struct strings without, unsigned limit_s, struct import_attempt *attempt,
                       struct error *err)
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
        EACH (line, text_split(pool, attempt->errors, "\r\n"))
            log_detail("%s", *line);
    }
    return true;
}

#define FAILS "`import tensorflow` fails"

/* A --matrices folder may hold an earlier release's traps.json, which has no limit. */
enum { USUAL_LIMIT_S = 300 };

static bool attempt_import(const struct doctor *doctor, struct strings without,
                           struct import_attempt *attempt, struct error *err)
{
    return try_import(
        doctor->pool, doctor->result->environment, without,
        (unsigned)json_count_or(json_get(doctor->traps, "import_limit_s"), USUAL_LIMIT_S), attempt,
        err);
}

static bool explain_attempt(const struct doctor *doctor, const struct import_attempt *attempt,
                            struct finding *finding, struct error *err)
{
    const struct doctor_result *result = doctor->result;
    struct pool *pool = doctor->pool;
    struct text errors = {.pool = pool};
    /* TensorFlow's notes and warnings are about what it can do without, such as CUDA. */
    EACH (line, text_split(doctor->pool, attempt->errors, "\r\n"))
        if (!text_matches(*line, "*: I *.cc:*] *") && !text_matches(*line, "*: W *.cc:*] *"))
            text_addf(&errors, "%s\n", *line);
    struct facts known = FACTS(pool, {"environment", environment_argument(result->environment)});
    if (!explain_text(pool, result->matrix, text_string(&errors), known, finding, err))
        return false;
    if (text_equal(finding->cause, CAUSE("undetermined")) &&
        strstr(attempt->reason, "No module named"))
        *finding = (struct finding){.cause = CAUSE("python-deps"), .evidence = attempt->reason};
    return true;
}

/* A package that is known to be wrong explains only a failure that mentions it. */
static bool is_already_found(const struct doctor *doctor, const struct import_attempt *attempt,
                             const char *cause)
{
    const char *errors = text_lower(doctor->pool, attempt->errors);
    bool is_found = doctor->knows_why_import_fails;
    EACH (project, doctor->broken_projects)
        is_found |= strstr(errors, *project) != NULL;
    if (!text_equal(cause, CAUSE("python-deps")) && !text_equal(cause, CAUSE("undetermined")))
        EACH (finding, doctor->result->findings)
            is_found |= finding->severity == SEVERITY_ERROR && text_equal(finding->cause, cause);
    return is_found;
}

/* The current folder, PYTHONPATH and the user's site, unless TensorFlow itself lives there. */
static bool is_outside(const struct doctor *doctor, const char *folder)
{
    const struct doctor_result *result = doctor->result;
    const char *resolved = fs_resolve(doctor->pool, folder);
    return !text_equal(resolved, result->tensorflow.distribution->site) &&
           (text_equal(resolved, fs_resolve(doctor->pool, ".")) ||
            strings_contain(result->sites.python_path, resolved) ||
            strings_contain(result->sites.user_site, resolved));
}

/* A file from outside is blamed only if the import works without those folders. */
static bool find_shadow(const struct doctor *doctor, const struct import_attempt *attempt,
                        const struct loaded_file **shadow, struct error *err)
{
    struct strings outside = {0};
    struct import_attempt again;
    *shadow = NULL;
    EACH (loaded, attempt->files)
        if (is_outside(doctor, loaded->folder)) {
            *shadow = *shadow ? *shadow : loaded;
            strings_add_once(doctor->pool, &outside, loaded->folder);
        }
    if (!*shadow)
        return true;
    if (!attempt_import(doctor, outside, &again, err))
        return false;
    *shadow = again.has_worked ? *shadow : NULL;
    return true;
}

/* repair mends only what the other checks found, so a fix that names repair would not help. */
static void report_failure(struct doctor *doctor, const struct import_attempt *attempt,
                           struct finding named)
{
    const char *place = attempt->files.count
                            ? text_format(doctor->pool, " in %s", attempt->files.items[0].file)
                            : "";
    const char *reason =
        text_equal(named.cause, CAUSE("undetermined")) ? attempt->reason : named.evidence;
    const char *evidence = text_format(doctor->pool, FAILS "%s: %s", place, reason);
    const char *command = finding_advice(doctor->pool, &named).command;
    const char *fix = NULL;
    if (text_equal(named.cause, CAUSE("undetermined")))
        fix = FIX("import-fails");
    else if (text_equal(named.cause, CAUSE("python-deps")))
        fix = FIX("import-dependencies");
    else if (command && text_after(command, "envfix repair"))
        fix = FIX("start-afresh");
    named.evidence = evidence;
    if (fix)
        ADD_ERROR(doctor, named.cause, fix, "%s", evidence);
    else
        LIST_ADD(doctor->pool, &doctor->result->findings, named);
}

bool check_import(struct doctor *doctor, struct error *err)
{
    const struct installed *tensorflow = &doctor->result->tensorflow;
    struct import_attempt attempt;
    struct finding named;
    const struct loaded_file *shadow;
    if (!attempt_import(doctor, (struct strings){0}, &attempt, err))
        return false;
    if (attempt.has_worked)
        return true;
    if (attempt.has_timed_out) {
        ADD_ERROR(doctor, CAUSE("timeout"), FIX("import-hangs"), FAILS ": %s", attempt.reason);
        return true;
    }
    if (!explain_attempt(doctor, &attempt, &named, err))
        return false;
    if (is_already_found(doctor, &attempt, named.cause))
        return true;
    if (!find_shadow(doctor, &attempt, &shadow, err))
        return false;
    facts_note_if(&doctor->facts, "by-uv", site_packages_is_from(tensorflow->distribution, "uv"));
    if (shadow)
        ADD_ERROR(doctor, CAUSE("python-deps"), checks_fix_for_shadow(doctor, shadow->folder),
                  FAILS " with %s, and works without that copy: %s", shadow->file, attempt.reason);
    else
        report_failure(doctor, &attempt, named);
    return true;
}
