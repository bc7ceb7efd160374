#include "base/human.h"
#include "cli/command.h"
#include "cli/output.h"
#include "platform/fs.h"
#include "setup/setup.h"

static void print_result(const struct invocation *call, const char *folder, package_list packages)
{
    struct pool *pool = call->pool;
    uint64_t size = package_total_size(packages);
    if (call->options.json) {
        cJSON *result = json_new_document(pool);
        json_put_string(result, "folder", folder);
        json_put_count(result, "archives", packages.count);
        json_put_count(result, "size", size);
        output_json(result);
        return;
    }
    output_line("%s has %s (%s). NVIDIA's licences allow it for internal use only.", folder,
                human_count(pool, packages.count, "archive"), human_size(pool, size));
    output_line("Use it: envfix install %s --offline --mirror %s",
                human_quote(pool, call->operands.items[0]), human_quote(pool, folder));
}

bool command_mirror(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    if (!call->options.output) {
        error_set(err, ERROR_USAGE, "`envfix mirror` needs a folder to fill");
        return error_hint(err, "Name it with -o DIR.");
    }
    const char *folder = fs_resolve(pool, call->options.output);
    struct planning planning;
    package_list packages = {0};
    if (!planning_open(pool, call->options.matrices, &call->options.plan, &planning, err))
        return false;
    system_catch_interrupts();
    if (!setup_mirror(&planning, call->operands, options_sources(pool, &call->options), folder,
                      &packages, err))
        return false;
    print_result(call, folder, packages);
    return true;
}
