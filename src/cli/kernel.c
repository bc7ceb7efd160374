#include "cli/command.h"
#include "cli/output.h"
#include "env/registry.h"
#include "install/jupyter.h"

bool command_kernel(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    struct environment environment;
    system_catch_interrupts();
    if (!registry_find_usable(pool, command_operand(call), &environment, err))
        return false;
    if (!jupyter_install_ipykernel(&environment, NULL, err))
        return false;
    const char *folder = jupyter_register(pool, &environment, err);
    if (!folder)
        return false;
    if (call->options.json) {
        cJSON *result = json_new_document(pool);
        json_put_string(result, "kernel", path_name(folder));
        json_put_string(result, "folder", folder);
        json_put_string(result, "prefix", environment.prefix);
        output_json(result);
    } else {
        output_line("Jupyter now offers the kernel \"%s (envfix)\".", environment.name);
        output_line(
            "An idle kernel keeps its GPU memory until you shut it down. `envfix ps` shows it.");
    }
    return true;
}
