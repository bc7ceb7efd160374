#include "format/loader_cache.h"

#include "format/binary.h"

enum { HEADER_SIZE = 48, COUNT_OFFSET = 20, ENTRY_SIZE = 24, FLAGS_X86_64 = 0x0303 };

const char *loader_cache_find(const struct text *cache, const char *name)
{
    /* Before glibc 2.32, a table in an older format comes first. Offsets count from here. */
    const char *table =
        cache->length ? text_find(cache->data, cache->length, "glibc-ld.so.cache1.1") : NULL;
    size_t size = table ? cache->length - (size_t)(table - cache->data) : 0;
    if (size < HEADER_SIZE)
        return NULL;
    uint64_t count = read_le(table, COUNT_OFFSET, 4);
    for (size_t at = HEADER_SIZE; count > 0 && at + ENTRY_SIZE <= size; at += ENTRY_SIZE, count--) {
        uint64_t key = read_le(table, at + 4, 4);
        uint64_t path = read_le(table, at + 8, 4);
        bool is_for_any_cpu = read_le(table, at + 16, 8) == 0;
        /* A text always ends in a NUL, so these strings do too. */
        if (read_le(table, at, 4) == FLAGS_X86_64 && is_for_any_cpu && key < size && path < size &&
            text_equal(table + key, name))
            return table + path;
    }
    return NULL;
}
