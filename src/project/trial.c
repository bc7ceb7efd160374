/* The job and the reports are lines of words, with tabs between them. A report starts with the word
 * "envfix", and has "-" for an empty word.
 *
 *   Job      folder PATH               the project's, first
 *            file PATH                 one of its modules
 *            fatal STATEMENT MESSAGE   an import that has ended an earlier Python
 *            try KIND SUBJECT          a target
 *   Reports  begin                     of the next target
 *            at [PLACE STATEMENT]      the import that is running, if any
 *            path FOLDER               it had to be added to the path
 *            fault PLACE STATEMENT MESSAGE MISSING KIND
 *            use PLACE MESSAGE         of another package, which would fail when a script runs
 *            no-driver, end            nothing follows
 */
#include "project/trial.h"

#include "base/embedded.h"
#include "base/path.h"
#include "host/program.h"
#include "platform/system.h"
#include "util/file.h"
#include "util/workqueue.h"

#include <string.h>

enum { POLL_MS = 100, MAX_SIDE_SILENCE_S = 20 };

struct runner {
    struct pool *pool;
    const struct project *project;
    struct trial *trial;
    struct text fatal;    /* lines for the job */
    size_t begun;         /* how many targets */
    struct fault running; /* what a crash would be blamed on */
    bool is_finished;
};

static const char *write_job(struct pool *pool, struct runner *runner)
{
    static const char *const kinds[] = {[TARGET_PACKAGE] = "package",
                                        [TARGET_MAIN] = "main",
                                        [TARGET_SIDE] = "side",
                                        [TARGET_IMPORT] = "import"};
    struct text job = {.pool = pool};
    text_addf(&job, "folder\t%s\n%s", runner->project->folder, text_string(&runner->fatal));
    EACH (file, runner->project->code_files)
        if (text_ends_with(*file, ".py") && !strpbrk(*file, "\t\r\n"))
            text_addf(&job, "file\t%s\n", *file);
    for (size_t i = runner->begun; i < runner->trial->targets.count; i++) {
        const struct target *target = &runner->trial->targets.items[i];
        /* A name that would break the line becomes one that is not there, and so has no fault. */
        text_addf(&job, "try\t%s\t%.*s\n", kinds[target->kind],
                  (int)strcspn(target->subject, "\t\r\n"), target->subject);
    }
    return job.data;
}

static struct target *current_target(const struct runner *runner)
{
    return &runner->trial->targets.items[runner->begun ? runner->begun - 1 : 0];
}

static const char *word(const struct runner *runner, struct strings words, size_t index)
{
    bool is_empty = index >= words.count || text_equal(words.items[index], "-");
    return is_empty ? NULL : text_copy(runner->pool, words.items[index]);
}

static void read_report(struct runner *runner, struct strings words)
{
    const char *verb = words.items[0];
    if (text_equal(verb, "begin") && runner->begun < runner->trial->targets.count) {
        runner->begun++;
    } else if (text_equal(verb, "at")) {
        runner->running =
            (struct fault){.place = word(runner, words, 1), .statement = word(runner, words, 2)};
    } else if (text_equal(verb, "path") && words.count == 2) {
        strings_add_once(runner->pool, &runner->trial->folders,
                         text_copy(runner->pool, words.items[1]));
    } else if (text_equal(verb, "use") && words.count == 3) {
        current_target(runner)->bad_use =
            text_format(runner->pool, "%s: %s", words.items[1], words.items[2]);
    } else if (text_equal(verb, "fault") && words.count == 6) {
        LIST_ADD(runner->pool, &current_target(runner)->faults,
                 {.place = word(runner, words, 1),
                  .statement = word(runner, words, 2),
                  .message = text_copy(runner->pool, words.items[3]),
                  .missing = word(runner, words, 4),
                  .builder = text_after(text_copy(runner->pool, words.items[5]), "build "),
                  .is_own = !text_equal(words.items[5], "other")});
    }
    runner->trial->needs_driver |= text_equal(verb, "no-driver");
    runner->is_finished |= TEXT_MATCHES_ANY(verb, "end", "no-driver");
}

