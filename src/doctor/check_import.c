#include "doctor/checks.h"

#include "doctor/try_import.h"
#include "explain/explain.h"
#include "platform/fs.h"

#include <string.h>

#define FAILS "`import tensorflow` fails"

/* For a traps.json from before it had the key. */
enum { USUAL_LIMIT_S = 300 };

static bool attempt_import(const struct doctor *doctor, struct strings without,
                           struct import_attempt *attempt, struct error *err)
{
    struct json limit = json_get(doctor->traps, "import_limit_s");
    return try_import(doctor->pool, doctor->result->environment, without,
                      limit.node ? (unsigned)json_count(limit) : USUAL_LIMIT_S, attempt, err);
}

static bool explain_attempt(const struct doctor *doctor, const struct import_attempt *attempt,
                            struct finding *finding, struct error *err)
{
    const struct doctor_result *result = doctor->result;
    struct explainer explainer;
    struct explanation explanation;
    if (!explain_start(doctor->pool, result->matrix, result->advice, &explainer, err))
        return false;
    /* TensorFlow logs what it can do without, such as CUDA, and that is not why the import failed.
     */
    struct strings lines = text_split(doctor->pool, attempt->errors, "\r\n");
    EACH (line, lines)
        if (!text_matches(*line, "*: I *.cc:*] *") && !text_matches(*line, "*: W *.cc:*] *")) {
            scanner_feed(explainer.scanner, *line, strlen(*line));
            scanner_feed(explainer.scanner, "\n", 1);
        }
    if (!explain_finish(&explainer, environment_word(result->environment), &explanation, err))
        return false;
    *finding = explanation.findings.items[0];
    if (finding->cause == CAUSE_NONE || finding->severity != SEVERITY_ERROR)
        finding->cause = CAUSE_UNDETERMINED;
    if (finding->cause == CAUSE_UNDETERMINED && strstr(attempt->reason, "No module named"))
        *finding = (struct finding){CAUSE_PYTHON_DEPS, .evidence = attempt->reason};
    return true;
}

/* A package that is known to be wrong explains only a failure that mentions it. */
static bool is_already_found(const struct doctor *doctor, const struct import_attempt *attempt,
                             enum cause cause)
{
    const char *errors = text_lower(doctor->pool, attempt->errors);
    bool is_found = doctor->knows_why_import_fails;
    EACH (project, doctor->broken_projects)
        is_found |= strstr(errors, *project) != NULL;
    if (cause != CAUSE_PYTHON_DEPS && cause != CAUSE_UNDETERMINED)
        EACH (finding, doctor->result->findings)
            is_found |= finding->severity == SEVERITY_ERROR && finding->cause == cause;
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

/* explain sends the user to repair for some causes, but repair has only what the other checks
 * found, and they did not find this. */
static void report_failure(struct doctor *doctor, const struct import_attempt *attempt,
                           struct finding named)
{
    const char *place = attempt->files.count
                            ? text_format(doctor->pool, " in %s", attempt->files.items[0].file)
                            : "";
    const char *reason = named.cause == CAUSE_UNDETERMINED ? attempt->reason : named.evidence;
    const char *evidence = text_format(doctor->pool, FAILS "%s: %s", place, reason);
    const char *fix = NULL;
    if (named.cause == CAUSE_UNDETERMINED)
        fix = "import-fails";
    else if (named.cause == CAUSE_PYTHON_DEPS)
        fix = "import-dependencies";
    else if (named.command && text_after(named.command, "envfix repair"))
        fix = "start-afresh";
    named.evidence = evidence;
    if (fix)
        checks_find(doctor, named.cause, SEVERITY_ERROR, fix, "%s", evidence);
    else
        checks_add_unmendable(doctor, named);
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
        checks_find(doctor, CAUSE_TIMEOUT, SEVERITY_ERROR, "import-hangs", FAILS ": %s",
                    attempt.reason);
        return true;
    }
    if (!explain_attempt(doctor, &attempt, &named, err))
        return false;
    if (is_already_found(doctor, &attempt, named.cause))
        return true;
    if (!find_shadow(doctor, &attempt, &shadow, err))
        return false;
    facts_note_if(&doctor->facts, "by-uv", site_packages_is_from_uv(tensorflow->distribution));
    if (shadow)
        checks_find(doctor, CAUSE_PYTHON_DEPS, SEVERITY_ERROR,
                    checks_fix_for_shadow(doctor, shadow->folder),
                    FAILS " with %s, and works without that copy: %s", shadow->file,
                    attempt.reason);
    else
        report_failure(doctor, &attempt, named);
    return true;
}
