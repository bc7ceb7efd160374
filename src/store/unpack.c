#include "store/unpack.h"

#include "base/unicode.h"
#include "format/bzip2.h"
#include "format/inflate.h"
#include "platform/system.h"
#include "store/tree.h"
#include "util/file.h"
#include "util/progress.h"
#include "util/workqueue.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

enum {
    BLOCK_SIZE = 256 << 10,
    ZIP_HEADER_READ = 4 << 10,
    MAX_TRAILING_BYTES = 1 << 20,
    MAX_EXCESS_BYTES = 1 << 20, /* beyond the unpacked size that the lock declares */
    MAX_ENTRIES = 200000,
    MAX_PATH_DEPTH = 64,
    MAX_HASHED_BYTES = 1 << 20, /* in a wheel, whose RECORD has the hashes of larger files */
};

enum packing {
    PACKED_ZIP,
    PACKED_TAR_BZIP2,
    PACKED_TAR_ZSTD,
    PACKED_ANY, /* a ZIP, or a tar that is plain or in gzip, bzip2 or xz */
    PACKED_RAW, /* one file, plain or in zstd */
};

/* Steps through an archive's entries, with libarchive and the faster decoders of format/. */
struct reader {
    struct archive *archive;
    /* The input is one of these three. libarchive does not open the file itself, because it knows
     * neither UTF-8 nor long paths on Windows. */
    struct file *file;
    struct bzip2 *bzip2;
    struct reader *outer;
    bool has_input_error;
    struct error input_error;

    struct archive_entry *header; /* of the current entry */
    const char *name;             /* NULL when it cannot be had as UTF-8 */
    struct inflater *inflater;    /* or NULL */
    bool is_inflating;            /* the inflater decodes this entry, not libarchive */
    uint64_t inflated_bytes;
    char input[BLOCK_SIZE];
    char output[BLOCK_SIZE];
};

typedef bool entry_callback(void *context, struct reader *reader, struct error *err);

static bool read_error(const struct reader *reader, struct error *err)
{
    const char *reason = archive_error_string(reader->archive);
    if (!reader->has_input_error)
        return error_set(err, ERROR_BAD_ARCHIVE, "%s", reason ? reason : "it is damaged");
    *err = reader->input_error;
    return false;
}

/* The next piece of the current entry, valid until the next call. Its length is 0 at the end. */
static bool read_data(struct reader *reader, const void **bytes, size_t *length, struct error *err)
{
    if (!reader->is_inflating) {
        la_ssize_t count = archive_read_data(reader->archive, reader->output, BLOCK_SIZE);
        *bytes = reader->output;
        *length = count > 0 ? (size_t)count : 0;
        return count >= 0 || read_error(reader, err);
    }
    /* The archive's SHA-256 has been checked, which makes the entry's CRC needless. */
    if (!inflate_read(reader->inflater, bytes, length, err))
        return false;
    reader->inflated_bytes += *length;
    if (*length == 0 && reader->inflated_bytes != (uint64_t)archive_entry_size(reader->header))
        return error_set(err, ERROR_BAD_ARCHIVE, "a file in it has not the size that it declares");
    return true;
}

static void free_archive(void *archive)
{
    archive_read_free(archive);
}

static bool enable_formats(struct archive *archive, enum packing packing, struct error *err)
{
    int status = ARCHIVE_OK;
    /* A ZIP's permissions live in its central directory, which a streaming reader never sees. */
    if (packing == PACKED_ZIP || packing == PACKED_ANY)
        status = archive_read_support_format_zip_seekable(archive);
    if (packing == PACKED_RAW)
        archive_read_support_format_raw(archive);
    else if (packing != PACKED_ZIP)
        archive_read_support_format_tar(archive);
    if (packing == PACKED_RAW || packing == PACKED_TAR_ZSTD)
        status = archive_read_support_filter_zstd(archive);
    if (packing == PACKED_ANY) {
        archive_read_support_filter_gzip(archive);
        archive_read_support_filter_bzip2(archive);
        status = archive_read_support_filter_xz(archive);
    }
    /* Windows would take names to be in the system's code page. */
    if (system_is_windows && packing != PACKED_RAW)
        archive_read_set_options(archive, "hdrcharset=UTF-8");
    /* A mere warning here means that libarchive would run an outside program to decompress. */
    if (status == ARCHIVE_OK)
        return true;
    error_set(err, ERROR_SYSTEM, "this libarchive was built without zstd, xz or bzip2");
    return error_hint(err, "Build envfix against a libarchive that has all three.");
}

