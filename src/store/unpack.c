#include "store/unpack.h"

#include "base/path.h"
#include "base/unicode.h"
#include "store/reader.h"
#include "store/tree.h"
#include "util/file.h"
#include "util/progress.h"
#include "util/workqueue.h"

#include <archive_entry.h>
#include <string.h>

enum {
    MAX_GROWTH_FACTOR = 100,
    MAX_EXCESS_BYTES = 1 << 20, /* beyond the unpacked size that the lock declares */
    MAX_ENTRIES = 200000,
    MAX_PATH_DEPTH = 64,
    MAX_NAMES_MIB = 32,
    MAX_HASHED_BYTES = 1 << 20, /* in a wheel, whose RECORD has the hashes of larger files */
};

struct unpacker {
    struct pool *pool;
    const struct package *package;
    struct tree tree;
    struct progress *progress;
    uint64_t written;
    size_t entry_count;
    size_t name_bytes;
    bool is_unchecked; /* its hash is not known yet */
};

static bool size_error(struct error *err)
{
    return error_set(err, ERROR_BAD_ARCHIVE, "it holds more than the lock declares");
}

static bool write_content(struct unpacker *unpacker, struct archive_reader *reader,
                          struct tree_entry *entry, const char *path, struct error *err)
{
    SCOPED_POOL(scratch);
    /* A channel's index does not say how large a package unpacks. */
    const struct package *package = unpacker->package;
    uint64_t limit =
        MAX_EXCESS_BYTES +
        (package->unpacked_size ? package->unpacked_size : package->size * MAX_GROWTH_FACTOR);
    uint64_t declared = (uint64_t)archive_entry_size(reader_header(reader));
    if (declared > limit - unpacker->written)
        return size_error(err);
    struct file *file =
        file_open(scratch, path, entry->executable ? FS_CREATE_PROGRAM : FS_CREATE, err);
    if (!file)
        return false;
    file_unbuffer(file);
    bool is_in_record = package_is_wheel(unpacker->package) && declared > MAX_HASHED_BYTES;
    struct sha256 *hash = is_in_record ? NULL : sha256_start(scratch);
    for (size_t length = 1; length;) {
        const void *bytes;
        if (!cancel_check(err) || !reader_read(reader, &bytes, &length, err))
            return false;
        entry->size += length;
        unpacker->written += length;
        if (unpacker->written > limit)
            return size_error(err);
        if (!file_write(file, bytes, length, err))
            return false;
        if (hash)
            sha256_add(hash, bytes, length);
        progress_update(unpacker->progress, unpacker->written);
    }
    if (hash) {
        struct digest digest = sha256_finish(hash);
        entry->sha256 = text_copy(unpacker->pool, digest.hex);
    }
    if (!file_close(file, err))
        return false;
    return fs_set_modified(path, entry->modified, err);
}

/* A tar stores repeated content once; later entries name the first. */
static bool extract_hard_link(struct unpacker *unpacker, const char *first_name,
                              struct tree_entry *entry, const char *path, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *first = path_confine(scratch, first_name);
    EACH (earlier, unpacker->tree.entries) {
        if (earlier->link_target || !text_equal(earlier->path, first))
            continue;
        entry->sha256 = earlier->sha256;
        entry->size = earlier->size;
        const char *from = path_join(scratch, unpacker->tree.files, first);
        if (fs_try_hard_link(from, path))
            return true;
        /* No size in the lock limits these copies. */
        return unpacker->is_unchecked ? size_error(err) : file_copy(from, path, err);
    }
    return error_set(err, ERROR_BAD_ARCHIVE, "%s links to %s, which it does not hold", entry->path,
                     first_name);
}

