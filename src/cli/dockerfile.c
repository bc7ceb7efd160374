#include "cli/output.h"
#include "cli/plan_output.h"
#include "container/recipe.h"

bool command_dockerfile(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    bool is_apptainer = text_equal(call->options.format, "apptainer");
    struct planning planning;
    if (!plan_for_command(call, true, &planning, err))
        return false;
    if (!plan_output_accept(&planning, err))
        return false;
    const char *recipe =
        recipe_write(pool, &planning.matrix, &planning.plan, planning_image_contents(&planning),
                     is_apptainer ? RECIPE_APPTAINER : RECIPE_DOCKER, err);
    if (!recipe)
        return false;
    if (!call->options.json) {
        output_text(recipe);
        return true;
    }
    cJSON *result = json_new_document(pool);
    json_put_string(result, "kind", is_apptainer ? "apptainer" : "docker");
    json_put_string(result, "text", recipe);
    plan_output_put(cJSON_AddObjectToObject(result, "plan"), &planning);
    output_json(result);
    return true;
}
