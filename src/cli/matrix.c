#include "cli/command.h"
#include "cli/output.h"

enum { COLUMNS = 7 };

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static const char *oldest_gpu(const struct plan *plan)
{
    return plan->runtime.cuda ? compat_lowest_capability(plan->build, &plan->runtime) : NULL;
}

static void add_row(struct pool *pool, struct strings *cells, const struct plan *plan)
{
    const struct build *build = plan->build;
    const char *verdict = plan_verdict_id(plan->verdict);
    const char *engine = build->engine.tensorflow;
    if (!engine && !text_equal(build->name, BUILD_PYPI))
        verdict = text_format(pool, "%s to %s", verdict, build->distribution);
    else if (plan->verdict == VERDICT_UNSUPPORTED)
        verdict = text_format(pool, "%s [%s]", verdict, plan->cause);
    else if (engine)
        verdict = text_format(pool, "%s, relayed to %s", verdict, engine);
    const char *pythons = build->oldest_python;
    if (!text_equal(pythons, build->newest_python))
        pythons = text_format(pool, "%s-%s", pythons, build->newest_python);
    STRINGS_ADD(pool, cells, plan->name, pythons, or_dash(plan->stack.cuda),
                or_dash(plan->stack.cudnn), or_dash(plan->driver.driver), or_dash(oldest_gpu(plan)),
                verdict);
}

static void put_row(struct pool *pool, cJSON *item, const struct matrix *matrix,
                    const struct plan *plan)
{
    const struct build *build = plan->build;
    json_put_string(item, "name", plan->name);
    plan_put_verdict(item, plan);
    json_put_strings(item, "pythons", matrix_locked_pythons(pool, matrix, build));
    json_put_string(item, "oldest_cudnn", build->oldest_cudnn);
    json_put_string(item, "oldest_driver", plan->driver.driver);
    json_put_string(item, "oldest_capability", oldest_gpu(plan));
    json_put_strings(item, "machine_code", build->machine_code);
    json_put_strings(item, "ptx", build->ptx);
    cJSON *evidence = cJSON_AddObjectToObject(item, "evidence");
    EACH (fact, matrix_evidence(pool, matrix, build))
        json_put_string(evidence, fact->name, fact->source);
}

static void print_details(struct pool *pool, const struct matrix *matrix, const struct plan *plan)
{
    const struct build *build = plan->build;
    output_line("%s", "");
    EACH (reason, plan->reasons)
        output_line("%s", *reason);
    if (build->runtime.cuda)
        output_line("%s accepts cuDNN %s. It has machine code for %s, and PTX for %s.",
                    build->engine.tensorflow ? "The engine" : "It",
                    compat_describe_accepted_cudnn(pool, build),
                    text_join(pool, build->machine_code, " "),
                    build->ptx.count ? text_join(pool, build->ptx, " ") : "none");
    output_heading("\nEvidence:");
    EACH (fact, matrix_evidence(pool, matrix, build))
        output_line("  %-16s%s", fact->name, fact->source);
}

bool command_matrix(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    struct planning planning;
    struct spec wanted = {0};
    const struct matrix *matrix = &planning.matrix;
    if (!planning_open(pool, call->options.matrices, &call->options.plan, &planning, err))
        return false;
    if (call->operands.count && !spec_parse(pool, matrix, call->operands.items[0], &wanted, err))
        return false;
    if (!planning_describe_machine(&planning, err))
        return false;

    cJSON *result = json_new_document(pool);
    json_put_string(result, "platform", planning.machine.system.platform);
    cJSON *rows = cJSON_AddArrayToObject(result, "releases");
    struct strings cells = {0};
    STRINGS_ADD(pool, &cells, "STACK", "PYTHON", "CUDA", "CUDNN", "DRIVER FROM", "GPU FROM",
                "VERDICT");
    EACH (release, matrix->releases) {
        if (wanted.release && release != wanted.release)
            continue;
        planning.request.spec.release = release;
        if (!planning_choose(&planning, err))
            return false;
        add_row(pool, &cells, &planning.plan);
        put_row(pool, json_append_object(rows), matrix, &planning.plan);
    }

    if (call->options.json) {
        output_json(result);
        return true;
    }
    output_table(cells, COLUMNS);
    if (wanted.release)
        print_details(pool, matrix, &planning.plan);
    return true;
}
