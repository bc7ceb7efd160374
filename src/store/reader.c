#include "store/reader.h"

#include "base/path.h"
#include "format/bzip2.h"
#include "format/inflate.h"
#include "format/zip_directory.h"
#include "platform/system.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <wchar.h>

enum {
    BLOCK_SIZE = RING_MAX_READ_BYTES,
    ZIP_HEADER_READ = 4 << 10,
    MAX_TRAILING_BYTES = 1 << 20,
    MAX_DIRECTORY_BYTES = 16 << 20, /* of a ZIP that is read as it arrives */
};

struct archive_reader {
    struct archive *archive;
    /* The input is one of these three. libarchive does not open the file itself, because it knows
     * neither UTF-8 nor long paths on Windows. */
    struct input input;
    struct bzip2 *bzip2;
    struct archive_reader *outer;
    uint64_t offset; /* in `input` */
    bool has_input_error;
    struct error input_error;

    struct archive_entry *header; /* of the current entry */
    struct entry_names names;
    struct inflater *inflater; /* or NULL */
    bool is_inflating;         /* the inflater decodes this entry, not libarchive */
    uint64_t inflated_bytes;
    char block[BLOCK_SIZE];
    char output[BLOCK_SIZE];
};

struct archive_entry *reader_header(const struct archive_reader *reader)
{
    return reader->header;
}

struct entry_names reader_names(const struct archive_reader *reader)
{
    return reader->names;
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
    /* The archive's SHA-256 is checked, which makes the entry's CRC needless. */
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

static bool enable_formats(const struct archive_reader *reader, enum packing packing,
                           struct error *err)
{
    struct archive *archive = reader->archive;
    int status = ARCHIVE_OK;
    if (reader->input.ring)
        status = archive_read_support_format_zip_streamable(archive);
    else if (packing == PACKED_ZIP || packing == PACKED_ANY)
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
        length = reader->is_inflating ? ZIP_HEADER_READ : BLOCK_SIZE;
        *bytes = reader->block;
        ok = input_read(reader->input, reader->offset, reader->block, &length, err);
        reader->offset += length;
    }
    reader->has_input_error |= !ok;
    return reader->has_input_error ? ARCHIVE_FATAL : (la_ssize_t)length;
}

static la_int64_t skip_input(struct archive *archive, void *context, la_int64_t count)
{
    (void)archive;
    ((struct archive_reader *)context)->offset += (uint64_t)count;
    return count;
}

static la_int64_t seek_input(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    struct archive_reader *reader = context;
    uint64_t from = whence == SEEK_CUR ? reader->offset : 0;
    if (whence == SEEK_END)
        from = fs_inspect_target(reader->input.file->path).size;
    if (from + (uint64_t)offset > INT64_MAX)
        return ARCHIVE_FATAL;
    reader->offset = from + (uint64_t)offset;
    return (la_int64_t)reader->offset;
}

static const char *from_utf16(struct pool *pool, const wchar_t *name)
{
    struct text text = {.pool = pool};
    if (!name)
        return NULL;
    system_decode_utf16(&text, (const char *)name, wcslen(name) * sizeof *name, false);
    return text_string(&text);
}

/* On Windows, even libarchive's UTF-8 names pass through the locale, which lacks most letters.
 * Elsewhere the locale is UTF-8. */
static struct entry_names read_names(struct pool *pool, struct archive_entry *header)
{
    if (system_is_windows)
        return (struct entry_names){
            .path = from_utf16(pool, archive_entry_pathname_w(header)),
            .symlink_target = from_utf16(pool, archive_entry_symlink_w(header)),
            .hard_link_target = from_utf16(pool, archive_entry_hardlink_w(header)),
        };
    return (struct entry_names){
        .path = archive_entry_pathname(header),
        .symlink_target = archive_entry_symlink(header),
        .hard_link_target = archive_entry_hardlink(header),
    };
}

