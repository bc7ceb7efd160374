#include "fetch/local.h"

#include "base/path.h"
#include "platform/fs.h"

/* micromamba's cache goes as deep as SCHEME/HOST/PATH.../CHANNEL/SUBDIR/FILE. */
enum { MAX_DEPTH = 8 };

struct search {
    struct pool *pool;
    struct strings names;
    struct strings found;
};

static bool is_wanted(const struct search *search, const char *path)
{
    EACH (name, search->names)
        if (text_matches(path_name(path), *name))
            return fs_is_file(path);
    return false;
}

static void visit(struct search *search, const char *path, unsigned depth)
{
    SCOPED_POOL(scratch);
    if (is_wanted(search, path)) {
        LIST_ADD(search->pool, &search->found, text_copy(search->pool, path));
        return;
    }
    bool is_folder = depth == 0 ? fs_is_folder(path) : fs_inspect(path).kind == FS_FOLDER;
    if (!is_folder || depth == MAX_DEPTH || fs_is_file(path_join(scratch, path, "info/index.json")))
        return;
    struct strings names = fs_list(scratch, path);
    EACH (name, names)
        visit(search, path_join(scratch, path, *name), depth + 1);
}

struct strings local_find(struct pool *pool, const char *path, struct strings names)
{
    struct search search = {.pool = pool, .names = names};
    visit(&search, path, 0);
    return search.found;
}
