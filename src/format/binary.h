/* Little-endian numbers in file data, read without casts to structs or alignment. */
#pragma once

#include "base/text.h"

#include <stddef.h>
#include <stdint.h>

struct section {
    const char *name;
    uint64_t address; /* once loaded, from the file's base */
    uint64_t offset;
    uint64_t size; /* in the file */
};

typedef LIST(struct section) section_list;

static inline uint64_t bytes_number(const void *bytes, size_t offset, size_t width)
{
    const unsigned char *at = (const unsigned char *)bytes + offset;
    uint64_t number = 0;
    while (width-- > 0)
        number = number << 8 | at[width];
    return number;
}