/* Takes the complete lines from the output. Returns whether there was a report among them. */
static bool read_reports(struct runner *runner, struct text *output)
{
    SCOPED_POOL(scratch);
    const char *end = strrchr(text_string(output), '\n');
    size_t length = end ? (size_t)(end + 1 - output->data) : 0;
    bool has_report = false;
    EACH (line, text_split(scratch, text_slice(scratch, output->data, length), "\r\n")) {
        struct strings words = text_split(scratch, text_after(*line, "envfix\t"), "\t");
        if (words.count)
            read_report(runner, words);
        has_report |= words.count > 0;
    }
    text_drop_front(output, length);
    return has_report;
}

static uint64_t allowed_seconds(const struct runner *runner)
{
    uint64_t limit = json_count(json_get(runner->project->knowledge.traps, "import_limit_s"));
    bool is_side = current_target(runner)->kind >= TARGET_SIDE && runner->begun > 1;
    return is_side && limit > MAX_SIDE_SILENCE_S ? MAX_SIDE_SILENCE_S : limit;
}

static void blame(struct runner *runner, const char *message)
{
    struct fault fault = runner->running;
    fault.message = message;
    LIST_ADD(runner->pool, &current_target(runner)->faults, fault);
    if (fault.statement)
        text_addf(&runner->fatal, "fatal\t%s\t%s\n", fault.statement, message);
    runner->running = (struct fault){0};
}

/* Runs one Python until it is through, crashes or falls silent. */
static bool run_python(struct runner *runner, struct command_line command, struct error *err)
{
    SCOPED_POOL(scratch);
    size_t first = runner->begun;
    struct process *python = process_start(scratch, command, err);
    if (!python)
        return false;
    process_end_input(python);
    bool is_timeout = false;
    uint64_t heard = system_milliseconds();
    while (python->state == PROCESS_RUNNING && !runner->is_finished && !is_timeout) {
        if (!cancel_check(err))
            return false;
        process_poll(python, POLL_MS);
        if (read_reports(runner, &python->output))
            heard = system_milliseconds();
        is_timeout = system_milliseconds() - heard > allowed_seconds(runner) * 1000;
    }
    if (runner->is_finished)
        return true;
    if (runner->begun == first) {
        process_stop(python);
        if (program_check_status(python, "Python", err))
            error_set(err, ERROR_CLIENT, "Python ended at once");
        return error_wrap(err, "cannot try the project's imports");
    }
    blame(runner, is_timeout ? TRIAL_TIMEOUT : "Python ended while importing it");
    return true;
}

static bool write_file(const char *folder, const char *name, const char *text, struct error *err)
{
    SCOPED_POOL(scratch);
    return file_create(path_join(scratch, folder, name), text, strlen(text), false, err);
}

bool trial_run(struct pool *pool, const struct environment *environment,
               const struct project *project, struct trial *trial, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *folder =
        file_make_temporary(scratch, path_join(scratch, environment->prefix, "etc/envfix"), err);
    if (!folder)
        return false;
    if (!write_file(folder, "_envfix_proof.py", embedded_find("src/project/proof.py"), err))
        return false;
    struct strings modules = STRINGS("proof_names.py", "proof_statements.py");
    EACH (name, modules)
        if (!write_file(folder, *name, embedded_find(path_join(scratch, "src/project", *name)),
                        err))
            return false;
    struct command_line command = environment_command(scratch, environment);
    STRINGS_ADD(scratch, &command.arguments, environment->python, "-I", "-B", "-c",
                "import sys; sys.path.append(sys.argv[2]); import _envfix_proof",
                path_join(scratch, folder, "job"), folder);
    STRINGS_ADD(scratch, &command.variables, "CUDA_VISIBLE_DEVICES=-1",
                "PYTHONDONTWRITEBYTECODE=1");

    struct runner runner = {
        .pool = pool, .project = project, .trial = trial, .fatal = {.pool = scratch}};
    while (!runner.is_finished && runner.begun < trial->targets.count) {
        if (!write_file(folder, "job", write_job(scratch, &runner), err))
            return false;
        if (!run_python(&runner, command, err))
            return false;
    }
    return true;
}
