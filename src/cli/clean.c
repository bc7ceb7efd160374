#include "base/human.h"
#include "cli/command.h"
#include "cli/kept.h"
#include "cli/output.h"
#include "install/prefix.h"
#include "store/home.h"
#include "store/store.h"

bool command_clean(struct invocation *call, struct error *err)
{
    const char *home = home_find(call->pool, err);
    uint64_t freed_bytes = 0;
    if (!home || !prefix_recover_all(home, kept_log_set_aside, &freed_bytes, err))
        return false;
    if (!store_clean(home, &freed_bytes, err))
        return false;
    if (call->options.json) {
        cJSON *result = json_new_document(call->pool);
        json_put_count(result, "freed_bytes", freed_bytes);
        output_json(result);
    } else {
        output_line("The store is empty. That freed %s.", human_size(call->pool, freed_bytes));
    }
    return true;
}
