/* Deflate through ISA-L, which is over twice as fast as the zlib in libarchive. The build takes one
 * of the two files in inflate/. */
#pragma once

#include "util/input.h"

struct inflater;

/* For any number of streams in one input. NULL without ISA-L. */
struct inflater *inflate_open(struct pool *pool, struct input input);
void inflate_seek(struct inflater *inflater, uint64_t offset);

/* The next piece, which is valid until the next call. Its length is 0 at the stream's end. */
bool inflate_read(struct inflater *inflater, const void **bytes, size_t *length, struct error *err);
