/* Steps through an archive's entries, with libarchive and the faster decoders of format/. */
#pragma once

#include "base/error.h"
#include "util/ring.h"

enum packing {
    PACKED_ZIP,
    PACKED_TAR_BZIP2,
    PACKED_TAR_ZSTD,
    PACKED_ANY, /* a ZIP, or a tar that is plain or in gzip, bzip2 or xz */
    PACKED_RAW, /* one file, plain or in zstd */
};

struct archive_reader;

/* In UTF-8. Each is NULL when the entry has none, or it cannot be decoded. */
struct entry_names {
    const char *path;
    const char *symlink_target;
    const char *hard_link_target;
};

/* Of the current entry, and valid until the next. */
struct archive_entry *reader_header(const struct archive_reader *reader);
struct entry_names reader_names(const struct archive_reader *reader);

/* Called for each entry in turn. The first failure ends the reading. */
typedef bool entry_callback(void *context, struct archive_reader *reader, struct error *err);

/* The next piece of the current entry, valid until the next call. Its length is 0 at the end. */
bool reader_read(struct archive_reader *reader, const void **bytes, size_t *length,
                 struct error *err);

bool reader_for_each(const char *path, enum packing packing, entry_callback *callback,
                     void *context, struct error *err);

/* For a ZIP that is still arriving. Only its end says which entries are `executables`, so they all
 * look like plain files. Fails with ERROR_BAD_ARCHIVE where reader_for_each would see others. */
bool reader_for_each_arriving_zip(struct pool *pool, struct ring *ring, entry_callback *callback,
                                  void *context, struct strings *executables, struct error *err);

/* For a tar in bzip2, of `size` bytes, that is still arriving. */
bool reader_for_each_arriving_bzip2(struct ring *ring, uint64_t size, entry_callback *callback,
                                    void *context, struct error *err);

/* For a current entry that is itself a tar in zstd, as in a .conda file. */
bool reader_for_each_nested(struct archive_reader *outer, entry_callback *callback, void *context,
                            struct error *err);
