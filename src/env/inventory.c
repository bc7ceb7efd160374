#include "env/inventory.h"

#include "base/path.h"
#include "env/site_packages.h"
#include "format/wheel_record.h"
#include "host/layout.h"
#include "util/file.h"

#include <string.h>

enum { MAX_SCRIPT_BYTES = 4096 };

static struct owner *add_owner(struct pool *pool, struct inventory *inventory, enum owner_kind kind,
                               const char *name, const char *version, const char *record)
{
    const struct own_file *own = record ? own_files_find(inventory->own_files, record) : NULL;
    bool is_from_stack = own && own_files_is_unchanged(inventory->root, own);
    struct owner *owner = POOL_NEW(pool, struct owner);
    *owner = (struct owner){.kind = kind, .name = name, .version = version, .record = record};
    owner->is_added = kind != OWNER_ENVFIX && !is_from_stack;
    LIST_ADD(pool, &inventory->owners, owner);
    return owner;
}

/* Skips a file with no path, which lies outside the prefix. */
static void add_file(struct pool *pool, struct owner *owner, struct owned_file file)
{
    file.owner = owner;
    if (file.path && *file.path)
        LIST_ADD(pool, &owner->files, file);
}

static void add_tree(struct pool *pool, const char *root, struct owner *owner, const char *folder)
{
    EACH (entry, fs_entries(pool, path_join(pool, root, folder))) {
        const char *path = path_join(pool, folder, entry->name);
        add_file(pool, owner, (struct owned_file){.path = path, .is_folder = entry->is_folder});
        if (entry->is_folder)
            add_tree(pool, root, owner, path);
    }
}

static struct owned_file read_conda_path(struct pool *pool, struct json item)
{
    const char *type = json_string_or(json_get(item, "path_type"), "");
    const char *packaged = json_string_or(json_get(item, "sha256"), NULL);
    struct owned_file file = {
        .path = path_confine(pool, json_string(json_get(item, "_path"))),
        .sha256 = json_string_or(json_get(item, "sha256_in_prefix"), packaged),
        .size = json_count_or(json_get(item, "size_in_bytes"), 0),
        .is_link = text_equal(type, "softlink"),
        .is_folder = text_equal(type, "directory"),
        .holds_prefix = json_get(item, "prefix_placeholder").node != NULL,
    };
    /* micromamba does not record placeholders, but the two hashes show them. */
    if (!file.is_link && packaged && !text_equal(file.sha256, packaged))
        file.holds_prefix = true;
    return file;
}

static void read_conda_record(struct pool *pool, struct inventory *inventory, const char *path)
{
    struct json record;
    if (!json_load(pool, path_join(pool, inventory->root, path), &record, IGNORED_ERROR))
        return;
    struct owner *owner =
        add_owner(pool, inventory, OWNER_CONDA, json_string(json_get(record, "name")),
                  json_string(json_get(record, "version")), path);
    JSON_EACH (item, json_get(json_get(record, "paths_data"), "paths"))
        add_file(pool, owner, read_conda_path(pool, item));
    add_file(pool, owner, (struct owned_file){.path = path});
}

static const char *relative_to_root(struct pool *pool, const char *root, const char *folder,
                                    const char *path)
{
    return path_below(
        path_normalize(pool, path_is_absolute(path) ? path : path_join(pool, folder, path)), root);
}

/* A conda package brings pip's record along, sometimes with pip named as the installer. */
static bool belongs_to_conda(const struct inventory *inventory, const char *record)
{
    SCOPED_POOL(scratch);
    EACH (owner, inventory->owners)
        if ((*owner)->kind == OWNER_CONDA)
            EACH (file, (*owner)->files)
                if (path_compare(file->path, record) == 0)
                    return file_has_digest(path_join(scratch, inventory->root, record),
                                           file->sha256);
    return false;
}

static void read_pip_record(struct pool *pool, struct inventory *inventory,
                            const struct distribution *distribution)
{
    const char *root = inventory->root;
    const char *metadata = distribution->metadata;
    bool is_egg = text_ends_with(metadata, ".egg-info");
    const char *record = path_join(pool, metadata, is_egg ? "installed-files.txt" : "RECORD");
    const char *text = file_try_read_text(pool, record);
    if (!text || belongs_to_conda(inventory, path_below(record, root)))
        return;
    struct owner *owner = add_owner(pool, inventory, OWNER_PIP, distribution->project,
                                    distribution->version, path_below(record, root));
    if (is_egg) {
        EACH (line, text_split(pool, text, "\n"))
            add_file(pool, owner,
                     (struct owned_file){.path = relative_to_root(pool, root, metadata, *line)});
        add_file(pool, owner, (struct owned_file){.path = owner->record});
        return;
    }
    EACH (row, wheel_record_parse(pool, text)) {
        const char *path = relative_to_root(pool, root, distribution->site, row->path);
        add_file(pool, owner,
                 (struct owned_file){.path = path, .sha256 = row->sha256, .size = row->size});
    }
}

