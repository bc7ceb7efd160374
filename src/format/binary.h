/* Sections and little-endian numbers, for the readers of ELF, PE and other binary formats. */
#pragma once

#include "base/text.h"

struct section {
    const char *name;
    uint64_t address; /* once loaded, from the file's base */
    uint64_t offset;
    uint64_t size; /* in the file */
};

typedef LIST(struct section) section_list;

/* The little-endian number of `width` bytes at `offset`, which need not be aligned. */
static inline uint64_t read_le(const void *bytes, size_t offset, size_t width)
{
    const unsigned char *at = (const unsigned char *)bytes + offset;
    uint64_t number = 0;
    while (width-- > 0)
        number = number << 8 | at[width];
    return number;
}
