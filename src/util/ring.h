/* A buffer through which one thread passes a stream of bytes to another. Each waits for the other,
 * so memory does not grow with the stream. */
#pragma once

#include "base/pool.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    RING_MAX_READ_BYTES = 256 << 10,
    RING_LOOK_BACK_BYTES = 1 << 20, /* enough for a block of bzip2 */
};

struct ring;

struct ring *ring_create(struct pool *pool);

/* Each side calls this when it is done, for whatever reason. What was written can still be read. */
void ring_close(struct ring *ring);

/* False once the ring is closed. */
bool ring_write(struct ring *ring, const void *bytes, size_t length);

/* How long the writer has waited for room, in all. */
uint64_t ring_waited_ms(struct ring *ring);

/* Copies bytes from that offset in the stream, and returns how many: fewer only at its end. A read
 * may skip ahead. It gets nothing if it starts over RING_LOOK_BACK_BYTES before an earlier one. */
size_t ring_read(struct ring *ring, uint64_t offset, void *bytes, size_t length);