static bool is_setuptools_script(const char *path)
{
    SCOPED_POOL(scratch);
    struct text content = {.pool = scratch};
    struct fs_info info = fs_inspect(path);
    return info.kind == FS_FILE && info.size < MAX_SCRIPT_BYTES &&
           file_read(path, &content, IGNORED_ERROR) && strstr(content.data, "\n# EASY-INSTALL-");
}

static void read_editable(struct pool *pool, struct inventory *inventory)
{
    struct owner *owner = add_owner(pool, inventory, OWNER_EDITABLE, "editable installs", "", NULL);
    EACH (name, fs_list(pool, path_join(pool, inventory->root, inventory->site_packages)))
        if (text_ends_with(*name, ".egg-link") ||
            TEXT_MATCHES_ANY(*name, "easy-install.pth", PROJECT_PATHS))
            add_file(pool, owner,
                     (struct owned_file){.path = path_join(pool, inventory->site_packages, *name)});
    if (owner->files.count == 0)
        return;
    EACH (name, fs_list(pool, path_join(pool, inventory->root, layout()->scripts))) {
        const char *path = path_join(pool, layout()->scripts, *name);
        if (is_setuptools_script(path_join(pool, inventory->root, path)))
            add_file(pool, owner, (struct owned_file){.path = path});
    }
}

/* The relay's engine, the programs, and programs whose replacement was interrupted. */
static struct strings list_inner_prefixes(struct pool *pool, const struct inventory *inventory)
{
    static const char *const programs[] = {ENVIRONMENT_PROGRAMS,
                                           "." ENVIRONMENT_PROGRAMS ".envfix-old"};
    struct strings folders = {0};
    if (own_files_find(inventory->own_files, ENVIRONMENT_ENGINE "/" ENVIRONMENT_MANIFEST))
        STRINGS_ADD(pool, &folders, ENVIRONMENT_ENGINE);
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (fs_is_file(
                text_format(pool, "%s/%s/" ENVIRONMENT_MANIFEST, inventory->root, programs[i])))
            STRINGS_ADD(pool, &folders, programs[i]);
    return folders;
}

/* Its packages are left out of the owners, so that none is taken for one of the prefix's own. */
static void add_inner_files(struct pool *pool, struct inventory *inventory, const char *folder)
{
    struct inventory inner = inventory_read(pool, path_join(pool, inventory->root, folder));
    EACH (each, inner.owners) {
        struct owner *owner = POOL_NEW(pool, struct owner);
        *owner = **each;
        owner->record = owner->record ? path_join(pool, folder, owner->record) : NULL;
        owner->is_added |= !text_equal(folder, ENVIRONMENT_ENGINE);
        EACH (file, owner->files) {
            file->path = path_join(pool, folder, file->path);
            file->owner = owner;
        }
        LIST_ADD_ALL(pool, &inventory->by_path, owner->files);
    }
}

bool inventory_is_program_link(const char *root, const char *path)
{
    SCOPED_POOL(scratch);
    const char *target = fs_read_link(scratch, path_join(scratch, root, path));
    return text_equal(text_after(target, "../" ENVIRONMENT_PROGRAMS "/"), path);
}

static int compare_paths(const void *a, const void *b)
{
    return path_compare(((const struct owned_file *)a)->path, ((const struct owned_file *)b)->path);
}

struct inventory inventory_read(struct pool *pool, const char *root)
{
    struct inventory inventory = {
        .root = root, .manifest = fs_inspect(path_join(pool, root, ENVIRONMENT_MANIFEST))};
    if (inventory.manifest.kind == FS_MISSING)
        return inventory;
    inventory.own_files = own_files_read(pool, root);
    struct owner *envfix = add_owner(pool, &inventory, OWNER_ENVFIX, "envfix", "", NULL);
    EACH (file, inventory.own_files)
        add_file(pool, envfix, (struct owned_file){.path = file->path, .sha256 = file->sha256});
    struct owner *repairs = add_owner(pool, &inventory, OWNER_REPAIRS, "repairs", "", NULL);
    add_tree(pool, root, repairs, path_join(pool, layout()->repairs, "journal"));
    add_tree(pool, root, repairs, path_join(pool, layout()->repairs, "runtime"));

