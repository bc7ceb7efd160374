#include "install/cudnn_archive.h"

#include "base/path.h"
#include "host/layout.h"

#include <string.h>

/* The archive's own folders have changed from release to release, so only the name counts. */
static const char *folder_for(struct pool *pool, const struct package *package, const char *name)
{
    if (text_matches(name, "libcudnn*.so*") || text_matches(name, "cudnn*.dll"))
        return layout()->libraries;
    if (text_ends_with(name, ".h"))
        return "include";
    if (strstr(name, "LICENSE") || strstr(name, "SLA"))
        return path_join(pool, "share/envfix/licences", package->name);
    return NULL;
}

bool cudnn_archive_install(struct staging *staging, const struct package *package,
                           const struct tree *tree, struct error *err)
{
    EACH (entry, tree->entries) {
        SCOPED_POOL(scratch);
        const char *name = path_name(entry->path);
        struct staged_file file = {
            .path = path_join(scratch, folder_for(scratch, package, name), name)};
        if (!file.path)
            continue;
        staging_note_own(staging, file.path, entry->sha256);
        if (!(entry->link_target
                  ? staging_add_link(staging, file.path, path_name(entry->link_target), err)
                  : staging_add_stored(staging, tree, entry, true, &file, err)))
            return false;
    }
    return true;
}
