#include "install/wheel.h"

#include "base/path.h"
#include "format/settings.h"
#include "format/version.h"
#include "format/wheel_record.h"
#include "install/script.h"
#include "util/file.h"

#include <string.h>

struct installer {
    struct pool *pool;
    struct staging *staging;
    const char *dist_info; /* the folder's name, which old wheels do not normalise */
    struct text record;
    deferred_file_list modules; /* files that go to site-packages under their own paths */
};

static void add_record_row(struct installer *installer, const struct staged_file *file)
{
    SCOPED_POOL(pool);
    const char *path = path_relative(pool, installer->staging->site_packages, file->path);
    if (strpbrk(path, ",\"\n"))
        path = text_format(pool, "\"%s\"", text_replace(pool, path, "\"", "\"\""));
    text_addf(&installer->record, "%s,%s\n", path,
              wheel_record_hash_and_size(pool, file->digest.hex, file->size));
}

static char *metadata_path(const struct installer *installer, const char *name)
{
    return text_format(installer->pool, "%s/%s/%s", installer->staging->site_packages,
                       installer->dist_info, name);
}

static bool add_metadata(struct installer *installer, const char *name, const char *content,
                         struct error *err)
{
    struct text text = {.pool = installer->pool};
    text_add(&text, content);
    struct staged_file file = {.path = metadata_path(installer, name)};
    if (!staging_add_bytes(installer->staging, &text, false, &file, err))
        return false;
    add_record_row(installer, &file);
    return true;
}

static bool finish_record(struct installer *installer, struct error *err)
{
    if (!add_metadata(installer, "INSTALLER", "envfix\n", err))
        return false;
    text_addf(&installer->record, "%s/RECORD,,\n", installer->dist_info);
    return staging_add_text(installer->staging, metadata_path(installer, "RECORD"),
                            installer->record.data, err);
}

static bool is_in_data_folder(const char *path)
{
    SCOPED_POOL(scratch);
    size_t top_length = strcspn(path, "/");
    return path[top_length] && text_matches(text_slice(scratch, path, top_length), "*-*.data");
}

/* Files under NAME-VERSION.data/SCHEME/ go to the scheme's folder. NULL for an unknown scheme. */
static const char *destination(struct pool *pool, const struct staging *staging,
                               const struct package *package, const char *path, bool *is_script)
{
    *is_script = false;
    if (!is_in_data_folder(path))
        return path_join(pool, staging->site_packages, path);

    const struct setting schemes[] = {
        {"purelib/", staging->site_packages},
        {"platlib/", staging->site_packages},
        {"scripts/", staging->layout->scripts},
        {"headers/", path_join(pool, staging->headers, package->name)},
        {"data/", "."},
    };
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        const char *rest = text_after(strchr(path, '/') + 1, schemes[i].key);
        *is_script = text_equal(schemes[i].key, "scripts/");
        if (rest)
            return path_confine(pool, path_join(pool, schemes[i].value, rest));
    }
    return NULL;
}

static bool add_script(struct installer *installer, const char *stored, struct staged_file *file,
                       struct error *err)
{
    SCOPED_POOL(scratch);
    struct text original = {.pool = scratch};
    if (!file_read(stored, &original, err))
        return false;
    struct text script = {.pool = scratch};
    size_t body = 0;
    if (text_after(original.data, "#!python")) {
        size_t line_length = strcspn(original.data, "\n");
        const char *line = text_slice(scratch, original.data, line_length);
        const char *arguments = text_trim(scratch, line + strcspn(line, TEXT_SPACE));
        text_add(&script, script_shebang(scratch, installer->staging->interpreter, arguments));
        body = line_length + (line_length < original.length);
    }
    text_add_bytes(&script, original.data + body, original.length - body);
    return staging_add_bytes(installer->staging, &script, true, file, err);
}

