#include "store/entries.h"

#include "format/bzip2.h"
#include "format/inflate.h"
#include "platform/system.h"
#include "util/file.h"

#include <archive.h>
#include <string.h>

enum { BLOCK_SIZE = 256 << 10, ZIP_HEADER_READ = 4 << 10, MAX_TRAILING_BYTES = 1 << 20 };

struct entry_source {
    struct archive *reader;
    /* What libarchive reads is one of these. Its own way to open a file knows neither UTF-8 nor
     * long paths on Windows. */
    struct file *file;
    struct bzip2 *bzip2;
    struct entry *outer;
    bool has_failed;
    struct error failure;

    struct inflater *inflater; /* or NULL */
    bool is_inflating;         /* this entry, in libarchive's place */
    uint64_t length_read;
    char input[BLOCK_SIZE];
    char piece[BLOCK_SIZE];
};

static bool unreadable(const struct entry_source *source, struct error *err)
{
    const char *reason = archive_error_string(source->reader);
    if (!source->has_failed)
        return error_set(err, ERROR_BAD_ARCHIVE, "%s", reason ? reason : "it is damaged");
    *err = source->failure;
    return false;
}

static void free_reader(void *reader)
{
    archive_read_free(reader);
}

static struct archive *new_reader(struct pool *pool, enum container container, struct error *err)
{
    struct archive *reader = archive_read_new();
    if (!reader)
        pool_out_of_memory();
    pool_defer(pool, free_reader, reader);
    int status;
    if (container == CONTAINER_ZIP) {
        /* Permissions live in the central directory, which a streaming reader never sees. */
        status = archive_read_support_format_zip_seekable(reader);
    } else if (container == CONTAINER_NONE) {
        archive_read_support_format_raw(reader);
        status = archive_read_support_filter_zstd(reader);
    } else if (container == CONTAINER_ANY) {
        archive_read_support_format_zip_seekable(reader);
        archive_read_support_format_tar(reader);
        archive_read_support_filter_gzip(reader);
        archive_read_support_filter_bzip2(reader);
        status = archive_read_support_filter_xz(reader);
    } else {
        archive_read_support_format_tar(reader);
        status =
            container == CONTAINER_TAR_ZSTD ? archive_read_support_filter_zstd(reader) : ARCHIVE_OK;
    }
    /* Windows would take names to be in the system's code page. */
    if (system_is_windows && container != CONTAINER_NONE)
        archive_read_set_options(reader, "hdrcharset=UTF-8");
    /* A mere warning here means that libarchive would run an outside program to decompress. */
    if (status == ARCHIVE_OK)
        return reader;
    error_set(err, ERROR_SYSTEM, "this libarchive was built without zstd, xz or bzip2");
    error_hint(err, "Build envfix against a libarchive that has all three.");
    return NULL;
}

static la_ssize_t read_input(struct archive *reader, void *context, const void **bytes)
{
    (void)reader;
    struct entry_source *source = context;
    struct error *err = &source->failure;
    size_t length = 0;
    if (source->bzip2) {
        source->has_failed |= !bzip2_read(source->bzip2, bytes, &length, err);
    } else if (source->outer) {
        source->has_failed |= !entry_read(source->outer, bytes, &length, err);
    } else {
        FILE *stream = source->file->stream;
        *bytes = source->input;
        length =
            fread(source->input, 1, source->is_inflating ? ZIP_HEADER_READ : BLOCK_SIZE, stream);
        source->has_failed |=
            ferror(stream) && !error_from_errno(err, "cannot read %s", source->file->path);
    }
    return source->has_failed ? ARCHIVE_FATAL : (la_ssize_t)length;
}

static la_int64_t seek_input(struct archive *reader, void *context, la_int64_t offset, int whence)
{
    (void)reader;
    FILE *stream = ((struct entry_source *)context)->file->stream;
    return fseeko(stream, offset, whence) == 0 ? ftello(stream) : ARCHIVE_FATAL;
}

