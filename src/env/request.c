#include "env/request.h"

#include "base/path.h"
#include "env/environment.h"
#include "format/url.h"
#include "util/file.h"
#include "util/json.h"

#include <string.h>

/* The folder that an editable install points at, or NULL. */
static const char *linked_folder(struct pool *pool, const char *entry)
{
    struct error ignored;
    struct json origin;
    if (text_ends_with(entry, ".egg-link")) {
        /* The folder with the packages, and then the way from there to setup.py. */
        const char *text = file_read_text(pool, entry, &ignored);
        struct strings lines = text_split(pool, text ? text : "", "\n");
        return lines.count == 2 ? fs_resolve(pool, text_join(pool, lines, "/")) : NULL;
    }
    if (!text_ends_with(entry, ".dist-info") ||
        !json_load(pool, path_join(pool, entry, "direct_url.json"), &origin, &ignored) ||
        !json_bool_or(json_get(json_get(origin, "dir_info"), "editable"), false))
        return NULL;
    return url_to_path(pool, json_string(json_get(origin, "url")));
}

static const char *linked_project(struct pool *pool, const char *prefix)
{
    const char *site_packages = environment_site_packages(pool, prefix);
    struct strings names = fs_list(pool, site_packages);
    EACH (name, names) {
        const char *folder = linked_folder(pool, path_join(pool, site_packages, *name));
        if (folder && path_compare(path_name(folder), path_name(prefix)) == 0)
            return folder;
    }
    return NULL;
}

struct request request_read(struct pool *pool, const char *prefix)
{
    struct json document;
    struct error ignored;
    if (!json_load(pool, path_join(pool, prefix, ENVIRONMENT_REQUEST), &document, &ignored))
        return (struct request){.project = linked_project(pool, prefix)};
    return (struct request){
        .project = json_string_or(json_get(document, "project"), NULL),
        .requirements = json_strings(json_get(document, "requirements")),
        .options = json_strings(json_get(document, "options")),
    };
}

static char *print(struct pool *pool, const struct request *request)
{
    cJSON *document = json_new_document(pool);
    json_put_string(document, "project", request->project);
    json_put_strings(document, "requirements", request->requirements);
    json_put_strings(document, "options", request->options);
    return json_print(pool, document, true);
}

bool request_add(const char *prefix, const struct request *request, bool replaces,
                 struct error *err)
{
    SCOPED_POOL(scratch);
    struct request all = request_read(scratch, prefix);
    const char *before = print(scratch, &all);
    if (request->project && (replaces || !all.project))
        all.project = request->project;
    EACH (path, request->requirements)
        strings_add_once(scratch, &all.requirements, *path);
    if (replaces)
        all.options = request->options;
    const char *after = print(scratch, &all);
    return (!replaces && text_equal(before, after)) ||
           file_replace(path_join(scratch, prefix, ENVIRONMENT_REQUEST), after, err);
}

bool request_is_for_namesake(const char *prefix, const char *project)
{
    SCOPED_POOL(scratch);
    const char *own = request_read(scratch, prefix).project;
    return own && project && path_compare(own, project) != 0 &&
           path_compare(path_name(own), path_name(project)) == 0;
}