static bool add_file(struct installer *installer, const struct package *package,
                     const struct tree *tree, const struct tree_entry *entry, struct error *err)
{
    SCOPED_POOL(pool);
    bool is_script;
    struct staged_file file = {
        .path = destination(pool, installer->staging, package, entry->path, &is_script)};
    if (!file.path || entry->link_target)
        return error_set(err, ERROR_BAD_ARCHIVE, "%s has no place in a wheel", entry->path);
    const char *metadata = text_after(entry->path, installer->dist_info);
    if (text_equal(metadata, "/RECORD") || text_equal(metadata, "/INSTALLER"))
        return true;
    bool ok = true;
    if (is_script) {
        ok = add_script(installer, path_join(pool, tree->files, entry->path), &file, err);
    } else if (is_in_data_folder(entry->path)) {
        ok = staging_add_stored(installer->staging, tree, entry, true, &file, err);
    } else {
        staging_defer(installer->pool, &installer->modules, entry, &file);
    }
    if (!ok)
        return false;
    add_record_row(installer, &file);
    return true;
}

static bool add_entry_points(struct installer *installer, const struct tree *tree,
                             struct error *err)
{
    struct pool *pool = installer->pool;
    const char *text =
        tree_read_text(pool, tree, path_join(pool, installer->dist_info, "entry_points.txt"), err);
    setting_list entries = {0};
    if (!text || !settings_parse_ini(pool, text, &entries, err))
        return error_wrap(err, "entry_points.txt");
    EACH (entry, entries) {
        const char *name = text_after(entry->key, "console_scripts.");
        if (!name)
            name = text_after(entry->key, "gui_scripts.");
        struct staged_file file;
        if (!name)
            continue;
        if (!script_add_entry_point(pool, installer->staging,
                                    text_format(pool, "%s=%s", name, entry->value), &file, err))
            return false;
        add_record_row(installer, &file);
    }
    return true;
}

static const char *find_dist_info(struct pool *pool, const struct tree *tree, struct error *err)
{
    EACH (entry, tree->entries) {
        const char *folder = path_parent(pool, entry->path);
        if (!text_ends_with(entry->path, ".dist-info/WHEEL") || strchr(folder, '/'))
            continue;
        const char *text = tree_read_text(pool, tree, entry->path, err);
        if (!text)
            return NULL;
        const char *version = strstr(text, "Wheel-Version:");
        if (version && version_field(version + strlen("Wheel-Version:"), 0) == 1)
            return folder;
    }
    error_set(err, ERROR_BAD_ARCHIVE, "it is not a wheel of version 1");
    return NULL;
}

bool wheel_install(struct staging *staging, const struct package *package, const struct tree *tree,
                   struct error *err)
{
    SCOPED_POOL(scratch);
    struct installer installer = {.pool = scratch, .staging = staging, .record.pool = scratch};
    installer.dist_info = find_dist_info(scratch, tree, err);
    if (!installer.dist_info)
        return false;
    EACH (entry, tree->entries)
        if (!add_file(&installer, package, tree, entry, err))
            return false;
    if (!staging_add_deferred(staging, tree, installer.modules, err))
        return false;
    if (!add_entry_points(&installer, tree, err))
        return false;
    return finish_record(&installer, err);
}

bool wheel_install_alias(struct staging *staging, const char *name, const char *provider,
                         const char *version, bool requires_provider, struct error *err)
{
    SCOPED_POOL(scratch);
    struct installer installer = {.pool = scratch, .staging = staging, .record.pool = scratch};
    installer.dist_info =
        text_format(scratch, "%s-%s.dist-info", text_replace(scratch, name, "-", "_"), version);
    struct text metadata = {.pool = scratch};
    text_addf(&metadata,
              "Metadata-Version: 2.1\nName: %s\nVersion: %s\n"
              "Summary: Stands for %s, so that pip does not overwrite it\n",
              name, version, provider);
    if (requires_provider)
        text_addf(&metadata, "Requires-Dist: %s==%s\n", provider, version);
    if (!add_metadata(&installer, "METADATA", text_string(&metadata), err))
        return false;
    return finish_record(&installer, err);
}