    EACH (name, fs_list(pool, path_join(pool, root, "conda-meta")))
        if (text_ends_with(*name, ".json"))
            read_conda_record(pool, &inventory, path_join(pool, "conda-meta", *name));
    const char *site_packages = environment_site_packages(pool, root);
    if (site_packages) {
        struct site_packages sites = {0};
        inventory.site_packages = path_below(site_packages, root);
        site_packages_add_folder(pool, &sites, site_packages);
        EACH (distribution, sites.distributions)
            read_pip_record(pool, &inventory, distribution);
        read_editable(pool, &inventory);
    }

    EACH (owner, inventory.owners)
        LIST_ADD_ALL(pool, &inventory.by_path, (*owner)->files);
    inventory.inner_prefixes = list_inner_prefixes(pool, &inventory);
    EACH (folder, inventory.inner_prefixes)
        add_inner_files(pool, &inventory, *folder);
    LIST_SORT(inventory.by_path, compare_paths);
    return inventory;
}

/* The index of the first file that does not sort before `path`. */
static size_t lower_bound(const struct inventory *inventory, const char *path)
{
    size_t low = 0;
    for (size_t high = inventory->by_path.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (path_compare(inventory->by_path.items[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_path_at(const struct inventory *inventory, size_t index, const char *path)
{
    return index < inventory->by_path.count &&
           path_compare(inventory->by_path.items[index].path, path) == 0;
}

/* Files that Python, conda, fontconfig and envfix write as they run, and that are safe to delete.
 */
static bool is_generated(const char *path)
{
    return TEXT_MATCHES_ANY(path, "*__pycache__/*.pyc", "*__pycache__/*.pyc.*", ENVIRONMENT_HISTORY,
                            "conda-meta/*lock", ".messages.txt", ENVIRONMENT_MANIFEST,
                            ENVIRONMENT_REQUEST, ENVIRONMENT_RECORD, OWN_FILES,
                            "etc/envfix/envfix-*/requirements.txt", "*.envfix-new",
                            ("." ENVIRONMENT_PROGRAMS ".envfix-new/*"),
                            ("." ENVIRONMENT_PROGRAMS ".envfix-trash/*"), "var/cache/fontconfig/*");
}

static bool is_as_recorded(const struct inventory *inventory, const struct owned_file *file)
{
    SCOPED_POOL(scratch);
    const char *path = path_join(scratch, inventory->root, file->path);
    const struct owner *owner = file->owner;
    struct fs_info info = fs_inspect(path);
    if (owner->kind == OWNER_EDITABLE || owner->kind == OWNER_REPAIRS)
        return true;
    if (info.kind == FS_LINK)
        return (file->is_link || !file->sha256) &&
               path_link_is_confined(file->path, fs_read_link(scratch, path));
    if (info.kind != FS_FILE)
        return false;
    if (!file->sha256) {
        const char *record = owner->record ? owner->record : ENVIRONMENT_MANIFEST;
        return !fs_is_newer(info, fs_inspect(path_join(scratch, inventory->root, record)));
    }
    /* Most of the bytes are in binaries that the store shares, and these need no reading. */
    if (info.has_other_names && info.is_read_only && info.size == file->size &&
        !fs_is_newer(info, inventory->manifest))
        return true;
    return file_has_digest(path, file->sha256);
}

enum file_origin inventory_origin(const struct inventory *inventory, const char *path)
{
    const char *inner_path = path;
    EACH (folder, inventory->inner_prefixes)
        if (path_below(path, *folder))
            inner_path = path_below(path, *folder);
    if (inventory->manifest.kind != FS_MISSING && is_generated(inner_path))
        return ORIGIN_INSTALLED;
    if (path_below(path, "bin") && inventory_is_program_link(inventory->root, path))
        return ORIGIN_INSTALLED;
    enum file_origin origin = ORIGIN_USER;
    /* Several packages may list one path. */
    for (size_t i = lower_bound(inventory, path); is_path_at(inventory, i, path); i++) {
        if (is_as_recorded(inventory, &inventory->by_path.items[i]))
            return ORIGIN_INSTALLED;
        origin = ORIGIN_EDITED;
    }
    return origin;
}

bool inventory_has_folder(const struct inventory *inventory, const char *folder)
{
    SCOPED_POOL(scratch);
    size_t first = lower_bound(inventory, text_format(scratch, "%s/", folder));
    return is_path_at(inventory, lower_bound(inventory, folder), folder) ||
           (first < inventory->by_path.count &&
            path_below(inventory->by_path.items[first].path, folder));
}

bool inventory_lacks_files(const struct inventory *inventory)
{
    EACH (file, inventory->by_path) {
        SCOPED_POOL(scratch);
        if (file->owner->kind == OWNER_PIP && !file->owner->is_added &&
            !fs_exists(path_join(scratch, inventory->root, file->path)))
            return true;
    }
    return false;
}
