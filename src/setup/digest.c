#include "setup/digest.h"

#include "env/site_packages.h"
#include "util/file.h"

#include <inttypes.h>

const char *digest_inputs(const struct planning *planning)
{
    SCOPED_POOL(scratch);
    const struct project *project = planning->project;
    struct text inputs = {.pool = scratch};
    if (planning->is_lock_alone)
        return NULL;
    EACH (file, project->declarations)
        text_addf(&inputs, "%s\n", file_text_or_empty(scratch, project->folder, *file));
    EACH (import, project->imports)
        text_addf(&inputs, "%s %d\n", import->module, import->is_optional);
    return text_format(planning->pool, "%.16s", sha256_of(text_string(&inputs), inputs.length).hex);
}

setting_list digest_files(const struct planning *planning)
{
    struct pool *pool = planning->pool;
    const struct project *project = planning->project;
    struct strings names = {0};
    setting_list files = {0};
    if (planning->is_lock_alone)
        return files;
    STRINGS_ADD(pool, &names, LOCK_FILE, "requirements.txt", "environment.yml");
    EACH (name, project->declarations)
        strings_add_once(pool, &names, *name);
    EACH (name, names) {
        const char *path =
            path_is_absolute(*name) ? *name : path_join(pool, project->folder, *name);
        LIST_ADD(pool, &files, {.key = path, .value = text_copy(pool, file_try_digest(path).hex)});
    }
    return files;
}

const char *digest_state(const struct planning *planning, const struct environment *environment)
{
    SCOPED_POOL(scratch);
    const struct project *project = planning->project;
    struct text state = {.pool = scratch};
    EACH (file, project->code_files) {
        struct fs_info info = fs_inspect_target(path_join(scratch, project->folder, *file));
        text_addf(&state, "%s %" PRIu64 " %" PRId64 "\n", *file, info.size, info.modified);
    }
    EACH (file, digest_files(planning))
        text_addf(&state, "%s\n", text_ends_with(file->key, LOCK_FILE) ? "" : file->value);
    EACH (each, site_packages_read_own(scratch, environment).distributions)
        text_addf(&state, "%s\n", each->metadata);
    return text_copy(planning->pool, sha256_of(text_string(&state), state.length).hex);
}
