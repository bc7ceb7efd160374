#include "cli/kept.h"

#include "base/human.h"
#include "util/log.h"

enum { MAX_LISTED_PATHS = 20 };

char *kept_format_paths(struct pool *pool, struct strings paths)
{
    if (paths.count <= MAX_LISTED_PATHS)
        return text_join(pool, paths, ", ");
    size_t rest = paths.count - MAX_LISTED_PATHS;
    paths.count = MAX_LISTED_PATHS;
    return text_format(pool, "%s and %zu more", text_join(pool, paths, ", "), rest);
}

void kept_log_set_aside(const char *prefix, const struct kept *kept)
{
    SCOPED_POOL(scratch);
    if (kept->set_aside.count)
        log_result("Your versions of these files are set aside in %s: %s", prefix,
                   kept_format_paths(scratch, kept->set_aside));
    if (kept->packages.count == 0)
        return;
    log_result("These cannot be carried over, and are set aside in %s/%s:", prefix, kept->folder);
    struct text names = {.pool = scratch};
    EACH (package, kept->packages) {
        log_result("  %s%s%s: %s", package->name, *package->version ? " " : "", package->version,
                   package->reason);
        if (package->needs_pip)
            text_addf(&names, " %s", human_quote(scratch, package->name));
    }
    if (names.length)
        log_result("To install them anew: envfix run %s -- pip install%s",
                   human_quote(scratch, prefix), names.data);
}

void kept_put_set_aside(cJSON *object, const struct kept *kept)
{
    cJSON *set_aside = cJSON_AddObjectToObject(object, "set_aside");
    json_put_strings(set_aside, "files", kept->set_aside);
    cJSON *packages = cJSON_AddArrayToObject(set_aside, "packages");
    EACH (package, kept->packages) {
        cJSON *item = json_append_object(packages);
        json_put_string(item, "name", package->name);
        json_put_string(item, "version", package->version);
        json_put_string(item, "reason", package->reason);
        json_put_string(item, "folder", kept->folder);
    }
}
