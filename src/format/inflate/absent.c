#include "format/inflate.h"

struct inflater *inflate_open(struct pool *pool, struct input input)
{
    (void)pool, (void)input;
    return NULL;
}

void inflate_seek(struct inflater *inflater, uint64_t offset)
{
    (void)inflater, (void)offset;
}

bool inflate_read(struct inflater *inflater, const void **bytes, size_t *length, struct error *err)
{
    (void)inflater;
    *bytes = NULL;
    *length = 0;
    return error_set(err, ERROR_SYSTEM, "this envfix was built without ISA-L");
}
