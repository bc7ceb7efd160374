#include "repair/journal.h"

#include "base/path.h"
#include "host/layout.h"
#include "platform/process.h"
#include "util/file.h"
#include "util/json.h"
#include "util/log.h"

#include <string.h>

#define RECORD "journal.json" /* a journal is committed once it has this file */
#define ABSENT "absent"

struct entry {
    const char *path; /* from the root */
    bool was_there;
    const char *becomes; /* as file_state gives it */
};

struct journal {
    struct pool *pool;
    const char *root;
    const char *folder;
    const char *state; /* "applying", "applied" or "undoing" */
    LIST(struct entry) entries;
    struct strings new_folders; /* parents before their children */
};

static char *journal_folder(struct pool *pool, const char *root, unsigned number)
{
    return text_format(pool, "%s/%s/journal/%u", root, layout()->repairs, number);
}

static unsigned count_committed(const char *root)
{
    SCOPED_POOL(scratch);
    unsigned count = 0;
    while (fs_is_file(path_join(scratch, journal_folder(scratch, root, count + 1), RECORD)))
        count++;
    return count;
}

static struct journal next_journal(struct pool *pool, const char *root)
{
    const char *folder = journal_folder(pool, root, count_committed(root) + 1);
    return (struct journal){.pool = pool, .root = root, .folder = folder};
}

static void remove_empty_parents(const char *root, const char *path)
{
    SCOPED_POOL(scratch);
    do
        path = path_parent(scratch, path);
    while (strlen(path) > strlen(root) && fs_remove_if_empty(path));
}

/* journal.json goes first, so that what an interruption leaves counts as uncommitted. */
static bool discard(const struct journal *journal, struct error *err)
{
    SCOPED_POOL(scratch);
    if (!fs_remove(path_join(scratch, journal->folder, RECORD), err))
        return false;
    if (!fs_remove(journal->folder, err))
        return false;
    fs_remove_if_empty(path_parent(scratch, journal->folder));
    fs_remove_if_empty(path_join(scratch, journal->root, layout()->repairs));
    return true;
}

/* A file's hash, "link:" and a link's target, or ABSENT. NULL when it cannot be read. */
static const char *file_state(struct pool *pool, const char *path, struct error *err)
{
    struct digest digest;
    enum fs_kind kind = fs_inspect(path).kind;
    if (kind == FS_MISSING)
        return ABSENT;
    if (kind == FS_LINK)
        return text_format(pool, "link:%s", fs_read_link(pool, path));
    return file_digest(path, &digest, err) ? text_copy(pool, digest.hex) : NULL;
}

static bool save(const struct journal *journal, const char *state, struct error *err)
{
    SCOPED_POOL(scratch);
    cJSON *document = json_new_document(scratch);
    json_put_string(document, "state", state);
    json_put_strings(document, "new_folders", journal->new_folders);
    cJSON *entries = cJSON_AddArrayToObject(document, "entries");
    EACH (entry, journal->entries) {
        cJSON *item = json_append_object(entries);
        json_put_string(item, "path", entry->path);
        cJSON_AddBoolToObject(item, "was_there", entry->was_there);
        json_put_string(item, "becomes", entry->becomes);
    }
    return json_save(path_join(scratch, journal->folder, RECORD), document, err);
}

static const char *read_path(struct pool *pool, struct json value)
{
    if (!path_confine(pool, json_string(value)))
        json_reject(value, "a path inside the environment");
    return json_string(value);
}

static bool load_latest(struct pool *pool, const char *root, struct journal *journal,
                        struct error *err)
{
    struct json document;
    const char *latest = journal_folder(pool, root, count_committed(root));
    *journal = (struct journal){.pool = pool, .root = root, .folder = latest};
    if (!json_load(pool, path_join(pool, latest, RECORD), &document, err))
        return false;
    json_expect_format(document);
    journal->state = json_string(json_get(document, "state"));
    JSON_EACH (folder, json_get(document, "new_folders"))
        LIST_ADD(pool, &journal->new_folders, read_path(pool, folder));
    JSON_EACH (item, json_get(document, "entries"))
        LIST_ADD(pool, &journal->entries,
                 {.path = read_path(pool, json_get(item, "path")),
                  .was_there = json_bool_or(json_get(item, "was_there"), false),
                  .becomes = json_string(json_get(item, "becomes"))});
    return json_check(document, err);
}

