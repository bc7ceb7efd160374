#include "install/records.h"

#include "base/path.h"
#include "env/registry.h"
#include "util/file.h"

#include <string.h>

cJSON *environment_manifest(struct pool *pool, const char *prefix, const struct stack *stack)
{
    cJSON *manifest = json_new_document(pool);
    json_put_string(manifest, "prefix", prefix);
    stack_put(manifest, stack);
    return manifest;
}

static char *print_request(struct pool *pool, const struct request *request)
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
    const char *before = print_request(scratch, &all);
    if (request->project && (replaces || !all.project))
        all.project = request->project;
    EACH (path, request->requirements)
        strings_add_once(scratch, &all.requirements, *path);
    if (replaces)
        all.options = request->options;
    const char *after = print_request(scratch, &all);
    if (!replaces && text_equal(before, after))
        return true;
    return file_replace(path_join(scratch, prefix, ENVIRONMENT_REQUEST), after, err);
}

bool record_save(const char *prefix, const struct record *record, struct error *err)
{
    SCOPED_POOL(scratch);
    cJSON *document = json_new_document(scratch);
    solution_put(document, &record->solution);
    cJSON_AddBoolToObject(document, "solved", record->is_solved);
    json_put_strings(document, "added", record->added);
    json_put_string(document, "proved", record->proved);
    cJSON *list = cJSON_AddArrayToObject(document, "files");
    EACH (file, record->files) {
        cJSON *item = json_append_object(list);
        json_put_string(item, "path", file->key);
        json_put_string(item, "sha256", file->value);
    }
    return json_save(path_join(scratch, prefix, ENVIRONMENT_RECORD), document, err);
}

bool own_files_save(const char *root, own_file_list files, struct error *err)
{
    SCOPED_POOL(scratch);
    cJSON *document = json_new_document(scratch);
    cJSON *list = cJSON_AddArrayToObject(document, "files");
    EACH (file, files) {
        cJSON *item = json_append_object(list);
        json_put_string(item, "path", file->path);
        json_put_string(item, "sha256", file->sha256);
        if (file->original)
            json_put_string(item, "original", file->original);
    }
    return json_save(path_join(scratch, root, OWN_FILES), document, err);
}

bool own_files_migrate(const char *root, struct error *err)
{
    SCOPED_POOL(scratch);
    own_file_list files = own_files_guess(scratch, root);
    EACH (file, files) {
        const char *path = path_join(scratch, root, file->path);
        struct digest digest = {""};
        if (file->sha256 || fs_inspect(path).kind != FS_FILE)
            continue;
        if (own_files_is_unchanged(root, file) && !file_digest(path, &digest, err))
            return false;
        file->sha256 = text_copy(scratch, digest.hex);
    }
    return own_files_save(root, files, err);
}

bool own_files_update_hash(const char *root, const char *path, const char *text, struct error *err)
{
    SCOPED_POOL(scratch);
    own_file_list files = own_files_read(scratch, root);
    struct own_file *file = own_files_find(files, path);
    struct digest digest = sha256_of(text, strlen(text));
    if (file)
        file->sha256 = digest.hex;
    return own_files_save(root, files, err);
}

bool registry_lock(struct pool *pool, const char *home, const char *prefix, struct error *err)
{
    return file_lock(pool, registry_entry_path(pool, home, prefix, ".lock"), FS_LOCK_EXCLUSIVE,
                     err);
}

static bool write_entry(const char *home, const char *prefix, const char *key, const char *value,
                        struct error *err)
{
    SCOPED_POOL(scratch);
    cJSON *entry = json_new_document(scratch);
    json_put_string(entry, "prefix", prefix);
    json_put_string(entry, key, value);
    return json_save(registry_entry_path(scratch, home, prefix, ".json"), entry, err);
}

bool registry_record(const char *home, const char *prefix, const char *checked_on,
                     struct error *err)
{
    return write_entry(home, prefix, "checked_on", checked_on, err);
}

bool registry_mark_building(const char *home, const char *prefix, struct error *err)
{
    SCOPED_POOL(scratch);
    if (fs_is_file(registry_entry_path(scratch, home, prefix, ".json")))
        return true;
    return write_entry(home, prefix, "state", "building", err);
}

bool registry_forget(const char *home, const char *prefix, struct error *err)
{
    SCOPED_POOL(scratch);
    if (fs_list(scratch, prefix).count)
        return write_entry(home, prefix, "state", "removed", err);
    return fs_remove(registry_entry_path(scratch, home, prefix, ".json"), err);
}