static bool extract_file(struct unpacker *unpacker, struct archive_reader *reader,
                         struct tree_entry *entry, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *path = path_join(scratch, unpacker->tree.files, entry->path);
    const char *first_name = reader_names(reader).hard_link_target;
    if (!first_name && archive_entry_filetype(reader_header(reader)) != AE_IFREG)
        return error_set(err, ERROR_BAD_ARCHIVE, "%s is neither a file nor a link",
                         reader_names(reader).path);
    bool ok = first_name ? extract_hard_link(unpacker, first_name, entry, path, err)
                         : write_content(unpacker, reader, entry, path, err);
    /* The list follows the disk, as some file systems round times or make all files executable. */
    struct fs_info stored = fs_inspect(path);
    entry->modified = stored.modified;
    entry->executable = stored.executable;
    return ok;
}

static bool extract_entry(void *context, struct archive_reader *reader, struct error *err)
{
    SCOPED_POOL(scratch);
    struct unpacker *unpacker = context;
    struct archive_entry *header = reader_header(reader);
    const char *name = reader_names(reader).path;
    if (++unpacker->entry_count > MAX_ENTRIES)
        return error_set(err, ERROR_BAD_ARCHIVE, "it holds over %d files", MAX_ENTRIES);
    if (!cancel_check(err))
        return false;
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
    const char *target = reader_names(reader).symlink_target;
    unpacker->name_bytes += strlen(name) + (target ? strlen(target) : 0);
    if (unpacker->name_bytes > MAX_NAMES_MIB << 20)
        return error_set(err, ERROR_BAD_ARCHIVE, "its names take over %d MiB", MAX_NAMES_MIB);
    if (!entry.path || (target && !path_link_is_confined(entry.path, target)))
        return error_set(err, ERROR_BAD_ARCHIVE, "%s leads outside it", name);
    if (text_split(scratch, entry.path, "/").count > MAX_PATH_DEPTH)
        return error_set(err, ERROR_BAD_ARCHIVE, "it nests folders over %d deep", MAX_PATH_DEPTH);

    if (target)
        entry.link_target = text_copy(unpacker->pool, target);
    else if (!extract_file(unpacker, reader, &entry, err))
        return false;
    LIST_ADD(unpacker->pool, &unpacker->tree.entries, entry);
    return true;
}

/* A .conda file is a ZIP of two tars: the metadata and the files. Nothing nests deeper. */
static bool extract_inner_tar(void *unpacker, struct archive_reader *reader, struct error *err)
{
    const char *name = reader_names(reader).path;
    if (!name || !text_ends_with(name, ".tar.zst"))
        return true;
    return reader_for_each_nested(reader, extract_entry, unpacker, err);
}

static struct unpacker start_unpacker(struct pool *pool, const struct package *package,
                                      const char *root)
{
    return (struct unpacker){
        .pool = pool,
        .package = package,
        .tree.files = path_join(pool, root, "files"),
        .progress = progress_start(pool, text_format(pool, "unpack %s", package->name),
                                   package->unpacked_size),
    };
}

static enum packing packing_of(const struct package *package)
{
    if (package->source == SOURCE_LOCAL)
        return PACKED_ANY;
    return text_ends_with(package->file, ".tar.bz2") ? PACKED_TAR_BZIP2 : PACKED_ZIP;
}

static entry_callback *extractor_for(const struct package *package)
{
    return text_ends_with(package->file, ".conda") ? extract_inner_tar : extract_entry;
}

static bool finish_tree(struct unpacker *unpacker, const char *root, struct error *err)
{
    if (!tree_fill_hashes(unpacker->pool, &unpacker->tree, err))
        return false;
    return tree_save(root, &unpacker->tree, err);
}

static bool unpack_error(const struct package *package, struct error *err)
{
    return err->code == ERROR_CANCELLED ? false
                                        : error_wrap(err, "cannot unpack %s", package->file);
}

bool unpack_archive(const struct package *package, const char *archive, const char *root,
                    struct error *err)
{
    SCOPED_POOL(scratch);
    struct unpacker unpacker = start_unpacker(scratch, package, root);
    bool ok = reader_for_each(archive, packing_of(package), extractor_for(package), &unpacker, err);
    if (ok && finish_tree(&unpacker, root, err))
        return true;
    if (err->code == ERROR_BAD_ARCHIVE && package->source != SOURCE_LOCAL)
        error_hint(err, "It has the hash that the lock names, so the lock is at fault. Regenerate "
                        "the lock, or report this.");
    return unpack_error(package, err);
}

