#include "store/reader.h"

#include "base/path.h"
#include "format/bzip2.h"
#include "format/inflate.h"
#include "util/file.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

enum { BLOCK_SIZE = 256 << 10, ZIP_HEADER_READ = 4 << 10, MAX_TRAILING_BYTES = 1 << 20 };

struct archive_reader {
    struct archive *archive;
    /* The input is one of these three. libarchive does not open the file itself, because it knows
     * neither UTF-8 nor long paths on Windows. */
    struct file *file;
    struct bzip2 *bzip2;
    struct archive_reader *outer;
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

struct archive_entry *reader_header(const struct archive_reader *reader)
{
    return reader->header;
}

const char *reader_name(const struct archive_reader *reader)
{
    return reader->name;
}

static bool read_error(const struct archive_reader *reader, struct error *err)
{
    const char *reason = archive_error_string(reader->archive);
    if (!reader->has_input_error)
        return error_set(err, ERROR_BAD_ARCHIVE, "%s", reason ? reason : "it is damaged");
    *err = reader->input_error;
    return false;
}

bool reader_read(struct archive_reader *reader, const void **bytes, size_t *length,
                 struct error *err)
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
    struct archive_reader *reader = context;
    struct error *err = &reader->input_error;
    size_t length = 0;
    bool ok = true;
    if (reader->bzip2) {
        ok = bzip2_read(reader->bzip2, bytes, &length, err);
    } else if (reader->outer) {
        ok = reader_read(reader->outer, bytes, &length, err);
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
    FILE *stream = ((struct archive_reader *)context)->file->stream;
    return fseeko(stream, offset, whence) == 0 ? ftello(stream) : ARCHIVE_FATAL;
}

/* After a header, libarchive's position is the start of the entry's data. */
static bool start_entry(struct archive_reader *reader, struct error *err)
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

static bool read_entries(struct archive_reader *reader, enum packing packing,
                         entry_callback *callback, void *context, struct error *err)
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

bool reader_for_each(const char *path, enum packing packing, entry_callback *callback,
                     void *context, struct error *err)
{
    SCOPED_POOL(scratch);
    struct archive_reader *reader = POOL_NEW(scratch, struct archive_reader);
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

bool reader_for_each_nested(struct archive_reader *outer, entry_callback *callback, void *context,
                            struct error *err)
{
    SCOPED_POOL(scratch);
    struct archive_reader *reader = POOL_NEW(scratch, struct archive_reader);
    reader->outer = outer;
    return read_entries(reader, PACKED_TAR_ZSTD, callback, context, err);
}