static char *saved_path(struct pool *pool, const struct journal *journal, const struct entry *entry)
{
    return text_format(pool, "%s/saved/%td", journal->folder, entry - journal->entries.items);
}

/* This and `revert` can each be repeated from the start, wherever they were cut short. */
static bool apply(struct journal *journal, struct error *err)
{
    const char *staged = path_join(journal->pool, journal->folder, "new");
    EACH (entry, journal->entries) {
        SCOPED_POOL(scratch);
        const char *path = path_join(scratch, journal->root, entry->path);
        const char *saved = saved_path(scratch, journal, entry);
        const char *replacement = path_join(scratch, staged, entry->path);
        if (entry->was_there && !fs_exists(saved) && !file_move(path, saved, err))
            return false;
        if (fs_exists(replacement) && !file_move(replacement, path, err))
            return false;
    }
    /* Python would take an empty folder for a package, and pip for a broken record. */
    EACH (entry, journal->entries)
        if (text_equal(entry->becomes, ABSENT))
            remove_empty_parents(journal->root,
                                 path_join(journal->pool, journal->root, entry->path));
    if (!fs_remove(staged, err))
        return false;
    return save(journal, "applied", err);
}

static bool revert(struct journal *journal, struct error *err)
{
    EACH (entry, journal->entries) {
        SCOPED_POOL(scratch);
        const char *path = path_join(scratch, journal->root, entry->path);
        const char *saved = saved_path(scratch, journal, entry);
        if (!entry->was_there && !fs_remove(path, err))
            return false;
        if (entry->was_there && fs_exists(saved) && !file_move(saved, path, err))
            return false;
    }
    for (size_t i = journal->new_folders.count; i-- > 0;)
        fs_remove_if_empty(path_join(journal->pool, journal->root, journal->new_folders.items[i]));
    return discard(journal, err);
}

bool journal_recover(const char *root, size_t *restored, struct error *err)
{
    SCOPED_POOL(scratch);
    struct journal journal = next_journal(scratch, root);
    *restored = 0;
    if (fs_exists(path_join(scratch, root, layout()->repairs)) && !discard(&journal, err))
        return false;
    if (!journal_has_changes(root))
        return true;
    if (!load_latest(scratch, root, &journal, err))
        return false;
    if (text_equal(journal.state, "applied"))
        return true;
    bool is_undo = text_equal(journal.state, "undoing");
    log_info("Finishing %s that was interrupted.", is_undo ? "an undo" : "a repair");
    *restored = is_undo ? journal.entries.count : 0;
    return is_undo ? revert(&journal, err) : apply(&journal, err);
}

static void drop_unless_committed(void *resource)
{
    const struct journal *journal = resource;
    SCOPED_POOL(scratch);
    if (!fs_is_file(path_join(scratch, journal->folder, RECORD)))
        discard(journal, IGNORED_ERROR);
}

char *journal_begin(struct pool *pool, const char *root, struct error *err)
{
    struct journal *journal = POOL_NEW(pool, struct journal);
    *journal = next_journal(pool, root);
    pool_defer(pool, drop_unless_committed, journal);
    char *staged = path_join(pool, journal->folder, "new");
    return fs_make_folders(staged, err) ? staged : NULL;
}

/* What Python has compiled from a source file. */
static struct strings find_pyc(struct pool *pool, const char *path)
{
    struct strings files = {0};
    if (!text_ends_with(path, ".py"))
        return files;
    SCOPED_POOL(scratch);
    const char *cache = path_join(scratch, path_parent(scratch, path), "__pycache__");
    const char *stem = text_slice(scratch, path_name(path), strlen(path_name(path)) - strlen("py"));
    EACH (name, fs_list(scratch, cache))
        if (text_after(*name, stem))
            LIST_ADD(pool, &files, path_join(pool, cache, *name));
    return files;
}

