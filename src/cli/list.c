#include "base/human.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/project_state.h"
#include "env/registry.h"
#include "store/home.h"

bool command_list(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    const char *home = home_find(pool, err);
    if (!home)
        return false;
    environment_list environments = registry_list(pool, home);

    cJSON *result = json_new_document(pool);
    cJSON *list = cJSON_AddArrayToObject(result, "environments");
    struct strings cells = {0};
    STRINGS_ADD(pool, &cells, "NAME", "TENSORFLOW", "PYTHON", "CUDA", "CUDNN", "PREFIX", "PROJECT");
    size_t columns = cells.count;
    EACH (environment, environments) {
        const struct stack *stack = &environment->stack;
        struct project_state state = project_state_read(pool, environment);
        const char *project = project_state_describe(pool, state);
        cJSON *item = json_append_object(list);
        json_put_string(item, "name", environment->name);
        json_put_string(item, "prefix", environment->prefix);
        project_state_put(item, state);
        stack_put(item, stack);
        STRINGS_ADD(pool, &cells, environment->name, stack->tensorflow, stack->python,
                    stack->cuda ? stack->cuda : "-", stack->cudnn ? stack->cudnn : "-",
                    environment->prefix, project ? project : "-");
    }
    struct strings missing = registry_list_missing(pool, home);
    json_put_strings(result, "missing", missing);
    if (call->options.json)
        output_json(result);
    else if (environments.count)
        output_table(cells, columns);
    else
        log_info("There are no environments yet. `envfix install tf1.15` makes one.");
    EACH (prefix, missing)
        log_warning("%s is no longer there. If you moved it, `envfix doctor NEW_FOLDER` gives the "
                    "command that rebuilds it. To forget it: envfix remove %s",
                    *prefix, human_quote(pool, *prefix));
    return true;
}
