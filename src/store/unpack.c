#include "store/unpack.h"

#include "base/path.h"
#include "base/unicode.h"
#include "store/entries.h"
#include "store/tree.h"
#include "util/file.h"
#include "util/progress.h"
#include "util/workqueue.h"

#include <string.h>

enum {
    SIZE_ALLOWANCE = 1 << 20,
    MAX_ENTRIES = 200000,
    MAX_PATH_DEPTH = 64,
    MAX_HASHED_BYTES = 1 << 20, /* in a wheel, whose RECORD has the hashes of larger files */
};

struct unpacker {
    struct pool *pool;
    const struct package *package;
    struct tree tree;
    struct progress *progress;
    uint64_t written;
    size_t entry_count;
};

static bool too_large(struct error *err)
{
    return error_set(err, ERROR_BAD_ARCHIVE, "it holds more than the lock declares");
}

static bool write_content(struct unpacker *unpacker, struct entry *source, struct tree_entry *entry,
                          const char *path, struct error *err)
{
    SCOPED_POOL(scratch);
    uint64_t limit = unpacker->package->unpacked_size + SIZE_ALLOWANCE;
    uint64_t declared = (uint64_t)archive_entry_size(source->header);
    if (declared > limit - unpacker->written)
        return too_large(err);
    struct file *file =
        file_open(scratch, path, entry->executable ? FS_CREATE_PROGRAM : FS_CREATE, err);
    if (!file)
        return false;
    file_unbuffer(file);
    bool is_recorded = package_is_wheel(unpacker->package) && declared > MAX_HASHED_BYTES;
    struct sha256 *hash = is_recorded ? NULL : sha256_start(scratch);
    for (size_t length = 1; length;) {
        const void *bytes;
        if (!cancel_check(err) || !entry_read(source, &bytes, &length, err))
            return false;
        entry->size += length;
        unpacker->written += length;
        if (unpacker->written > limit ? !too_large(err) : !file_write(file, bytes, length, err))
            return false;
        if (hash)
            sha256_add(hash, bytes, length);
        progress_update(unpacker->progress, unpacker->written);
    }
    if (hash) {
        struct digest digest = sha256_finish(hash);
        entry->sha256 = text_copy(unpacker->pool, digest.hex);
    }
    return file_close(file, err) && fs_set_modified(path, entry->modified, err);
}

/* A tar stores repeated content once; later entries name the first. */
static bool repeat_content(struct unpacker *unpacker, const char *first_name,
                           struct tree_entry *entry, const char *path, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *first = path_confine(scratch, first_name);
    EACH (earlier, unpacker->tree.entries) {
        if (earlier->link_target || !text_equal(earlier->path, first))
            continue;
        const char *own_path = entry->path;
        *entry = *earlier;
        entry->path = own_path;
        const char *from = path_join(scratch, unpacker->tree.files, first);
        return fs_try_hard_link(from, path) || file_copy(from, path, err);
    }
    return error_set(err, ERROR_BAD_ARCHIVE, "%s links to %s, which it does not hold", entry->path,
                     first_name);
}

static bool take_entry(void *context, struct entry *source, struct error *err)
{
    SCOPED_POOL(scratch);
    struct unpacker *unpacker = context;
    struct archive_entry *header = source->header;
    const char *name = source->name;
    if (++unpacker->entry_count > MAX_ENTRIES)
        return error_set(err, ERROR_BAD_ARCHIVE, "it holds over %d files", MAX_ENTRIES);
    if (archive_entry_filetype(header) == AE_IFDIR)
        return true;
    if (!name || !text_equal(name, unicode_repair(scratch, name)))
        return error_set(err, ERROR_BAD_ARCHIVE, "a name in it is not UTF-8");
    struct tree_entry entry = {
        .path = path_confine(unpacker->pool, name),
        /* Python's cached bytecode is valid only while its source keeps this time. */
        .modified = archive_entry_mtime(header) > 0 ? archive_entry_mtime(header) : 0,
        .executable = archive_entry_perm(header) & 0100,
    };
    const char *target = archive_entry_symlink(header);
    if (!entry.path || (target && !path_link_is_confined(entry.path, target)))
        return error_set(err, ERROR_BAD_ARCHIVE, "%s leads outside it", name);
    if (text_split(scratch, entry.path, "/").count > MAX_PATH_DEPTH)
        return error_set(err, ERROR_BAD_ARCHIVE, "it nests folders over %d deep", MAX_PATH_DEPTH);

    const char *path = path_join(scratch, unpacker->tree.files, entry.path);
    const char *first_name = archive_entry_hardlink(header);
    if (target)
        entry.link_target = text_copy(unpacker->pool, target);
    else if (!first_name && archive_entry_filetype(header) != AE_IFREG)
        return error_set(err, ERROR_BAD_ARCHIVE, "%s is neither a file nor a link", name);
    else if (first_name ? !repeat_content(unpacker, first_name, &entry, path, err)
                        : !write_content(unpacker, source, &entry, path, err))
        return false;

    /* Some file systems round times and make everything executable. Record what they did. */
    if (!target) {
        struct fs_info stored = fs_inspect(path);
        entry.modified = stored.modified;
        entry.executable = stored.executable;
    }
    LIST_ADD(unpacker->pool, &unpacker->tree.entries, entry);
    return true;
}

