#include "format/inflate.h"

#include "util/file.h"

#include <isa-l/igzip_lib.h>

/* Most entries are small, so reads start small. Both buffers stay in the processor's cache. */
enum { FIRST_READ = 8 << 10, MAX_READ_BYTES = 128 << 10, PIECE_SIZE = 256 << 10 };

struct inflater {
    struct file *file;
    size_t read_size;
    struct inflate_state state;
    uint8_t input[MAX_READ_BYTES];
    uint8_t piece[PIECE_SIZE];
};

struct inflater *inflate_open(struct pool *pool, const char *path)
{
    struct inflater *inflater = POOL_NEW(pool, struct inflater);
    inflater->file = file_try_open(pool, path);
    return inflater->file ? inflater : NULL;
}

bool inflate_seek(struct inflater *inflater, uint64_t offset, struct error *err)
{
    isal_inflate_init(&inflater->state);
    inflater->read_size = FIRST_READ;
    return fseeko(inflater->file->stream, (off_t)offset, SEEK_SET) == 0 ||
           error_from_errno(err, "cannot read %s", inflater->file->path);
}

bool inflate_read(struct inflater *inflater, const void **bytes, size_t *length, struct error *err)
{
    struct inflate_state *state = &inflater->state;
    state->next_out = inflater->piece;
    state->avail_out = PIECE_SIZE;
    while (state->avail_out && state->block_state != ISAL_BLOCK_FINISH) {
        if (state->avail_in == 0) {
            state->next_in = inflater->input;
            state->avail_in =
                (uint32_t)fread(inflater->input, 1, inflater->read_size, inflater->file->stream);
            inflater->read_size = MAX_READ_BYTES;
        }
        /* A ZIP file goes on after its last entry. */
        if (state->avail_in == 0 || isal_inflate(state) != ISAL_DECOMP_OK)
            return error_set(err, ERROR_BAD_ARCHIVE, "its deflate data is damaged");
    }
    *bytes = inflater->piece;
    *length = PIECE_SIZE - state->avail_out;
    return true;
}