static la_ssize_t read_input(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct reader *reader = context;
    struct error *err = &reader->input_error;
    size_t length = 0;
    bool ok = true;
    if (reader->bzip2) {
        ok = bzip2_read(reader->bzip2, bytes, &length, err);
    } else if (reader->outer) {
        ok = read_data(reader->outer, bytes, &length, err);
    } else {
        size_t wanted = reader->is_inflating ? ZIP_HEADER_READ : BLOCK_SIZE;
        *bytes = reader->input;
        length = fread(reader->input, 1, wanted, reader->file->stream);
        if (ferror(reader->file->stream))
            ok = error_from_errno(err, "cannot read %s", reader->file->path);
    }
    reader->has_input_error |= !ok;
    return reader->has_input_error ? ARCHIVE_FATAL : (la_ssize_t)length;
}

static la_int64_t seek_input(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    FILE *stream = ((struct reader *)context)->file->stream;
    return fseeko(stream, offset, whence) == 0 ? ftello(stream) : ARCHIVE_FATAL;
}

/* After a header, libarchive's position is the start of the entry's data. */
static bool start_entry(struct reader *reader, struct error *err)
{
    struct archive_entry *header = reader->header;
    /* On other systems, the locale is UTF-8 already. */
    reader->name =
        system_is_windows ? archive_entry_pathname_utf8(header) : archive_entry_pathname(header);
    reader->inflated_bytes = 0;
    reader->is_inflating = reader->inflater && archive_entry_filetype(header) == AE_IFREG &&
                           archive_entry_size(header) > 0 && !archive_entry_is_encrypted(header) &&
                           strstr(archive_format_name(reader->archive), "(deflation)");
    if (!reader->is_inflating)
        return true;
    return inflate_seek(reader->inflater, (uint64_t)archive_filter_bytes(reader->archive, 0), err);
}

/* libarchive stops at the tar's end, and the last CRCs come after that. */
static bool check_last_crcs(struct bzip2 *bzip2, struct error *err)
{
    const void *bytes;
    for (size_t length = 1, total = 0; length; total += length) {
        if (total > MAX_TRAILING_BYTES)
            return error_set(err, ERROR_BAD_ARCHIVE, "it goes on after its end");
        if (!bzip2_read(bzip2, &bytes, &length, err))
            return false;
    }
    return true;
}

static bool read_entries(struct reader *reader, enum packing packing, entry_callback *callback,
                         void *context, struct error *err)
{
    SCOPED_POOL(scratch);
    reader->archive = archive_read_new();
    if (!reader->archive)
        pool_out_of_memory();
    pool_defer(scratch, free_archive, reader->archive);
    if (!enable_formats(reader->archive, packing, err))
        return false;
    if (reader->file)
        archive_read_set_seek_callback(reader->archive, seek_input);
    if (archive_read_open(reader->archive, reader, NULL, read_input, NULL) != ARCHIVE_OK)
        return read_error(reader, err);
    for (;;) {
        int status = archive_read_next_header(reader->archive, &reader->header);
        if (reader->has_input_error || status < ARCHIVE_WARN || status == ARCHIVE_RETRY)
            return read_error(reader, err);
        if (status == ARCHIVE_EOF)
            return reader->bzip2 ? check_last_crcs(reader->bzip2, err) : true;
        if (!start_entry(reader, err))
            return false;
        if (!callback(context, reader, err))
            return false;
    }
}

static bool for_each_entry(const char *path, enum packing packing, entry_callback *callback,
                           void *context, struct error *err)
{
    SCOPED_POOL(scratch);
    struct reader *reader = POOL_NEW(scratch, struct reader);
    if (packing == PACKED_TAR_BZIP2)
        reader->bzip2 = bzip2_open(scratch, path, err);
    else
        reader->file = file_open(scratch, path, FS_READ, err);
    if (!reader->bzip2 && !reader->file)
        return false;
    if (packing == PACKED_ZIP)
        reader->inflater = inflate_open(scratch, path);
    return read_entries(reader, packing, callback, context, err);
}

/* For a current entry that is itself a tar in zstd, as in a .conda file. */
static bool for_each_nested_entry(struct reader *outer, entry_callback *callback, void *context,
                                  struct error *err)
{
    SCOPED_POOL(scratch);
    struct reader *reader = POOL_NEW(scratch, struct reader);
    reader->outer = outer;
    return read_entries(reader, PACKED_TAR_ZSTD, callback, context, err);
}

struct unpacker {
    struct pool *pool;
    const struct package *package;
    struct tree tree;
    struct progress *progress;
    uint64_t written;
    size_t entry_count;
};

static bool size_error(struct error *err)
{
    return error_set(err, ERROR_BAD_ARCHIVE, "it holds more than the lock declares");
}

