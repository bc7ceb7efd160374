#include "base/human.h"
#include "base/path.h"
#include "cli/command.h"
#include "cli/kept.h"
#include "cli/output.h"
#include "env/registry.h"
#include "install/prefix.h"
#include "install/records.h"
#include "platform/fs.h"
#include "store/home.h"
#include "store/store.h"

/* What a killed install or removal has left beside its prefix. */
static bool clear_leftovers(struct pool *pool, const char *home, uint64_t *freed_bytes,
                            struct error *err)
{
    struct strings prefixes = registry_prefixes(pool, home);
    strings_add_all(pool, &prefixes,
                    prefix_find_interrupted(pool, fs_resolve(pool, path_join(pool, home, "envs"))));
    EACH (prefix, prefixes) {
        SCOPED_POOL(claim);
        struct kept kept = {claim};
        if (!strings_contain(prefix_find_interrupted(claim, path_parent(claim, *prefix)), *prefix))
            continue;
        if (!registry_claim(claim, home, *prefix, err))
            return false;
        uint64_t before = prefix_leftover_size(*prefix) + fs_unshared_size(*prefix);
        if (!prefix_recover(*prefix, &kept, err))
            return false;
        uint64_t after = fs_unshared_size(*prefix);
        *freed_bytes += before > after ? before - after : 0;
        kept_log_set_aside(*prefix, &kept);
    }
    return true;
}

bool command_clean(struct invocation *call, struct error *err)
{
    const char *home = home_find(call->pool, err);
    uint64_t freed_bytes = 0;
    if (!home || !clear_leftovers(call->pool, home, &freed_bytes, err) ||
        !store_clean(home, &freed_bytes, err))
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
