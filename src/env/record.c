#include "env/record.h"

#include "base/path.h"
#include "env/environment.h"
#include "util/file.h"

bool record_read(struct pool *pool, const char *prefix, struct record *record)
{
    struct json root;
    *record = (struct record){0};
    if (!json_load(pool, path_join(pool, prefix, ENVIRONMENT_RECORD), &root, IGNORED_ERROR))
        return false;
    json_expect_format(root);
    struct record read = {.solution = solution_read(pool, root),
                          .is_solved = json_bool_or(json_get(root, "solved"), false),
                          .added = json_strings(json_get(root, "added")),
                          .proved = json_string_or(json_get(root, "proved"), NULL)};
    JSON_EACH (file, json_get(root, "files"))
        LIST_ADD(pool, &read.files,
                 {.key = json_string(json_get(file, "path")),
                  .value = json_string(json_get(file, "sha256"))});
    if (!json_check(root, IGNORED_ERROR))
        return false;
    *record = read;
    return true;
}

const char *record_stale_file(struct pool *pool, const char *prefix)
{
    struct record record;
    if (!record_read(pool, prefix, &record))
        return NULL;
    EACH (file, record.files)
        if (!text_equal(file_try_digest(file->key).hex, file->value))
            return path_name(file->key);
    return NULL;
}
