#include "project/walk.h"

#include "base/path.h"
#include "platform/fs.h"

#include <string.h>

enum { MAX_NOTE_DEPTH = 2 };

struct walk {
    struct pool *pool;
    const char *root;
    struct strings folders; /* found so far; those not yet visited are at the end */
    struct strings readmes; /* these two follow the Dockerfiles in `files.notes` */
    struct strings other_notes;
    struct project_files files;
};

bool walk_path_mentions(const char *path, const char *words)
{
    SCOPED_POOL(scratch);
    struct strings wanted = text_split(scratch, words, " ");
    EACH (part, text_split(scratch, text_lower(scratch, path), "/._- "))
        if (strings_contain(wanted, *part))
            return true;
    return false;
}

bool walk_is_for_other_use(const char *path)
{
    return walk_path_mentions(
        path, "doc docs readthedocs rtd sphinx dev develop development test tests testing lint ci "
              "optional extra extras tpu mac macos osx rocm jetson torch pytorch recipe meta old "
              "legacy deprecated archive third vendor constraint constraints");
}

/* The list that the file belongs in, or NULL. `name` is in lower case. */
static struct strings *list_for(struct walk *walk, const char *path, const char *name, size_t depth)
{
    struct project_files *files = &walk->files;
    if (TEXT_MATCHES_ANY(name, "setup.py", "setup.cfg", "pyproject.toml", "pipfile",
                         "*requirement*.txt", "requirements*.in", "reqs*.txt", "*env*.y*ml",
                         "*conda*.y*ml", "pipfile.lock", "poetry.lock", "pdm.lock", "uv.lock") ||
        TEXT_MATCHES_ANY(path, "requirements/*.txt") ||
        (depth == 0 && TEXT_MATCHES_ANY(name, "*.yml", "*.yaml")))
        return &files->declarations;
    if (depth == 0 &&
        TEXT_MATCHES_ANY(name, ".python-version", "runtime.txt", "apt.txt", "aptfile", "*req*.txt",
                         "*dep*.txt", "*pip*.txt", "*conda*.txt", "*env*.txt", "*spec*.txt",
                         "*package*.txt", "*pkg*.txt", "*list*.txt", "*freeze*.txt", "*frozen*.txt",
                         "*lib*.txt", "*module*.txt", "*version*.txt", "*installed*.txt",
                         "*explicit*.txt", "*export*.txt", "tf*.txt", "tensorflow*.txt"))
        return &files->top_texts;
    if (TEXT_MATCHES_ANY(name, "*.py", "*.ipynb"))
        return TEXT_MATCHES_ANY(path, "doc/conf.py", "docs/*conf.py") ? NULL : &files->code;
    if (TEXT_MATCHES_ANY(name, "*.cu", "*.cu.cc"))
        return &files->kernels;
    if (depth > MAX_NOTE_DEPTH ||
        TEXT_MATCHES_ANY(name, "change*", "history*", "release*", "news*"))
        return NULL;
    if (TEXT_MATCHES_ANY(name, "dockerfile*", "*.dockerfile"))
        return &files->notes;
    if (TEXT_MATCHES_ANY(name, "readme*", "install*"))
        return &walk->readmes;
    return TEXT_MATCHES_ANY(name, "*.md", "*.rst", "*.sh", "*.bat") ? &walk->other_notes : NULL;
}

/* `list` may be NULL. */
static void add_file(struct walk *walk, struct strings *list, const char *path)
{
    SCOPED_POOL(scratch);
    if (list && fs_is_file(path_join(scratch, walk->root, path)))
        STRINGS_ADD(walk->pool, list, text_copy(walk->pool, path));
}

static void add_modules(struct walk *walk, const char *path, bool with_folders)
{
    EACH (part, text_split(walk->pool, with_folders ? path : path_name(path), "/"))
        LIST_ADD(walk->pool, &walk->files.modules,
                 text_slice(walk->pool, *part, strcspn(*part, ".")));
}

static bool is_environment(fs_entry_list entries)
{
    EACH (entry, entries)
        if (text_equal(entry->name, "pyvenv.cfg") || text_equal(entry->name, "conda-meta"))
            return true;
    return false;
}

static bool is_generated(const char *path, const char *name)
{
    return TEXT_MATCHES_ANY(name, "site-packages", "dist-packages", "node_modules", "__pycache__",
                            "__MACOSX", "*.egg-info", "*.egg") ||
           TEXT_MATCHES_ANY(path, "build/lib*", "*/lib/python2.*", "*/lib/python3.*");
}

/* `folder` is "" or ends in a slash. */
static void visit(struct walk *walk, const char *folder)
{
    SCOPED_POOL(scratch);
    fs_entry_list entries = fs_entries(scratch, path_join(scratch, walk->root, folder));
    if (*folder && is_environment(entries))
        return;
    size_t depth = text_split(scratch, folder, "/").count;
    bool has_modules = false;
    EACH (entry, entries) {
        const char *path = text_format(scratch, "%s%s", folder, entry->name);
        bool is_hidden = *entry->name == '.' && !text_equal(path, ".python-version");
        if (is_hidden || (entry->is_folder && is_generated(path, entry->name)))
            continue;
        if (entry->is_folder) {
            STRINGS_ADD(walk->pool, &walk->folders, text_format(walk->pool, "%s/", path));
            continue;
        }
        if (TEXT_MATCHES_ANY(entry->name, "*.py", "*.pyx", "*.so", "*.pyd")) {
            add_modules(walk, path, !has_modules);
            has_modules = true;
        }
        const char *name = text_lower(scratch, entry->name);
        add_file(walk, list_for(walk, path, name, depth), path);
        if (TEXT_MATCHES_ANY(name, "makefile*", "*.sh", "*.bat"))
            add_file(walk, &walk->files.builds, path);
    }
}

struct project_files walk_project(struct pool *pool, const char *folder)
{
    struct walk walk = {.pool = pool, .root = folder};
    STRINGS_ADD(pool, &walk.folders, "");
    for (size_t i = 0; i < walk.folders.count; i++)
        visit(&walk, walk.folders.items[i]);
    strings_add_all(pool, &walk.files.notes, walk.readmes);
    strings_add_all(pool, &walk.files.notes, walk.other_notes);
    strings_sort(&walk.files.modules);
    return walk.files;
}