static void list_staged(struct journal *journal, const char *relative, struct strings *paths)
{
    struct pool *pool = journal->pool;
    const char *staged = text_format(pool, "%s/new/%s", journal->folder, relative);
    EACH (name, fs_list(pool, staged)) {
        const char *inner = *relative ? path_join(pool, relative, *name) : *name;
        const char *path = path_join(pool, journal->root, inner);
        if (fs_inspect(path_join(pool, staged, *name)).kind != FS_FOLDER) {
            LIST_ADD(pool, paths, path);
            continue;
        }
        if (!fs_exists(path))
            LIST_ADD(pool, &journal->new_folders, inner);
        list_staged(journal, inner, paths);
    }
}

static int compare_paths(const void *a, const void *b)
{
    return path_compare(*(const char *const *)a, *(const char *const *)b);
}

static bool check_none_held(const struct journal *journal, struct error *err)
{
    struct strings paths = {0};
    EACH (entry, journal->entries)
        if (!text_ends_with(entry->path, ".py") && !text_ends_with(entry->path, ".pyc"))
            LIST_ADD(journal->pool, &paths, path_join(journal->pool, journal->root, entry->path));
    return process_check_none_holds(paths, err);
}

bool journal_commit(const char *root, struct strings removals, struct error *err)
{
    SCOPED_POOL(scratch);
    struct journal journal = next_journal(scratch, root);
    struct strings paths = {0};
    strings_add_all(scratch, &paths, removals);
    list_staged(&journal, "", &paths);
    for (size_t i = paths.count; i-- > 0;)
        strings_add_all(scratch, &paths, find_pyc(scratch, paths.items[i]));
    LIST_SORT(paths, compare_paths);

    EACH (path, paths) {
        const char *relative = path_below(*path, root);
        bool is_duplicate = path > paths.items && path_compare(path[-1], *path) == 0;
        if (!relative || is_duplicate || fs_inspect(*path).kind == FS_FOLDER)
            continue;
        const char *becomes =
            file_state(scratch, text_format(scratch, "%s/new/%s", journal.folder, relative), err);
        if (!becomes)
            return false;
        if (fs_exists(*path) || !text_equal(becomes, ABSENT))
            LIST_ADD(scratch, &journal.entries,
                     {.path = relative, .was_there = fs_exists(*path), .becomes = becomes});
    }
    if (!check_none_held(&journal, err) || !save(&journal, "applying", err))
        return false;
    return apply(&journal, err);
}

bool journal_has_changes(const char *root)
{
    return count_committed(root) > 0;
}

static bool check_unchanged(const struct journal *journal, struct error *err)
{
    EACH (entry, journal->entries) {
        SCOPED_POOL(scratch);
        const char *path = path_join(scratch, journal->root, entry->path);
        const char *state =
            text_ends_with(path, ".pyc") ? entry->becomes : file_state(scratch, path, err);
        if (!state)
            return false;
        if (!text_equal(state, entry->becomes)) {
            error_set(err, ERROR_CHANGED, "%s has changed since the repair, so nothing was undone",
                      path);
            return error_hint(err, "Put it back as the repair left it, then undo again.");
        }
    }
    return true;
}

static bool remove_bytecode(const struct journal *journal, struct error *err)
{
    EACH (entry, journal->entries) {
        SCOPED_POOL(scratch);
        EACH (file, find_pyc(scratch, path_join(scratch, journal->root, entry->path))) {
            if (!fs_remove(*file, err))
                return false;
            fs_remove_if_empty(path_parent(scratch, *file));
        }
    }
    return true;
}

bool journal_undo(const char *root, size_t *count, struct error *err)
{
    SCOPED_POOL(scratch);
    struct journal journal;
    if (!load_latest(scratch, root, &journal, err))
        return false;
    if (!check_none_held(&journal, err) || !check_unchanged(&journal, err))
        return false;
    *count = journal.entries.count;
    if (!remove_bytecode(&journal, err))
        return false;
    if (!save(&journal, "undoing", err))
        return false;
    return revert(&journal, err);
}