/* After a header, libarchive stands at the entry's data. */
static bool start_entry(struct entry_source *source, struct archive_entry *header,
                        struct error *err)
{
    source->length_read = 0;
    source->is_inflating = source->inflater && archive_entry_filetype(header) == AE_IFREG &&
                           archive_entry_size(header) > 0 && !archive_entry_is_encrypted(header) &&
                           strstr(archive_format_name(source->reader), "(deflation)");
    return !source->is_inflating ||
           inflate_seek(source->inflater, (uint64_t)archive_filter_bytes(source->reader, 0), err);
}

/* libarchive stops at the tar's end, and the last CRCs come after that. */
static bool check_last_crcs(struct bzip2 *bzip2, struct error *err)
{
    const void *bytes;
    for (size_t length = 1, total = 0; length; total += length)
        if (total > MAX_TRAILING_BYTES
                ? !error_set(err, ERROR_BAD_ARCHIVE, "it goes on after its end")
                : !bzip2_read(bzip2, &bytes, &length, err))
            return false;
    return true;
}

static bool take_all(struct pool *pool, struct entry_source *source, enum container container,
                     entry_taker *take, void *context, struct error *err)
{
    source->reader = new_reader(pool, container, err);
    if (!source->reader)
        return false;
    if (source->file)
        archive_read_set_seek_callback(source->reader, seek_input);
    if (archive_read_open(source->reader, source, NULL, read_input, NULL) != ARCHIVE_OK)
        return unreadable(source, err);
    for (;;) {
        struct entry entry = {.source = source};
        int status = archive_read_next_header(source->reader, &entry.header);
        if (source->has_failed || (status != ARCHIVE_EOF && status < ARCHIVE_WARN) ||
            status == ARCHIVE_RETRY)
            return unreadable(source, err);
        if (status == ARCHIVE_EOF)
            return !source->bzip2 || check_last_crcs(source->bzip2, err);
        /* Elsewhere, the locale is UTF-8 already. */
        entry.name = system_is_windows ? archive_entry_pathname_utf8(entry.header)
                                       : archive_entry_pathname(entry.header);
        if (!start_entry(source, entry.header, err) || !take(context, &entry, err))
            return false;
    }
}

bool entries_take(const char *path, enum container container, entry_taker *take, void *context,
                  struct error *err)
{
    SCOPED_POOL(scratch);
    struct entry_source *source = POOL_NEW(scratch, struct entry_source);
    if (container == CONTAINER_TAR_BZIP2)
        source->bzip2 = bzip2_open(scratch, path, err);
    else
        source->file = file_open(scratch, path, FS_READ, err);
    if (container == CONTAINER_ZIP)
        source->inflater = inflate_open(scratch, path);
    return (source->bzip2 || source->file) &&
           take_all(scratch, source, container, take, context, err);
}

bool entries_take_nested(struct entry *outer, entry_taker *take, void *context, struct error *err)
{
    SCOPED_POOL(scratch);
    struct entry_source *source = POOL_NEW(scratch, struct entry_source);
    source->outer = outer;
    return take_all(scratch, source, CONTAINER_TAR_ZSTD, take, context, err);
}

bool entry_read(struct entry *entry, const void **bytes, size_t *length, struct error *err)
{
    struct entry_source *source = entry->source;
    if (!source->is_inflating) {
        la_ssize_t count = archive_read_data(source->reader, source->piece, BLOCK_SIZE);
        *bytes = source->piece;
        *length = count > 0 ? (size_t)count : 0;
        return count >= 0 || unreadable(source, err);
    }
    /* The archive's SHA-256 has been checked, which makes the entry's CRC needless. */
    if (!inflate_read(source->inflater, bytes, length, err))
        return false;
    source->length_read += *length;
    return *length || source->length_read == (uint64_t)archive_entry_size(entry->header) ||
           error_set(err, ERROR_BAD_ARCHIVE, "a file in it has not the size that it declares");
}
