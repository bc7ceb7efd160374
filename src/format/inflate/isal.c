#include "format/inflate.h"

#include <isa-l/igzip_lib.h>

/* Most entries are small, so reads start small. Both buffers stay in the processor's cache. */
enum { FIRST_READ = 8 << 10, MAX_READ_BYTES = 128 << 10, PIECE_SIZE = 256 << 10 };

struct inflater {
    struct input input;
    uint64_t offset;
    size_t read_size;
    struct inflate_state state;
    uint8_t deflated[MAX_READ_BYTES];
    uint8_t piece[PIECE_SIZE];
};

struct inflater *inflate_open(struct pool *pool, struct input input)
{
    struct inflater *inflater = POOL_NEW(pool, struct inflater);
    inflater->input = input;
    return inflater;
}

void inflate_seek(struct inflater *inflater, uint64_t offset)
{
    isal_inflate_init(&inflater->state);
    inflater->offset = offset;
    inflater->read_size = FIRST_READ;
}

static bool refill(struct inflater *inflater, struct error *err)
{
    size_t length = inflater->read_size;
    if (!input_read(inflater->input, inflater->offset, inflater->deflated, &length, err))
        return false;
    inflater->offset += length;
    inflater->read_size = MAX_READ_BYTES;
    inflater->state.next_in = inflater->deflated;
    inflater->state.avail_in = (uint32_t)length;
    return true;
}

bool inflate_read(struct inflater *inflater, const void **bytes, size_t *length, struct error *err)
{
    struct inflate_state *state = &inflater->state;
    state->next_out = inflater->piece;
    state->avail_out = PIECE_SIZE;
    while (state->avail_out && state->block_state != ISAL_BLOCK_FINISH) {
        if (state->avail_in == 0 && !refill(inflater, err))
            return false;
        /* A ZIP file goes on after its last entry. */
        if (state->avail_in == 0 || isal_inflate(state) != ISAL_DECOMP_OK)
            return error_set(err, ERROR_BAD_ARCHIVE, "its deflate data is damaged");
    }
    *bytes = inflater->piece;
    *length = PIECE_SIZE - state->avail_out;
    return true;
}
