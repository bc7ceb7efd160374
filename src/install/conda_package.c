#include "install/conda_package.h"

#include "base/path.h"
#include "install/placeholder.h"
#include "install/script.h"

#include <string.h>

struct conda_path {
    const char *path;
    const char *placeholder; /* or NULL */
    bool binary;             /* how to replace the placeholder */
    bool no_link;
    const char *sha256; /* as declared, or NULL; for a symbolic link, that of its target */
    uint64_t size;
    bool is_folder;
};

typedef LIST(struct conda_path) conda_path_list;

static const char default_placeholder[] = "/opt/anaconda1anaconda2anaconda3";

static bool read_paths_json(struct pool *pool, const char *file, conda_path_list *paths,
                            struct error *err)
{
    struct json root;
    if (!json_load(pool, file, &root, err))
        return false;
    JSON_EACH (item, json_get(root, "paths")) {
        struct conda_path path = {
            .path = path_confine(pool, json_string(json_get(item, "_path"))),
            .placeholder = json_string_or(json_get(item, "prefix_placeholder"), NULL),
            .binary = text_equal(json_string_or(json_get(item, "file_mode"), NULL), "binary"),
            .no_link = json_bool_or(json_get(item, "no_link"), false),
            .sha256 = json_string_or(json_get(item, "sha256"), NULL),
            .size = json_count_or(json_get(item, "size_in_bytes"), 0),
            .is_folder = text_equal(json_string_or(json_get(item, "path_type"), NULL), "directory"),
        };
        if (!path.path)
            json_reject(json_get(item, "_path"), "a path inside the prefix");
        LIST_ADD(pool, paths, path);
    }
    return json_check(root, err);
}

/* Words separated by spaces, each perhaps in double quotes. */
static struct strings split_quoted(struct pool *pool, const char *line)
{
    struct strings words = {0};
    while (*(line += strspn(line, " "))) {
        bool quoted = *line == '"';
        size_t length = strcspn(line + quoted, quoted ? "\"" : " ");
        LIST_ADD(pool, &words, text_slice(pool, line + quoted, length));
        line += quoted + length;
        line += quoted && *line;
    }
    return words;
}

/* A line is "PLACEHOLDER MODE PATH", or a bare path. */
static void apply_has_prefix(struct pool *pool, const char *line, conda_path_list paths)
{
    struct strings words = split_quoted(pool, line);
    bool is_full = words.count == 3 &&
                   (text_equal(words.items[1], "text") || text_equal(words.items[1], "binary"));
    const char *named_path = is_full || words.count == 1 ? words.items[words.count - 1] : line;
    EACH (path, paths)
        if (text_equal(path->path, named_path)) {
            path->placeholder = is_full ? words.items[0] : default_placeholder;
            path->binary = is_full && text_equal(words.items[1], "binary");
        }
}

/* From info/paths.json, or in older packages from info/files, has_prefix and no_link. */
static bool read_paths(struct pool *pool, const struct tree *tree, conda_path_list *paths,
                       struct error *err)
{
    if (tree_find(tree, "info/paths.json"))
        return read_paths_json(pool, path_join(pool, tree->files, "info/paths.json"), paths, err);
    const char *files = tree_read_text(pool, tree, "info/files", err);
    if (!files)
        return false;
    const char *has_prefix = tree_read_text(pool, tree, "info/has_prefix", err);
    if (!has_prefix)
        return false;
    const char *no_link = tree_read_text(pool, tree, "info/no_link", err);
    if (!no_link)
        return false;
    struct strings copied = text_split(pool, no_link, "\n");
    EACH (file, text_split(pool, files, "\n"))
        LIST_ADD(pool, paths, {.path = *file, .no_link = strings_contain(copied, *file)});
    EACH (line, text_split(pool, has_prefix, "\n"))
        apply_has_prefix(pool, *line, *paths);
    return true;
}

enum { CONDA_HARD_LINK = 1 };

struct installer {
    struct pool *pool;
    struct staging *staging;
    const struct tree *tree;
    bool is_noarch_python;
    cJSON *files;
    cJSON *paths;
    deferred_file_list unchanged;
};

static const char *destination(const struct installer *installer, const char *path)
{
    const char *script = text_after(path, "python-scripts/");
    if (!installer->is_noarch_python)
        return path;
    return script ? path_join(installer->pool, installer->staging->layout->scripts, script)
                  : staging_locate(installer->staging, path);
}

static cJSON *record_path(const struct installer *installer, const char *path, const char *type)
{
    cJSON_AddItemToArray(installer->files, cJSON_CreateString(path));
    cJSON *item = json_append_object(installer->paths);
    json_put_string(item, "_path", path);
    json_put_string(item, "path_type", type);
    return item;
}

static bool add_binary(const struct staging *staging, const char *stored, const char *placeholder,
                       const struct tree_entry *entry, struct staged_file *file, struct error *err)
{
    SCOPED_POOL(scratch);
    struct file *copy = file_open(scratch, path_join(scratch, staging->root, file->path),
                                  entry->executable ? FS_CREATE_PROGRAM : FS_CREATE, err);
    struct sha256 *hash = sha256_start(scratch);
    if (!copy)
        return false;
    file_unbuffer(copy);
    if (!placeholder_copy_binary(stored, placeholder, staging->prefix, copy, hash, err))
        return error_wrap(err, "%s", file->path);
    file->digest = sha256_finish(hash);
    file->size = entry->size;
    return file_close(copy, err);
}

