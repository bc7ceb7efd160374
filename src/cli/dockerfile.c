#include "cli/output.h"
#include "cli/plan_output.h"

bool command_dockerfile(struct invocation *call, struct error *err)
{
    bool is_apptainer = text_equal(call->options.format, "apptainer");
    struct planning planning;
    if (!plan_for_command(call, true, &planning, err))
        return false;
    if (!plan_output_accept(&planning, err))
        return false;
    const char *recipe =
        planning_recipe(&planning, is_apptainer ? RECIPE_APPTAINER : RECIPE_DOCKER, err);
    if (!recipe)
        return false;
    if (!call->options.json) {
        output_text(recipe);
        return true;
    }
    cJSON *result = json_new_document(call->pool);
    json_put_string(result, "kind", is_apptainer ? "apptainer" : "docker");
    json_put_string(result, "text", recipe);
    plan_output_put(cJSON_AddObjectToObject(result, "plan"), &planning);
    output_json(result);
    return true;
}
