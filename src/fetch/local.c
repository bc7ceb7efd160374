#include "fetch/local.h"

#include "base/path.h"
#include "platform/fs.h"

/* micromamba's cache goes as deep as SCHEME/HOST/PATH.../CHANNEL/SUBDIR/FILE. */
enum { MAX_DEPTH = 8 };

static void search(struct pool *pool, const char *path, unsigned depth, struct strings patterns,
                   struct strings *found)
{
    SCOPED_POOL(scratch);
    EACH (pattern, patterns)
        if (text_matches(path_name(path), *pattern) && fs_is_file(path)) {
            LIST_ADD(pool, found, text_copy(pool, path));
            return;
        }
    bool is_folder = depth == 0 ? fs_is_folder(path) : fs_inspect(path).kind == FS_FOLDER;
    if (!is_folder || depth == MAX_DEPTH || fs_is_file(path_join(scratch, path, "info/index.json")))
        return;
    struct strings names = fs_list(scratch, path);
    EACH (name, names)
        search(pool, path_join(scratch, path, *name), depth + 1, patterns, found);
}

struct strings local_find(struct pool *pool, const char *path, struct strings patterns)
{
    struct strings found = {0};
    search(pool, path, 0, patterns, &found);
    return found;
}
