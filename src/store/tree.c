#include "store/tree.h"

#include "base/path.h"
#include "format/wheel_record.h"
#include "util/file.h"
#include "util/json.h"
#include "util/log.h"

#include <stdlib.h>
#include <string.h>

bool tree_save(const char *root, const struct tree *tree, struct error *err)
{
    SCOPED_POOL(scratch);
    cJSON *document = json_new_document(scratch);
    cJSON *list = cJSON_AddArrayToObject(document, "entries");
    EACH (entry, tree->entries) {
        cJSON *item = json_append_object(list);
        json_put_string(item, "path", entry->path);
        if (entry->link_target) {
            json_put_string(item, "link", entry->link_target);
            continue;
        }
        json_put_string(item, "sha256", entry->sha256);
        json_put_count(item, "size", entry->size);
        json_put_count(item, "modified", (uint64_t)entry->modified);
        cJSON_AddBoolToObject(item, "executable", entry->executable);
    }
    return file_replace(path_join(scratch, root, "tree.json"), json_print(scratch, document, false),
                        err);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct tree_entry *)a)->path, ((const struct tree_entry *)b)->path);
}

static struct tree_entry read_entry(struct json item)
{
    struct tree_entry entry = {
        .path = json_string(json_get(item, "path")),
        .link_target = json_string_or(json_get(item, "link"), NULL),
    };
    if (entry.link_target)
        return entry;
    entry.sha256 = json_string(json_get(item, "sha256"));
    entry.size = json_count(json_get(item, "size"));
    entry.modified = (int64_t)json_count(json_get(item, "modified"));
    entry.executable = json_bool_or(json_get(item, "executable"), false);
    if (!sha256_is_valid(entry.sha256))
        json_reject(json_get(item, "sha256"), "a hash");
    return entry;
}

bool tree_load(struct pool *pool, const char *root, struct tree *tree, struct error *err)
{
    struct json document;
    if (!json_load(pool, path_join(pool, root, "tree.json"), &document, err))
        return false;
    json_expect_format(document);
    *tree = (struct tree){.files = path_join(pool, root, "files")};
    JSON_EACH (item, json_get(document, "entries"))
        LIST_ADD(pool, &tree->entries, read_entry(item));
    LIST_SORT(tree->entries, compare_paths);
    return json_check(document, err);
}

bool tree_is_intact(const char *root)
{
    SCOPED_POOL(scratch);
    struct tree tree;
    if (!tree_load(scratch, root, &tree, IGNORED_ERROR))
        return false;
    EACH (entry, tree.entries) {
        const char *path = path_join(scratch, tree.files, entry->path);
        struct fs_info info = fs_inspect(path);
        if (!entry->link_target &&
            (info.kind != FS_FILE || info.size != entry->size || info.modified != entry->modified ||
             info.executable != entry->executable)) {
            log_detail("%s has changed since it was unpacked", path);
            return false;
        }
    }
    return true;
}

const struct tree_entry *tree_find(const struct tree *tree, const char *path)
{
    const struct tree_entry key = {.path = path};
    if (tree->entries.count == 0)
        return NULL;
    return bsearch(&key, tree->entries.items, tree->entries.count, sizeof key, compare_paths);
}

const char *tree_read_text(struct pool *pool, const struct tree *tree, const char *path,
                           struct error *err)
{
    if (!tree_find(tree, path))
        return "";
    return file_read_text(pool, path_join(pool, tree->files, path), err);
}

static record_row_list read_record(struct pool *pool, const struct tree *tree)
{
    const char *text = NULL;
    EACH (entry, tree->entries)
        if (text_ends_with(entry->path, ".dist-info/RECORD") &&
            !strchr(path_parent(pool, entry->path), '/'))
            text = file_try_read_text(pool, path_join(pool, tree->files, entry->path));
    return wheel_record_parse(pool, text ? text : "");
}

bool tree_fill_hashes(struct pool *pool, struct tree *tree, struct error *err)
{
    record_row_list rows = {0};
    EACH (entry, tree->entries) {
        struct digest digest;
        if (entry->sha256 || entry->link_target)
            continue;
        if (rows.count == 0)
            rows = read_record(pool, tree);
        EACH (row, rows)
            if (row->size == entry->size && text_equal(row->path, entry->path)) {
                entry->sha256 = row->sha256;
                break;
            }
        if (entry->sha256)
            continue;
        if (!file_digest(path_join(pool, tree->files, entry->path), &digest, err))
            return false;
        entry->sha256 = text_copy(pool, digest.hex);
    }
    return true;
}
