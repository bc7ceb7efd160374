/* The parts of fs.h that are the same on every system. */
#include "platform/fs_common.h"

#include "base/path.h"

#include <string.h>

struct fs_info fs_inspect(const char *path)
{
    return fs_stat(path, false);
}

struct fs_info fs_inspect_target(const char *path)
{
    return fs_stat(path, true);
}

bool fs_is_file(const char *path)
{
    return fs_inspect_target(path).kind == FS_FILE;
}

bool fs_is_folder(const char *path)
{
    return fs_inspect_target(path).kind == FS_FOLDER;
}

bool fs_exists(const char *path)
{
    return fs_inspect(path).kind != FS_MISSING;
}

bool fs_is_newer(struct fs_info file, struct fs_info other)
{
    return file.modified == other.modified ? file.modified_ns > other.modified_ns
                                           : file.modified > other.modified;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct fs_entry *)a)->name, ((const struct fs_entry *)b)->name);
}

fs_entry_list fs_entries(struct pool *pool, const char *folder)
{
    fs_entry_list entries = folder ? fs_entries_unsorted(pool, folder) : (fs_entry_list){0};
    LIST_SORT(entries, compare_names);
    return entries;
}

struct strings fs_list(struct pool *pool, const char *folder)
{
    struct strings names = {0};
    EACH (entry, fs_entries(pool, folder))
        LIST_ADD(pool, &names, entry->name);
    return names;
}

struct strings fs_list_paths(struct pool *pool, const char *folder, const char *pattern)
{
    struct strings paths = {0};
    EACH (entry, fs_entries(pool, folder))
        if (text_matches(entry->name, pattern))
            LIST_ADD(pool, &paths, path_join(pool, folder, entry->name));
    return paths;
}

uint64_t fs_unshared_size(const char *path)
{
    SCOPED_POOL(scratch);
    struct fs_info info = fs_inspect(path);
    if (info.kind != FS_FOLDER)
        return info.has_other_names ? 0 : info.size;
    uint64_t bytes = 0;
    EACH (name, fs_list(scratch, path))
        bytes += fs_unshared_size(path_join(scratch, path, *name));
    return bytes;
}

bool fs_looks_like_path(const char *word)
{
    return path_name(word) != word || text_equal(word, ".") || text_equal(word, "..");
}

const char *fs_nearest_folder(struct pool *pool, const char *path)
{
    while (!fs_is_folder(path) && !text_equal(path, path_parent(pool, path)))
        path = path_parent(pool, path);
    return path;
}

struct text fs_read_system_file(struct pool *pool, const char *path)
{
    struct text content = {.pool = pool};
    char buffer[4096];
    FILE *stream = fs_open(path, FS_READ, IGNORED_ERROR);
    if (!stream)
        return content;
    for (size_t length; (length = fread(buffer, 1, sizeof buffer, stream)) > 0;)
        text_add_bytes(&content, buffer, length);
    fclose(stream);
    return content;
}
