/* Reads a bzip2 file on all cores. Its blocks are found by their magic number, decoded side by
 * side, and checked against their CRCs in order. Memory does not grow with the file. */
#pragma once

#include "base/error.h"
#include "util/ring.h"

struct bzip2;

/* Releasing the pool ends its threads. */
struct bzip2 *bzip2_open(struct pool *pool, const char *path, struct error *err);

/* Likewise, for `size` bytes that are still arriving. A rare sound file needs bytes that the ring
 * has dropped, and reading it fails with ERROR_BAD_ARCHIVE. */
struct bzip2 *bzip2_open_arriving(struct pool *pool, struct ring *ring, uint64_t size);

/* The next piece, which is valid until the next call. Its length is 0 at the end, and only then has
 * every CRC been checked. */
bool bzip2_read(struct bzip2 *reader, const void **bytes, size_t *length, struct error *err);
