#include "cli/command.h"
#include "cli/kept.h"
#include "cli/output.h"
#include "env/registry.h"
#include "install/prefix.h"
#include "platform/fs.h"
#include "store/home.h"

static bool find_removable(struct pool *pool, const char *home, const char *word,
                           struct environment *environment, struct error *err)
{
    /* A manifest that cannot be read still shows whose environment this is. */
    if (registry_find(pool, home, word, environment, err) || environment->is_ours)
        return true;
    /* A removal drops the registry's entry last, so the entry finds an interrupted one. */
    const char *prefix =
        err->code == ERROR_UNKNOWN_ENVIRONMENT ? registry_find_missing(pool, home, word) : NULL;
    if (prefix)
        *environment =
            (struct environment){.name = path_name(prefix), .prefix = prefix, .is_ours = true};
    return prefix != NULL;
}

bool command_remove(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    const char *home = home_find(pool, err);
    struct environment environment = {0};
    if (!home || !find_removable(pool, home, call->operands.items[0], &environment, err))
        return false;
    const char *prefix = environment.prefix;
    if (!environment.is_ours) {
        error_set(err, ERROR_NOT_OURS, "envfix did not make %s", prefix);
        return error_hint(err, "Remove it with the tool that did.");
    }
    if (!output_confirm(&call->options, text_format(pool, "Remove %s?", prefix)))
        return error_set(err, ERROR_CANCELLED, "nothing was removed");

    system_catch_interrupts();
    struct kept kept = {.pool = pool};
    if (!prefix_remove(home, prefix, &kept, err))
        return false;
    struct strings paths = kept.in_place;
    strings_add_all(pool, &paths, kept.set_aside);
    /* An interrupted removal may have moved the user's files back already. */
    if (paths.count == 0)
        paths = fs_list(pool, prefix);
    if (call->options.json) {
        cJSON *result = json_new_document(pool);
        json_put_string(result, "name", environment.name);
        json_put_string(result, "prefix", prefix);
        json_put_strings(result, "kept", paths);
        output_json(result);
    } else {
        output_line("Removed %s.", environment.name);
        if (paths.count)
            output_line("Your own files remain in %s: %s", prefix, kept_format_paths(pool, paths));
    }
    return true;
}
