/* One block of a bzip2 stream, decoded as far as its run-length form. */
#pragma once

#include "base/list.h"

#include <stdint.h>

#define BZIP2_BLOCK_MAGIC 0x314159265359ULL

enum {
    BZIP2_MAX_BYTES = 900000,
    BZIP2_PADDING = 16, /* readable bytes that follow a block's input, and its output */
};

/* About 5.4 MB, with the room to work in. It can be used again and again. */
struct bzip2_block {
    bool avoids_vectors; /* as a processor without AVX2 must */
    uint32_t crc;        /* that the block claims for its expanded bytes */
    size_t end_bit;
    size_t length;
    uint8_t bytes[BZIP2_MAX_BYTES + BZIP2_PADDING];
    uint32_t links[BZIP2_MAX_BYTES];
    uint8_t walked[BZIP2_MAX_BYTES];
};

/* The block's magic is at `start_bit`. False when it is damaged or runs beyond `size` bytes. */
bool bzip2_block_decode(struct bzip2_block *block, const uint8_t *input, size_t size,
                        size_t start_bit);

/* Reads `count` bits, the highest first. They must lie within the eight bytes that it loads. */
static inline uint64_t bzip2_bits_at(const uint8_t *bytes, size_t bit, unsigned count)
{
    uint64_t word;
    __builtin_memcpy(&word, bytes + bit / 8, sizeof word);
    return __builtin_bswap64(word) << bit % 8 >> (64 - count);
}
