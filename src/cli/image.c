#include "cli/output.h"
#include "cli/plan_output.h"
#include "cli/report_text.h"
#include "setup/setup.h"

static void print_result(const struct invocation *call, const struct planning *planning,
                         const struct image_job *job)
{
    const struct report *report = job->report;
    if (!call->options.json) {
        if (report)
            report_text_print(report);
        output_line("%s is built, with %s.", job->tag, job->engine->name);
        if (!report)
            output_line("The GPU is unverified. Check it: envfix verify --image %s", job->tag);
        return;
    }
    cJSON *result = json_new_document(call->pool);
    json_put_string(result, "image", job->tag);
    json_put_string(result, "engine", job->engine->name);
    plan_output_put(cJSON_AddObjectToObject(result, "plan"), planning);
    report_put_nested(result, report);
    output_json(result);
}

bool command_image(struct invocation *call, struct error *err)
{
    const struct options *options = &call->options;
    struct planning planning;
    if (!plan_for_command(call, true, &planning, err))
        return false;
    if (!plan_output_accept(&planning, err))
        return false;
    struct image_job job = {.tag = options->tag,
                            .engine_name = options->engine,
                            .mirror = options->mirror,
                            .portable = options->portable,
                            .build_arguments = options->build_arguments,
                            .no_verify = options->no_verify};
    if (!setup_image(&planning, &job, err))
        return false;
    print_result(call, &planning, &job);
    call->outcome = report_text_outcome(job.report, options->require_gpu);
    return true;
}
