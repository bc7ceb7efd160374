#include "util/input.h"

bool input_read(struct input input, uint64_t offset, void *bytes, size_t *length, struct error *err)
{
    if (input.ring) {
        *length = ring_read(input.ring, offset, bytes, *length);
        return true;
    }
    FILE *stream = input.file->stream;
    /* Some systems refuse to seek far beyond the end. */
    bool is_there = offset <= INT64_MAX && fseeko(stream, (off_t)offset, SEEK_SET) == 0;
    *length = is_there ? fread(bytes, 1, *length, stream) : 0;
    return !ferror(stream) || error_from_errno(err, "cannot read %s", input.file->path);
}