/* After a header, libarchive's position is the start of the entry's data. */
static void start_entry(struct pool *pool, struct archive_reader *reader)
{
    struct archive_entry *header = reader->header;
    reader->names = read_names(pool, header);
    reader->inflated_bytes = 0;
    reader->is_inflating = reader->inflater && archive_entry_filetype(header) == AE_IFREG &&
                           archive_entry_size(header) > 0 && !archive_entry_is_encrypted(header) &&
                           strstr(archive_format_name(reader->archive), "(deflation)");
    if (reader->is_inflating)
        inflate_seek(reader->inflater, (uint64_t)archive_filter_bytes(reader->archive, 0));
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

static bool read_entries(struct pool *pool, struct archive_reader *reader, enum packing packing,
                         entry_callback *callback, void *context, struct error *err)
{
    if (packing == PACKED_ZIP)
        reader->inflater = inflate_open(pool, reader->input);
    reader->archive = archive_read_new();
    if (!reader->archive)
        pool_out_of_memory();
    pool_defer(pool, free_archive, reader->archive);
    if (!enable_formats(reader, packing, err))
        return false;
    if (reader->input.file)
        archive_read_set_seek_callback(reader->archive, seek_input);
    archive_skip_callback *skip = packing == PACKED_ZIP ? skip_input : NULL;
    if (archive_read_open2(reader->archive, reader, NULL, read_input, skip, NULL) != ARCHIVE_OK)
        return read_error(reader, err);
    for (;;) {
        int status = archive_read_next_header(reader->archive, &reader->header);
        if (reader->has_input_error || status < ARCHIVE_WARN || status == ARCHIVE_RETRY)
            return read_error(reader, err);
        if (status == ARCHIVE_EOF)
            return reader->bzip2 ? check_last_crcs(reader->bzip2, err) : true;
        SCOPED_POOL(scratch);
        start_entry(scratch, reader);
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
        reader->input.file = file_open(scratch, path, FS_READ, err);
    if (!reader->bzip2 && !reader->input.file)
        return false;
    return read_entries(scratch, reader, packing, callback, context, err);
}

struct name_recorder {
    struct pool *pool;
    struct strings names;
    size_t total_bytes;
    entry_callback *callback;
    void *context;
};

static bool directory_error(struct error *err)
{
    return error_set(err, ERROR_BAD_ARCHIVE, "its entries cannot be read without its directory");
}

static bool record_name(void *context, struct archive_reader *reader, struct error *err)
{
    struct name_recorder *recorder = context;
    if (!reader->names.path)
        return directory_error(err);
    recorder->total_bytes += sizeof(char *) + strlen(reader->names.path);
    if (recorder->total_bytes > MAX_DIRECTORY_BYTES)
        return directory_error(err);
    LIST_ADD(recorder->pool, &recorder->names, text_copy(recorder->pool, reader->names.path));
    return recorder->callback(recorder->context, reader, err);
}

/* Reads on from where libarchive found the last entry's end. */
static bool read_directory(struct pool *pool, struct archive_reader *reader,
                           zip_record_list *records)
{
    SCOPED_POOL(scratch);
    struct text rest = {.pool = scratch};
    uint64_t start = (uint64_t)archive_filter_bytes(reader->archive, 0);
    for (size_t length = 1; length;) {
        if (rest.length > MAX_DIRECTORY_BYTES)
            return false;
        length = ring_read(reader->input.ring, start + rest.length, reader->block, BLOCK_SIZE);
        text_add_bytes(&rest, reader->block, length);
    }
    return zip_directory_parse(pool, rest.data, rest.length, records);
}

bool reader_for_each_arriving_zip(struct pool *pool, struct ring *ring, entry_callback *callback,
                                  void *context, struct strings *executables, struct error *err)
{
    SCOPED_POOL(scratch);
    struct archive_reader *reader = POOL_NEW(scratch, struct archive_reader);
    struct name_recorder recorder = {.pool = scratch, .callback = callback, .context = context};
    zip_record_list records;
    reader->input.ring = ring;
    if (!read_entries(scratch, reader, PACKED_ZIP, record_name, &recorder, err))
        return false;
    if (!read_directory(scratch, reader, &records) || records.count != recorder.names.count)
        return directory_error(err);
    for (size_t i = 0; i < records.count; i++) {
        const struct zip_record *record = &records.items[i];
        if (record->is_special || !text_equal(record->name, recorder.names.items[i]))
            return directory_error(err);
        if (record->is_executable)
            LIST_ADD(pool, executables, text_copy(pool, record->name));
    }
    return true;
}

bool reader_for_each_arriving_bzip2(struct ring *ring, uint64_t size, entry_callback *callback,
                                    void *context, struct error *err)
{
    SCOPED_POOL(scratch);
    struct archive_reader *reader = POOL_NEW(scratch, struct archive_reader);
    reader->bzip2 = bzip2_open_arriving(scratch, ring, size);
    return read_entries(scratch, reader, PACKED_TAR_BZIP2, callback, context, err);
}

bool reader_for_each_nested(struct archive_reader *outer, entry_callback *callback, void *context,
                            struct error *err)
{
    SCOPED_POOL(scratch);
    struct archive_reader *reader = POOL_NEW(scratch, struct archive_reader);
    reader->outer = outer;
    return read_entries(scratch, reader, PACKED_TAR_ZSTD, callback, context, err);
}
