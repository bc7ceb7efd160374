#include "env/own_files.h"

#include "base/path.h"
#include "env/environment.h"
#include "host/layout.h"
#include "util/file.h"

#include <string.h>

/* The first release wrote its settings just before the manifest. */
enum { MAX_SETTINGS_AGE_S = 60 };

struct search {
    struct pool *pool;
    const char *root;
    struct fs_info manifest;
    own_file_list files;
};

static void add_file(struct search *search, const char *path)
{
    if (fs_exists(path_join(search->pool, search->root, path)))
        LIST_ADD(search->pool, &search->files, {.path = path});
}

static void add_matching(struct search *search, const char *folder, const char *pattern)
{
    struct pool *pool = search->pool;
    EACH (entry, fs_entries(pool, path_join(pool, search->root, folder))) {
        const char *path = path_join(pool, folder, entry->name);
        if (!text_matches(entry->name, pattern))
            continue;
        if (entry->is_folder)
            add_matching(search, path, pattern);
        else
            add_file(search, path);
    }
}

struct strings own_files_settings(struct pool *pool, const char *site_packages)
{
    struct strings paths = {0};
    STRINGS_ADD(pool, &paths, path_join(pool, site_packages, HOOK_SETTINGS),
                ENVIRONMENT_CONSTRAINTS, ENVIRONMENT_PINS, layout()->pip_settings, "pyvenv.cfg");
    return paths;
}

static void add_settings(struct search *search, const char *site_packages)
{
    EACH (path, own_files_settings(search->pool, site_packages)) {
        struct fs_info info = fs_inspect(path_join(search->pool, search->root, *path));
        bool is_edited = fs_is_newer(info, search->manifest) ||
                         info.modified < search->manifest.modified - MAX_SETTINGS_AGE_S;
        if (info.kind != FS_MISSING)
            LIST_ADD(search->pool, &search->files,
                     {.path = *path,
                      .sha256 = is_edited ? "" : NULL,
                      .original = is_edited
                                      ? NULL
                                      : file_text_or_empty(search->pool, search->root, *path)});
    }
}

/* A record is listed with its hash, because a copy of the prefix has other times. */
static void add_record(struct search *search, const char *path)
{
    struct digest digest = file_try_digest(path_join(search->pool, search->root, path));
    LIST_ADD(search->pool, &search->files,
             {.path = path, .sha256 = text_copy(search->pool, digest.hex)});
}

static void add_records(struct search *search, const char *site_packages)
{
    struct pool *pool = search->pool;
    /* The first release wrote no URL. Later ones do, and sign the record.
     */
    EACH (name, fs_list(pool, path_join(pool, search->root, "conda-meta"))) {
        const char *path = path_join(pool, "conda-meta", *name);
        if (!text_ends_with(path, ".json"))
            continue;
        const char *record = file_text_or_empty(pool, search->root, path);
        bool is_later =
            fs_is_newer(fs_inspect(path_join(pool, search->root, path)), search->manifest);
        if (!strstr(record, "\"url\":") || (!is_later && strstr(record, "\"installed_by\":")))
            add_record(search, path);
    }
    /* What `repair` has installed since is not the stack's, although envfix wrote it. */
    bool is_repaired = fs_is_folder(path_join(pool, search->root, layout()->repairs));
    EACH (name, fs_list(pool, path_join(pool, search->root, site_packages))) {
        const char *folder = path_join(pool, site_packages, *name);
        const char *record = path_join(pool, folder, "RECORD");
        bool is_later =
            fs_is_newer(fs_inspect(path_join(pool, search->root, record)), search->manifest);
        if (text_ends_with(folder, ".dist-info") && !(is_repaired && is_later) &&
            text_equal(file_text_or_empty(pool, search->root, path_join(pool, folder, "INSTALLER")),
                       "envfix\n"))
            add_record(search, record);
    }
}

own_file_list own_files_guess(struct pool *pool, const char *root)
{
    struct search search = {.pool = pool,
                            .root = root,
                            .manifest = fs_inspect(path_join(pool, root, ENVIRONMENT_MANIFEST))};
    const char *site_packages = environment_site_packages(pool, root);
    if (search.manifest.kind == FS_MISSING || !site_packages)
        return search.files;
    site_packages = path_below(site_packages, root);
    add_settings(&search, site_packages);
    add_records(&search, site_packages);
    add_matching(&search, site_packages, "_envfix.py");
    add_matching(&search, site_packages, "envfix.pth");
    add_matching(&search, "share/envfix/licences", "*");
    add_file(&search, ENVIRONMENT_BASHRC);
    add_file(&search, ENVIRONMENT_ZDOTDIR "/.zshenv");
    add_file(&search, LAYOUT_LIBDEVICE);
    add_file(&search, layout()->ptxas);

    struct environment environment;
    if (environment_open(pool, root, &environment, IGNORED_ERROR) && environment.stack.cudnn_from) {
        add_matching(&search, layout()->libraries, "*cudnn*");
        add_matching(&search, "include", "cudnn*.h");
    }
    return search.files;
}

own_file_list own_files_read(struct pool *pool, const char *root)
{
    own_file_list files = {0};
    struct json document;
    if (!json_load(pool, path_join(pool, root, OWN_FILES), &document, IGNORED_ERROR))
        return own_files_guess(pool, root);
    json_expect_format(document);
    JSON_EACH (item, json_get(document, "files"))
        LIST_ADD(pool, &files,
                 {.path = json_string(json_get(item, "path")),
                  .sha256 = json_string_or(json_get(item, "sha256"), NULL),
                  .original = json_string_or(json_get(item, "original"), NULL)});
    return json_check(document, IGNORED_ERROR) ? files : own_files_guess(pool, root);
}

struct own_file *own_files_find(own_file_list files, const char *path)
{
    EACH (file, files)
        if (path_compare(file->path, path) == 0)
            return file;
    return NULL;
}

bool own_files_is_unchanged(const char *root, const struct own_file *file)
{
    SCOPED_POOL(scratch);
    const char *path = path_join(scratch, root, file->path);
    if (file->sha256)
        return file_has_digest(path, file->sha256);
    return !fs_is_newer(fs_inspect(path),
                        fs_inspect(path_join(scratch, root, ENVIRONMENT_MANIFEST)));
}
