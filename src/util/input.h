/* Reads by offset from a file, or from a ring, whose bytes are still arriving. */
#pragma once

#include "util/file.h"
#include "util/ring.h"

/* One of the two is set. */
struct input {
    struct file *file;
    struct ring *ring;
};

/* Reads up to `*length` bytes, and sets it to how many: fewer only at the end. For a ring, the
 * limits of ring_read apply. */
bool input_read(struct input input, uint64_t offset, void *bytes, size_t *length,
                struct error *err);
