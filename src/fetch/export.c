#include "fetch/export.h"

#include "base/path.h"
#include "format/simple_index.h"
#include "format/url.h"
#include "util/file.h"

static const char marker_name[] = "envfix-mirror.json";

static char *path_in_mirror(struct pool *pool, const char *folder, const struct package *package)
{
    if (package->source == SOURCE_CONDA_FORGE)
        return text_format(pool, "%s/conda-forge/%s/%s", folder, package->subdir, package->file);
    return text_format(pool, "%s/pypi/simple/%s/%s", folder,
                       simple_index_project(pool, package->name), package->file);
}

static bool read_marker(struct pool *pool, const char *folder, package_list *packages,
                        struct error *err)
{
    const char *marker = path_join(pool, folder, marker_name);
    struct json root;
    if (!fs_is_file(marker))
        return true;
    if (!json_load(pool, marker, &root, err))
        return false;
    json_expect_format(root);
    JSON_EACH (entry, json_get(root, "packages"))
        LIST_ADD(pool, packages, package_read(entry, NULL));
    return json_check(root, err);
}

bool export_check_folder(const char *folder, struct error *err)
{
    SCOPED_POOL(scratch);
    enum fs_kind kind = fs_inspect_target(folder).kind;
    struct strings names = fs_list(scratch, folder);
    bool is_foreign = !strings_contain(names, marker_name) &&
                      (strings_contain(names, "conda-forge") || strings_contain(names, "pypi"));
    if (is_foreign || (kind != FS_FOLDER && kind != FS_MISSING)) {
        error_set(err, ERROR_NOT_OURS, "%s is not a mirror that envfix made", folder);
        return error_hint(err, "Choose another folder with -o.");
    }
    return read_marker(scratch, folder, &(package_list){0}, err);
}

package_list export_missing(struct pool *pool, const char *folder, package_list packages)
{
    package_list missing = {0};
    EACH (package, packages) {
        struct digest digest;
        if (!file_digest(path_in_mirror(pool, folder, package), &digest, IGNORED_ERROR) ||
            !text_equal(digest.hex, package->sha256))
            LIST_ADD(pool, &missing, *package);
    }
    return missing;
}

static bool write_marker(const char *folder, package_list packages, struct error *err)
{
    SCOPED_POOL(scratch);
    cJSON *root = json_new_document(scratch);
    json_put_string(root, "notice",
                    "For internal use. NVIDIA's licences do not allow publishing these archives.");
    cJSON *list = cJSON_AddArrayToObject(root, "packages");
    EACH (package, packages)
        cJSON_AddItemToArray(list, cJSON_Duplicate(package->entry.node, true));
    return json_save(path_join(scratch, folder, marker_name), root, err);
}

static bool write_repodata(const char *folder, const char *subdir, package_list packages,
                           struct error *err)
{
    SCOPED_POOL(scratch);
    cJSON *root = json_new(scratch);
    json_put_string(cJSON_AddObjectToObject(root, "info"), "subdir", subdir);
    json_put_count(root, "repodata_version", 1);
    cJSON *tarballs = cJSON_AddObjectToObject(root, "packages");
    cJSON *zips = cJSON_AddObjectToObject(root, "packages.conda");
    EACH (package, packages)
        if (text_equal(package->subdir, subdir)) {
            cJSON *group = text_ends_with(package->file, ".conda") ? zips : tarballs;
            package_put_conda_record(cJSON_AddObjectToObject(group, package->file), package);
        }
    return json_save(text_format(scratch, "%s/conda-forge/%s/repodata.json", folder, subdir), root,
                     err);
}

static bool write_channel(const char *folder, package_list packages, struct error *err)
{
    SCOPED_POOL(scratch);
    struct strings subdirs = {0};
    STRINGS_ADD(scratch, &subdirs, "noarch"); /* clients reject a channel that lacks it */
    EACH (package, packages)
        strings_add_once(scratch, &subdirs, package->subdir);
    EACH (subdir, subdirs)
        if (!write_repodata(folder, *subdir, packages, err))
            return false;
    return true;
}

/* Names in a lock hold no character that HTML would need escaped. */
static bool write_page(const char *folder, struct text *links, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *page = text_format(scratch, "<!DOCTYPE html>\n<html><body>\n%s</body></html>\n",
                                   text_string(links));
    return file_replace(path_join(scratch, folder, "index.html"), page, err);
}

static bool write_index(const char *folder, package_list packages, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *index = path_join(scratch, folder, "pypi/simple");
    struct strings projects = {0};
    EACH (package, packages)
        if (package_is_wheel(package))
            strings_add_once(scratch, &projects, simple_index_project(scratch, package->name));
    struct text project_links = {.pool = scratch};
    EACH (project, projects) {
        struct text links = {.pool = scratch};
        EACH (package, packages)
            if (package_is_wheel(package) &&
                text_equal(simple_index_project(scratch, package->name), *project))
                text_addf(&links, "<a href=\"%s#sha256=%s\">%s</a><br>\n",
                          url_encode(scratch, package->file), package->sha256, package->file);
        if (!write_page(path_join(scratch, index, *project), &links, err))
            return false;
        text_addf(&project_links, "<a href=\"%s/\">%s</a><br>\n", *project, *project);
    }
    return write_page(index, &project_links, err);
}

static bool copy_archive(const struct store *store, const char *folder,
                         const struct package *package, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *path = path_in_mirror(scratch, folder, package);
    const char *temporary = text_format(scratch, "%s.envfix-new", path);
    file_remove_later(scratch, temporary);
    if (!file_copy(store_archive_path(scratch, store, package), temporary, err))
        return false;
    return fs_rename(temporary, path, err);
}

bool export_mirror(const struct store *store, const char *folder, package_list packages,
                   package_list missing, struct error *err)
{
    SCOPED_POOL(scratch);
    package_list before = {0};
    if (!read_marker(scratch, folder, &before, err))
        return false;
    /* The marker goes first, so that an interrupted run can be repeated. */
    if (!write_marker(folder, before, err))
        return false;
    EACH (package, missing)
        if (!copy_archive(store, folder, package, err))
            return false;

    package_list all = {0};
    package_merge(scratch, &all, packages);
    package_merge(scratch, &all, before);
    if (!write_channel(folder, all, err))
        return false;
    if (!write_index(folder, all, err))
        return false;
    return write_marker(folder, all, err);
}
