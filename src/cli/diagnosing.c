#include "cli/diagnosing.h"

#include "cli/output.h"
#include "host/detect.h"
#include "platform/system.h"

/* As gettext picks it. */
const char *diagnosing_language(const struct options *options)
{
    static const char *const variables[] = {"LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"};
    const char *locale = options->lang;
    for (size_t i = 0; i < COUNT_OF(variables) && !locale; i++)
        locale = system_variable(variables[i]);
    locale = locale ? locale : system_language();
    return locale && text_after(locale, "zh") ? "zh" : "en";
}

bool diagnosing_start(const struct invocation *call, struct diagnosing *diagnosing,
                      struct error *err)
{
    diagnosing->machine = NULL;
    return matrix_load(call->pool, call->options.matrices, &diagnosing->matrix, err) &&
           advice_load(call->pool, call->options.matrices, diagnosing_language(&call->options),
                       &diagnosing->advice, err);
}

bool diagnosing_examine(struct pool *pool, struct diagnosing *diagnosing,
                        const struct environment *environment, struct doctor_result *doctor_result,
                        struct error *err)
{
    if (!diagnosing->machine) {
        diagnosing->machine = POOL_NEW(pool, struct machine);
        if (!detect_machine(pool, diagnosing->machine, err))
            return false;
    }
    *doctor_result = (struct doctor_result){&diagnosing->matrix, &diagnosing->advice,
                                            diagnosing->machine, environment};
    return doctor_examine(pool, doctor_result, err);
}

bool diagnosing_has_error(finding_list findings)
{
    const struct finding *gravest = finding_gravest(findings);
    return gravest && gravest->severity == SEVERITY_ERROR;
}

static void print_fix(line_printer *print, const char *label, const struct finding *finding)
{
    print("  %s%s", label, finding->fix);
    if (finding->command)
        print("      %s", finding->command);
}

void diagnosing_print(line_printer *print, const char *label, const struct advice *advice,
                      finding_list findings)
{
    /* Candidates rest on the same line of a log as the undetermined finding before them. */
    bool ranks_candidates = findings.count > 1 && findings.items[0].cause == CAUSE_UNDETERMINED &&
                            text_equal(findings.items[0].evidence, findings.items[1].evidence);
    EACH (finding, findings) {
        const char *id = finding_cause_id(finding->cause);
        ptrdiff_t rank = finding - findings.items;
        if (ranks_candidates && rank > 0) {
            if (rank == 1)
                print("\n%s", advice_word(advice, "candidates"));
            print("%td. [%s] %s", rank, id, finding->summary);
            print_fix(print, " ", finding);
            continue;
        }
        if (rank > 0)
            print("%s", "");
        print("%s%s [%s] %s", rank ? "" : label,
              advice_word(advice, finding_severity_id(finding->severity)), id, finding->summary);
        if (*finding->evidence)
            print("  %s%s", advice_word(advice, "evidence"), finding->evidence);
        print_fix(print, advice_word(advice, "fix"), finding);
    }
}

void diagnosing_print_apart(const struct advice *advice, finding_list findings)
{
    if (!findings.count)
        return;
    output_line("%s", "");
    diagnosing_print(output_line, "", advice, findings);
    output_line("%s", "");
}

void diagnosing_put(cJSON *object, finding_list findings)
{
    const struct finding *gravest = finding_gravest(findings);
    json_put_string(object, "cause", finding_cause_id(gravest ? gravest->cause : CAUSE_NONE));
    finding_put_all(object, findings);
}
