#include "base/human.h"
#include "cli/output.h"
#include "cli/plan_output.h"
#include "install/requirements.h"

static void print_archives(struct pool *pool, const struct lock *lock, bool list_each)
{
    uint64_t size = package_total_size(lock->archives);
    uint64_t unpacked_size = 0;
    struct strings cells = {0};
    STRINGS_ADD(pool, &cells, "PACKAGE", "VERSION", "SOURCE", "SIZE");
    EACH (package, lock->archives) {
        unpacked_size += package->unpacked_size;
        STRINGS_ADD(pool, &cells, package->name, package->version,
                    package_source_id(package->source),
                    package->sha256 ? human_size(pool, package->size) : "?");
    }
    output_labelled(STYLE_BOLD, "Archives: ", "%s, %s to fetch, %s unpacked",
                    human_count(pool, lock->archives.count, "package"), human_size(pool, size),
                    human_size(pool, unpacked_size));
    EACH (licence, lock->licences)
        output_labelled(STYLE_BOLD, "Licence:  ", "%s, %s", licence->name, licence->url);
    if (list_each)
        output_table(cells, 4);
}

static void print_plan(const struct invocation *call, const struct plan *plan)
{
    static const enum style styles[] = {
        [VERDICT_NATIVE] = STYLE_GOOD,      [VERDICT_JIT] = STYLE_WARNING,
        [VERDICT_FALLBACK] = STYLE_WARNING, [VERDICT_NO_GPU] = STYLE_WARNING,
        [VERDICT_UNSUPPORTED] = STYLE_BAD,
    };
    struct pool *pool = call->pool;
    output_labelled(STYLE_BOLD, "Stack:    ", "%s", stack_describe(pool, &plan->stack));
    output_labelled(
        styles[plan->verdict], text_format(pool, "Verdict:  %s", plan_verdict_id(plan->verdict)),
        "%s",
        text_equal(plan->cause, CAUSE("none")) ? "" : text_format(pool, " [%s]", plan->cause));
    EACH (reason, plan->reasons)
        output_line("          %s", *reason);
    EACH (alternative, plan->alternatives)
        output_labelled(STYLE_BOLD, "Try:      ", "%s", *alternative);
    if (plan->lock)
        print_archives(pool, plan->lock, call->options.verbose);
}

bool command_plan(struct invocation *call, struct error *err)
{
    struct planning planning;
    if (!plan_for_command(call, false, &planning, err))
        return false;
    struct strings requirements =
        requirements_for_pip(call->pool, planning.requirements, &planning.plan.stack);
    if (call->options.json) {
        cJSON *result = json_new_document(call->pool);
        plan_output_put(result, &planning);
        output_json(result);
    } else {
        plan_output_print_project(&planning);
        print_plan(call, &planning.plan);
        EACH (requirement, requirements)
            output_labelled(STYLE_BOLD, "With pip: ", "%s", *requirement);
    }
    call->outcome = planning.plan.verdict == VERDICT_UNSUPPORTED ? OUTCOME_FAILED : OUTCOME_DONE;
    return true;
}
