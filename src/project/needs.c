#include "project/needs.h"

#include "base/path.h"
#include "format/url.h"
#include "platform/fs.h"

#include <string.h>

struct need needs_from_list(struct project *project, struct listed_package listed, const char *file)
{
    struct need need = project_parse_need(
        project, text_format(project->pool, "%s%s", listed.name, listed.specifiers),
        project_place(project, file, listed.line));
    need.is_from_conda = listed.is_from_conda;
    need.conda_build = listed.build;
    return need;
}

bool needs_locate(struct project *project, struct need *need, const char *file, const char *target)
{
    struct pool *pool = project->pool;
    need->specifiers = "";
    need->is_local =
        text_after(target, "file:") || !(strstr(target, "://") || strstr(target, "git@"));
    if (!need->is_local || strstr(target, "+file:")) {
        bool is_named =
            need->package && !strstr(target, "#egg=") && !text_after(target, "git+git@");
        need->location = is_named ? text_format(pool, "%s%s @ %s%s%s", need->package, need->extras,
                                                target, *need->marker ? " ; " : "", need->marker)
                                  : target;
        return true;
    }
    /* The path becomes absolute, because pip may start in another folder. */
    const char *path = url_to_path(pool, text_slice(pool, target, strcspn(target, "[#")));
    path = text_after(path, "file:") ? text_after(path, "file:") : path;
    const char *beside = path_parent(pool, path_join(pool, project->folder, file));
    const char *const folders[] = {project->folder, beside};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        need->location =
            path_normalize(pool, path_is_absolute(path) ? path : path_join(pool, folders[i], path));
        if (fs_inspect(need->location).kind != FS_MISSING)
            return true;
    }
    project_add_claim(project, *need);
    project_skip(project, "%s is left out: there is no %s", need->place, path);
    return false;
}

static void mention(struct project *project, struct need need)
{
    bool is_nameable = need.location ? !need.is_local : need.package != NULL;
    if (is_nameable && !need.is_from_conda && !need.is_constraint)
        LIST_ADD(project->pool, &project->mentioned, need);
}

void needs_add_extra(struct project *project, const char *name, need_list needs,
                     struct strings *unused)
{
    const char *word = text_replace(project->pool, text_lower(project->pool, name), "_", "-");
    bool is_wanted = TEXT_MATCHES_ANY(word, "tf", "tensorflow", "tf-gpu", "tensorflow-gpu");
    /* A group for the GPU may be for another framework's. */
    EACH (need, needs)
        is_wanted |= TEXT_MATCHES_ANY(word, "*gpu", "*cuda") && matrix_is_tensorflow(need->package);
    EACH (need, needs)
        if (is_wanted)
            project_add_need(project, *need);
        else if (matrix_is_tensorflow(need->package))
            project_add_claim(project, *need);
        else
            mention(project, *need);
    if (!is_wanted && needs.count)
        STRINGS_ADD(project->pool, unused, name);
}

void needs_detect_freeze(struct project *project, size_t first)
{
    enum { LOOSE_DIVISOR = 10 }; /* people add a few lines by hand */
    size_t loose = 0;
    bool has_sign = false;
    for (size_t i = first; i < project->needs.count; i++) {
        const struct need *need = &project->needs.items[i];
        if (need->is_constraint)
            continue;
        loose += !text_after(need->specifiers, "==") && !need->location && !need->is_from_freeze;
        /* Nobody asks for these: they come with something else. */
        has_sign |=
            need->is_from_freeze || need->conda_build ||
            TEXT_MATCHES_ANY(need->package, "astor", "astunparse", "ca-certificates", "certifi",
                             "cycler", "google-pasta", "kiwisolver", "opt-einsum", "pkg-resources",
                             "tensorboard-plugin-wit", "wincertstore", "zipp");
    }
    if (!has_sign || loose * LOOSE_DIVISOR > project->needs.count - first)
        return;
    for (size_t i = first; i < project->needs.count; i++)
        project->needs.items[i].is_from_freeze |=
            text_after(project->needs.items[i].specifiers, "==") != NULL;
}

const struct need *needs_find(const struct project *project, size_t count, const char *package)
{
    for (size_t i = 0; i < count; i++) {
        const struct need *need = &project->needs.items[i];
        if (!need->is_constraint && !need->is_system &&
            (!package || text_equal(need->package, package)))
            return need;
    }
    return NULL;
}

static bool is_repeated(const struct project *project, size_t count, const struct need *need)
{
    for (size_t i = 0; need->location && i < count; i++)
        if (text_equal(project->needs.items[i].location, need->location))
            return true;
    return need->package && needs_find(project, count, need->package);
}

void needs_withdraw(struct project *project, size_t first, const char *file)
{
    struct strings lost = {0};
    size_t kept = first;
    for (size_t i = first; i < project->needs.count; i++) {
        struct need need = project->needs.items[i];
        if (!need.is_system)
            mention(project, need);
        if (need.is_system)
            project->needs.items[kept++] = need;
        else if (!need.is_constraint && !text_equal(need.package, "pip") &&
                 !is_repeated(project, first, &need))
            strings_add_once(project->pool, &lost, need.package ? need.package : need.location);
    }
    project->needs.count = kept;
    const struct need *winner = needs_find(project, first, NULL);
    if (winner && lost.count)
        project_skip(project, "%s: what it adds to %s is left out unless it is imported: %s", file,
                     project_file_of(project, winner->place), project_name_some(project, lost));
}
