#include "util/data.h"

#include "base/embedded.h"
#include "base/path.h"
#include "platform/fs.h"

bool data_load(struct pool *pool, const char *folder, const char *name, struct json *root,
               struct error *err)
{
    const char *path = path_join(pool, folder, name);
    const char *embedded_name = path_join(pool, "matrices", name);
    const char *embedded = !fs_exists(path) ? embedded_find(embedded_name) : NULL;
    if (embedded ? !json_parse(pool, embedded_name, embedded, root, err)
                 : !json_load(pool, path, root, err))
        return false;
    json_expect_format(*root);
    return json_check(*root, err);
}

struct strings data_lock_names(struct pool *pool, const char *folder)
{
    struct strings names = {0};
    EACH (name, fs_list(pool, path_join(pool, folder, "locks")))
        if (text_ends_with(*name, ".json"))
            LIST_ADD(pool, &names, *name);
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        strings_add_once(pool, &names, text_after(file->name, "matrices/locks/"));
    strings_sort(&names);
    return names;
}

bool data_check_folder(const char *folder, struct error *err)
{
    SCOPED_POOL(scratch);
    EACH (name, fs_list(scratch, folder))
        if (text_equal(*name, "locks") || text_equal(*name, "parts") ||
            embedded_find(path_join(scratch, "matrices", *name)))
            return true;
    error_set(err, ERROR_BAD_FILE, "%s holds no matrices", folder);
    return error_hint(err, "--matrices takes a folder laid out like matrices/ in envfix's source, "
                           "with tensorflow.json, cuda.json or locks/, for example.");
}