/* `names` are in the order of the tree's entries. */
static bool mark_executables(struct tree *tree, struct strings names, struct error *err)
{
    size_t next = 0;
    EACH (entry, tree->entries) {
        SCOPED_POOL(scratch);
        if (next == names.count)
            break;
        if (!text_equal(entry->path, path_confine(scratch, names.items[next])))
            continue;
        const char *path = path_join(scratch, tree->files, entry->path);
        if (!fs_make_executable(path, err))
            return false;
        entry->executable = fs_inspect(path).executable;
        next++;
    }
    return true;
}

static bool extract_arriving(struct unpacker *unpacker, struct ring *ring, struct error *err)
{
    const struct package *package = unpacker->package;
    struct strings executables = {0};
    if (packing_of(package) == PACKED_TAR_BZIP2)
        return reader_for_each_arriving_bzip2(ring, package->size, extract_entry, unpacker, err);
    if (!reader_for_each_arriving_zip(unpacker->pool, ring, extractor_for(package), unpacker,
                                      &executables, err))
        return false;
    return !package_is_wheel(package) || mark_executables(&unpacker->tree, executables, err);
}

bool unpack_arriving(const struct package *package, struct ring *ring, const char *root,
                     struct error *err)
{
    SCOPED_POOL(scratch);
    struct unpacker unpacker = start_unpacker(scratch, package, root);
    unpacker.is_unchecked = true;
    bool ok = extract_arriving(&unpacker, ring, err);
    if (ok && finish_tree(&unpacker, root, err))
        return true;
    return unpack_error(package, err);
}

struct lister {
    struct pool *pool;
    struct strings wanted;
    struct text text;
    struct archive_listing *listing;
    bool is_nested;
};

static bool list_entry(void *context, struct archive_reader *reader, struct error *err)
{
    struct lister *lister = context;
    const char *name = reader_names(reader).path;
    if (!name)
        return true;
    if (text_matches(name, "info-*.tar.zst") && !lister->is_nested) {
        lister->is_nested = true;
        return reader_for_each_nested(reader, list_entry, context, err);
    }
    LIST_ADD(lister->pool, &lister->listing->paths, text_copy(lister->pool, name));
    lister->listing->unpacked_size += (uint64_t)archive_entry_size(reader_header(reader));
    if (lister->listing->paths.count > MAX_ENTRIES)
        return error_set(err, ERROR_BAD_ARCHIVE, "it holds over %d files", MAX_ENTRIES);
    if (strings_contain(lister->wanted, path_name(name))) {
        const void *start;
        size_t length;
        if (!reader_read(reader, &start, &length, err))
            return false;
        text_add_bytes(&lister->text, start, strnlen(start, length));
    }
    return cancel_check(err);
}

bool unpack_list(struct pool *pool, const char *archive, const char *names,
                 struct archive_listing *listing, struct error *err)
{
    *listing = (struct archive_listing){0};
    struct lister lister = {.pool = pool, .text.pool = pool, .listing = listing};
    lister.wanted = text_split(pool, names, " ");
    bool ok = reader_for_each(archive, PACKED_ANY, list_entry, &lister, err);
    listing->text = text_string(&lister.text);
    return ok;
}

struct streamer {
    unpack_listener *listen;
    void *context;
};

static bool stream_entry(void *context, struct archive_reader *reader, struct error *err)
{
    const struct streamer *streamer = context;
    for (size_t length = 1; length;) {
        const void *bytes;
        if (!reader_read(reader, &bytes, &length, err))
            return false;
        streamer->listen(streamer->context, bytes, length);
    }
    return cancel_check(err);
}

bool unpack_stream(const char *path, unpack_listener *listen, void *context, struct error *err)
{
    struct streamer streamer = {.listen = listen, .context = context};
    return reader_for_each(path, PACKED_RAW, stream_entry, &streamer, err);
}
