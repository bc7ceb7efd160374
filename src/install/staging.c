#include "install/staging.h"

#include "base/path.h"
#include "format/version.h"
#include "install/binaries.h"
#include "platform/system.h"
#include "util/file.h"
#include "util/log.h"
#include "util/workqueue.h"

#include <string.h>

enum { BATCH_FILES = 256, MAX_COPIERS = 6 };

struct staging staging_start(struct pool *pool, const char *root, const char *prefix,
                             struct python_target target)
{
    struct staging staging = {.pool = pool,
                              .root = root,
                              .prefix = prefix,
                              .is_windows = python_target_is_windows(target)};
    staging.layout = layout_of(staging.is_windows);
    if (staging.is_windows) {
        staging.interpreter = path_join(pool, prefix, "python.exe");
        staging.site_packages = "Lib/site-packages";
        staging.headers = "include";
        return staging;
    }
    const char *python = version_minor(pool, target.python);
    const char *abi_flags = version_compare(python, "3.8") < 0 ? "m" : "";
    staging.interpreter = text_format(pool, "%s/bin/python%s", prefix, python);
    staging.site_packages = text_format(pool, "lib/python%s/site-packages", python);
    staging.headers = text_format(pool, "include/python%s%s", python, abi_flags);
    return staging;
}

const char *staging_locate(const struct staging *staging, const char *path)
{
    const char *module = text_after(path, "site-packages/");
    return module ? path_join(staging->pool, staging->site_packages, module) : path;
}

static bool add_file(struct staging *staging, const char *path, const char *bytes, size_t length,
                     bool executable, struct error *err)
{
    SCOPED_POOL(scratch);
    struct pool *pool = staging->pool;
    if (staging->root)
        return file_create(path_join(scratch, staging->root, path), bytes, length, executable, err);
    LIST_ADD(pool, &staging->texts, {text_copy(pool, path), text_slice(pool, bytes, length)});
    return true;
}

static void describe_stored(struct staged_file *file, const struct tree_entry *entry)
{
    memcpy(file->digest.hex, entry->sha256, sizeof file->digest.hex);
    file->size = entry->size;
}

bool staging_add_stored(struct staging *staging, const struct tree *tree,
                        const struct tree_entry *entry, bool may_link, struct staged_file *file,
                        struct error *err)
{
    SCOPED_POOL(scratch);
    const char *from = path_join(scratch, tree->files, entry->path);
    const char *to = path_join(scratch, staging->root, file->path);
    describe_stored(file, entry);
    if (!cancel_check(err))
        return false;
    return binaries_place(from, entry->size, to, may_link, &staging->cannot_clone, err);
}

void staging_defer(struct pool *pool, deferred_file_list *files, const struct tree_entry *entry,
                   struct staged_file *file)
{
    LIST_ADD(pool, files, {entry, text_copy(pool, file->path)});
    describe_stored(file, entry);
}

/* Neighbours in a tree share folders, and threads that write to one folder wait for each other. */
struct batch {
    struct staging staging;
    const struct tree *tree;
    const struct deferred_file *files;
    size_t count;
};

static bool add_batch(void *argument, struct error *err)
{
    struct batch *batch = argument;
    for (size_t i = 0; i < batch->count; i++) {
        const struct tree_entry *entry = batch->files[i].entry;
        struct staged_file file = {.path = batch->files[i].path};
        if (!staging_add_stored(&batch->staging, batch->tree, entry, true, &file, err))
            return false;
    }
    return true;
}

bool staging_add_deferred(struct staging *staging, const struct tree *tree,
                          deferred_file_list files, struct error *err)
{
    SCOPED_POOL(scratch);
    size_t count = (files.count + BATCH_FILES - 1) / BATCH_FILES;
    struct batch *batches = pool_alloc(scratch, count, sizeof *batches);
    size_t threads = system_processors() < MAX_COPIERS ? system_processors() : MAX_COPIERS;
    struct workqueue *queue =
        workqueue_start(scratch, (unsigned)(count < threads ? count : threads));
    for (size_t i = 0; i < count; i++) {
        size_t first = i * BATCH_FILES;
        batches[i] = (struct batch){
            .staging = *staging,
            .tree = tree,
            .files = files.items + first,
            .count = i + 1 < count ? BATCH_FILES : files.count - first,
        };
        workqueue_submit(queue, add_batch, &batches[i]);
    }
    return workqueue_wait(queue, err);
}

bool staging_add_bytes(struct staging *staging, const struct text *content, bool executable,
                       struct staged_file *file, struct error *err)
{
    file->digest = sha256_of(content->data, content->length);
    file->size = content->length;
    return add_file(staging, file->path, content->data, content->length, executable, err);
}

void staging_record_own_file(struct staging *staging, const char *path, const char *sha256)
{
    struct pool *pool = staging->pool;
    LIST_ADD(pool, &staging->own_files,
             {.path = text_copy(pool, path), .sha256 = sha256 ? text_copy(pool, sha256) : NULL});
}

bool staging_add_text(struct staging *staging, const char *path, const char *text,
                      struct error *err)
{
    struct digest digest = sha256_of(text, strlen(text));
    staging_record_own_file(staging, path, digest.hex);
    return add_file(staging, path, text, strlen(text), false, err);
}

bool staging_add_link(struct staging *staging, const char *path, const char *target,
                      struct error *err)
{
    struct pool *pool = staging->pool;
    if (!path_link_is_confined(path, target))
        return error_set(err, ERROR_BAD_ARCHIVE, "the link %s leads outside the prefix", path);
    const char *place = path_join(pool, staging->root, path);
    LIST_ADD(pool, &staging->links, {place, text_copy(pool, target)});
    return fs_make_folders(path_parent(pool, place), err);
}

bool staging_finish(struct staging *staging, struct error *err)
{
    EACH (link, staging->links) {
        if (fs_exists(link->path))
            log_detail("two packages provide %s", link->path);
        else if (!fs_symlink(link->target, link->path, err))
            return false;
    }
    return true;
}