static bool write_content(struct unpacker *unpacker, struct reader *reader,
                          struct tree_entry *entry, const char *path, struct error *err)
{
    SCOPED_POOL(scratch);
    uint64_t limit = unpacker->package->unpacked_size + MAX_EXCESS_BYTES;
    uint64_t declared = (uint64_t)archive_entry_size(reader->header);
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
        if (!cancel_check(err) || !read_data(reader, &bytes, &length, err))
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
        return fs_try_hard_link(from, path) ? true : file_copy(from, path, err);
    }
    return error_set(err, ERROR_BAD_ARCHIVE, "%s links to %s, which it does not hold", entry->path,
                     first_name);
}

static bool extract_file(struct unpacker *unpacker, struct reader *reader, struct tree_entry *entry,
                         struct error *err)
{
    SCOPED_POOL(scratch);
    const char *path = path_join(scratch, unpacker->tree.files, entry->path);
    const char *first_name = archive_entry_hardlink(reader->header);
    if (!first_name && archive_entry_filetype(reader->header) != AE_IFREG)
        return error_set(err, ERROR_BAD_ARCHIVE, "%s is neither a file nor a link", reader->name);
    bool ok = first_name ? extract_hard_link(unpacker, first_name, entry, path, err)
                         : write_content(unpacker, reader, entry, path, err);
    /* The list follows the disk, as some file systems round times or make all files executable. */
    struct fs_info stored = fs_inspect(path);
    entry->modified = stored.modified;
    entry->executable = stored.executable;
    return ok;
}

static bool extract_entry(void *context, struct reader *reader, struct error *err)
{
    SCOPED_POOL(scratch);
    struct unpacker *unpacker = context;
    struct archive_entry *header = reader->header;
    const char *name = reader->name;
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

    if (target)
        entry.link_target = text_copy(unpacker->pool, target);
    else if (!extract_file(unpacker, reader, &entry, err))
        return false;
    LIST_ADD(unpacker->pool, &unpacker->tree.entries, entry);
    return true;
}

/* A .conda file is a ZIP of two tars: the metadata and the files. Nothing nests deeper. */
static bool extract_inner_tar(void *unpacker, struct reader *reader, struct error *err)
{
    if (!reader->name || !text_ends_with(reader->name, ".tar.zst"))
        return true;
    return for_each_nested_entry(reader, extract_entry, unpacker, err);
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
    enum packing packing =
        text_ends_with(package->file, ".tar.bz2") ? PACKED_TAR_BZIP2 : PACKED_ZIP;
    if (package->source == SOURCE_LOCAL)
        packing = PACKED_ANY;
    entry_callback *extract =
        text_ends_with(package->file, ".conda") ? extract_inner_tar : extract_entry;
    bool is_extracted = for_each_entry(archive, packing, extract, &unpacker, err);
    if (is_extracted && tree_fill_hashes(scratch, &unpacker.tree, err))
        return tree_save(root, &unpacker.tree, err);

    if (err->code == ERROR_BAD_ARCHIVE && package->source != SOURCE_LOCAL)
        error_hint(err, "It has the hash that the lock names, so the lock is at fault. Regenerate "
                        "the lock, or report this.");
    if (err->code != ERROR_CANCELLED)
        error_wrap(err, "cannot unpack %s", package->file);
    return false;
}

struct lister {
    struct pool *pool;
    struct strings wanted;
    struct text text;
    struct archive_listing *listing;
    bool is_nested;
};

static bool list_entry(void *context, struct reader *reader, struct error *err)
{
    struct lister *lister = context;
    const char *name = reader->name;
    if (!name)
        return true;
    if (text_matches(name, "info-*.tar.zst") && !lister->is_nested) {
        lister->is_nested = true;
        return for_each_nested_entry(reader, list_entry, context, err);
    }
    LIST_ADD(lister->pool, &lister->listing->paths, text_copy(lister->pool, name));
    lister->listing->unpacked_size += (uint64_t)archive_entry_size(reader->header);
    if (lister->listing->paths.count > MAX_ENTRIES)
        return error_set(err, ERROR_BAD_ARCHIVE, "it holds over %d files", MAX_ENTRIES);
    if (strings_contain(lister->wanted, path_name(name))) {
        const void *start;
        size_t length;
        if (!read_data(reader, &start, &length, err))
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
    bool ok = for_each_entry(archive, PACKED_ANY, list_entry, &lister, err);
    listing->text = text_string(&lister.text);
    return ok;
}

struct streamer {
    unpack_listener *listen;
    void *context;
};

static bool stream_entry(void *context, struct reader *reader, struct error *err)
{
    const struct streamer *streamer = context;
    for (size_t length = 1; length;) {
        const void *bytes;
        if (!read_data(reader, &bytes, &length, err))
            return false;
        streamer->listen(streamer->context, bytes, length);
    }
    return cancel_check(err);
}

bool unpack_stream(const char *path, unpack_listener *listen, void *context, struct error *err)
{
    struct streamer streamer = {.listen = listen, .context = context};
    return for_each_entry(path, PACKED_RAW, stream_entry, &streamer, err);
}