/* A .conda file is a ZIP of two tars: the metadata and the files. Nothing nests deeper. */
static bool take_inner_tar(void *unpacker, struct entry *entry, struct error *err)
{
    return !entry->name || !text_ends_with(entry->name, ".tar.zst") ||
           entries_take_nested(entry, take_entry, unpacker, err);
}

static enum container container_of(const struct package *package)
{
    if (package->source == SOURCE_LOCAL)
        return CONTAINER_ANY;
    return text_ends_with(package->file, ".tar.bz2") ? CONTAINER_TAR_BZIP2 : CONTAINER_ZIP;
}

bool unpack_archive(const struct package *package, const char *archive, const char *root,
                    struct error *err)
{
    SCOPED_POOL(scratch);
    struct unpacker unpacker = {
        .pool = scratch,
        .package = package,
        .tree.files = path_join(scratch, root, "files"),
        .progress = progress_start(scratch, text_format(scratch, "unpack %s", package->name),
                                   package->unpacked_size),
    };
    entry_taker *take = text_ends_with(package->file, ".conda") ? take_inner_tar : take_entry;
    if (entries_take(archive, container_of(package), take, &unpacker, err) &&
        tree_fill_hashes(scratch, &unpacker.tree, err))
        return tree_save(root, &unpacker.tree, err);

    if (err->code == ERROR_BAD_ARCHIVE && package->source != SOURCE_LOCAL)
        error_hint(err, "It has the hash that the lock names, so the lock is at fault. Regenerate "
                        "the lock, or report this.");
    return err->code != ERROR_CANCELLED && error_wrap(err, "cannot unpack %s", package->file);
}

struct lister {
    struct pool *pool;
    struct strings wanted;
    struct text text;
    struct archive_listing *listing;
    bool is_nested;
};

static bool note_entry(void *context, struct entry *entry, struct error *err)
{
    struct lister *lister = context;
    const char *name = entry->name;
    if (!name)
        return true;
    if (text_matches(name, "info-*.tar.zst") && !lister->is_nested) {
        lister->is_nested = true;
        return entries_take_nested(entry, note_entry, context, err);
    }
    LIST_ADD(lister->pool, &lister->listing->paths, text_copy(lister->pool, name));
    lister->listing->unpacked_size += (uint64_t)archive_entry_size(entry->header);
    if (lister->listing->paths.count > MAX_ENTRIES)
        return error_set(err, ERROR_BAD_ARCHIVE, "it holds over %d files", MAX_ENTRIES);
    if (strings_contain(lister->wanted, path_name(name))) {
        const void *start;
        size_t length;
        if (!entry_read(entry, &start, &length, err))
            return false;
        text_add_bytes(&lister->text, start, strnlen(start, length));
    }
    return cancel_check(err);
}

bool unpack_list(struct pool *pool, const char *archive, const char *names,
                 struct archive_listing *listing, struct error *err)
{
    *listing = (struct archive_listing){0};
    struct lister lister = {pool, text_split(pool, names, " "), {.pool = pool}, listing};
    bool is_whole = entries_take(archive, CONTAINER_ANY, note_entry, &lister, err);
    listing->text = text_string(&lister.text);
    return is_whole;
}

struct streamer {
    unpack_listener *listen;
    void *context;
};

static bool stream_entry(void *context, struct entry *entry, struct error *err)
{
    const struct streamer *streamer = context;
    for (size_t length = 1; length;) {
        const void *bytes;
        if (!entry_read(entry, &bytes, &length, err))
            return false;
        streamer->listen(streamer->context, bytes, length);
    }
    return cancel_check(err);
}

bool unpack_stream(const char *path, unpack_listener *listen, void *context, struct error *err)
{
    return entries_take(path, CONTAINER_NONE, stream_entry, &(struct streamer){listen, context},
                        err);
}
