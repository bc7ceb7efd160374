/* Unpacks an archive into a tree, or lists or streams what it holds. */
#pragma once

#include "matrix/lock.h"
#include "util/ring.h"

/* Makes the tree at `root`, an empty folder. Nothing is written outside it, nor much beyond the
 * size that the lock declares. */
bool unpack_archive(const struct package *package, const char *archive, const char *root,
                    struct error *err);

/* Likewise, for a wheel or conda package that is still arriving. It makes the same tree, or fails
 * with ERROR_BAD_ARCHIVE, as it may for a sound archive that cannot be read in order. */
bool unpack_arriving(const struct package *package, struct ring *ring, const char *root,
                     struct error *err);

struct archive_listing {
    struct strings paths;
    uint64_t unpacked_size;
    const char *text;
};

/* Lists a tar or ZIP that no lock describes, and writes nothing. `listing->text` gets the start of
 * each file whose name is among the space-separated `names`. */
bool unpack_list(struct pool *pool, const char *archive, const char *names,
                 struct archive_listing *listing, struct error *err);

typedef void unpack_listener(void *context, const char *bytes, size_t length);

/* Passes one file, plain or in zstd, to `listen` piece by piece. The last piece is empty. */
bool unpack_stream(const char *path, unpack_listener *listen, void *context, struct error *err);