static bool add_with_prefix(const struct installer *installer, const struct conda_path *path,
                            const struct tree_entry *entry, struct staged_file *file,
                            struct error *err)
{
    SCOPED_POOL(scratch);
    const char *prefix = installer->staging->prefix;
    const char *stored = path_join(scratch, installer->tree->files, entry->path);
    struct text content = {.pool = scratch};
    if (path->binary)
        return add_binary(installer->staging, stored, path->placeholder, entry, file, err);
    if (!file_read(stored, &content, err))
        return false;
    content = placeholder_replace_text(&content, path->placeholder, prefix);
    content = script_fix_shebang(&content, prefix);
    return staging_add_bytes(installer->staging, &content, entry->executable, file, err);
}

static bool add_path(struct installer *installer, const struct conda_path *path, struct error *err)
{
    struct staging *staging = installer->staging;
    struct staged_file file = {.path = destination(installer, path->path)};
    if (path->is_folder) {
        record_path(installer, file.path, "directory");
        return fs_make_folders(path_join(installer->pool, staging->root, file.path), err);
    }
    const struct tree_entry *entry = tree_find(installer->tree, path->path);
    if (!entry)
        return error_set(err, ERROR_BAD_ARCHIVE, "it lists %s, but does not hold it", path->path);

    cJSON *item = record_path(installer, file.path, entry->link_target ? "softlink" : "hardlink");
    if (entry->link_target) {
        if (path->sha256)
            json_put_string(item, "sha256", path->sha256);
        json_put_count(item, "size_in_bytes", path->size);
        return staging_add_link(staging, file.path, entry->link_target, err);
    }
    /* As with conda, a Windows binary keeps its placeholder. */
    bool has_prefix =
        path->placeholder && *path->placeholder && !(system_is_windows && path->binary);
    bool ok = true;
    if (has_prefix)
        ok = add_with_prefix(installer, path, entry, &file, err);
    else if (path->no_link)
        ok = staging_add_stored(staging, installer->tree, entry, false, &file, err);
    else
        staging_defer(installer->pool, &installer->unchanged, entry, &file);
    if (!ok)
        return false;
    json_put_string(item, "sha256", entry->sha256);
    json_put_string(item, "sha256_in_prefix", file.digest.hex);
    json_put_count(item, "size_in_bytes", file.size);
    if (has_prefix) {
        json_put_string(item, "prefix_placeholder", path->placeholder);
        json_put_string(item, "file_mode", path->binary ? "binary" : "text");
    }
    return true;
}

static bool add_entry_points(const struct installer *installer, struct error *err)
{
    struct pool *pool = installer->pool;
    struct json link;
    if (!installer->is_noarch_python || !tree_find(installer->tree, "info/link.json"))
        return true;
    if (!json_load(pool, path_join(pool, installer->tree->files, "info/link.json"), &link, err))
        return false;
    EACH (definition, json_strings(json_get(json_get(link, "noarch"), "entry_points"))) {
        struct staged_file file;
        if (!script_add_entry_point(pool, installer->staging, *definition, &file, err))
            return false;
        cJSON *item = record_path(installer, file.path,
                                  system_is_windows ? "windows_python_entry_point_exe"
                                                    : "unix_python_entry_point");
        json_put_string(item, "sha256_in_prefix", file.digest.hex);
    }
    return json_check(link, err);
}

/* NVIDIA's licences, among others, ask that their text stays with the files. */
static bool add_licences(const struct installer *installer, const struct package *package,
                         struct error *err)
{
    EACH (entry, installer->tree->entries) {
        const char *name = text_after(entry->path, "info/licenses/");
        if (!name || entry->link_target)
            continue;
        struct staged_file file = {
            .path =
                text_format(installer->pool, "share/envfix/licences/%s/%s", package->name, name)};
        if (!staging_add_stored(installer->staging, installer->tree, entry, true, &file, err))
            return false;
        staging_record_own_file(installer->staging, file.path, entry->sha256);
    }
    return true;
}

bool conda_package_install(struct staging *staging, const struct package *package,
                           const struct tree *tree, struct error *err)
{
    SCOPED_POOL(scratch);
    cJSON *record = json_new(scratch);
    package_put_conda_record(record, package);
    json_put_string(record, "channel",
                    package->channel ? package->channel : package_source_id(package->source));
    /* conda exports and clones by this address, and conda-pack needs it too. */
    const char *url = package->url;
    if (!url && staging->conda_channel)
        url = path_join(scratch, path_join(scratch, staging->conda_channel, package->subdir),
                        package->file);
    if (url)
        json_put_string(record, "url", url);
    json_put_string(record, "fn", package->file);
    json_put_string(record, "installed_by", "envfix");
    /* conda-pack would pack from a source that exists, and the store's tree has no links. */
    cJSON *link = cJSON_AddObjectToObject(record, "link");
    json_put_string(link, "source", "");
    json_put_count(link, "type", CONDA_HARD_LINK);
    cJSON *paths_data = cJSON_AddObjectToObject(record, "paths_data");
    json_put_count(paths_data, "paths_version", 1);

    struct installer installer = {
        .pool = scratch,
        .staging = staging,
        .tree = tree,
        .is_noarch_python =
            text_equal(cJSON_GetStringValue(cJSON_GetObjectItem(record, "noarch")), "python"),
        .files = cJSON_AddArrayToObject(record, "files"),
        .paths = cJSON_AddArrayToObject(paths_data, "paths"),
    };
    conda_path_list paths = {0};
    if (!read_paths(scratch, tree, &paths, err))
        return false;
    EACH (path, paths)
        if (!add_path(&installer, path, err))
            return false;
    if (!staging_add_deferred(staging, tree, installer.unchanged, err))
        return false;
    const char *record_file = text_format(scratch, "conda-meta/%s-%s-%s.json", package->name,
                                          package->version, package->build);
    if (!add_entry_points(&installer, err))
        return false;
    if (!add_licences(&installer, package, err))
        return false;
    return staging_add_text(staging, record_file, json_print(scratch, record, true), err);
}
