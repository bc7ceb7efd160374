#include "format/bzip2_block.h"

#include <string.h>

enum {
    MAX_TABLES = 6,
    MAX_SYMBOLS = 258, /* two digits of a run, 255 ranks, and the end */
    MAX_SELECTORS = 1 << 15,
    GROUP_SYMBOLS = 50, /* symbols that share a table */
    MAX_CODE_BITS = 20,
    QUICK_BITS = 11,
    LANES = 16,
    STRIDE = 1024,
};

/* A reader that has passed `end` stays there, so callers need to check only now and then. */
struct bits {
    const uint8_t *bytes;
    size_t at;
    size_t end;
};

static unsigned read_bits(struct bits *bits, unsigned count)
{
    if (bits->at > bits->end)
        return 0;
    bits->at += count;
    return (unsigned)bzip2_bits_at(bits->bytes, bits->at - count, count);
}

/* A canonical Huffman code. An entry is a symbol times 32 plus its length, or 0 for no code. */
struct table {
    uint16_t quick[1 << QUICK_BITS];
    uint32_t limit[MAX_CODE_BITS + 1]; /* the codes of each length are below this */
    uint32_t first[MAX_CODE_BITS + 1]; /* and their entries end here in `sorted` */
    uint16_t sorted[MAX_SYMBOLS];
};

struct header {
    size_t origin;
    uint8_t alphabet[256];
    unsigned letters;
    uint8_t selectors[MAX_SELECTORS];
    unsigned selector_count;
    struct table tables[MAX_TABLES];
};

static bool read_table(struct bits *bits, unsigned symbols, struct table *table)
{
    unsigned lengths[MAX_SYMBOLS];
    unsigned length = read_bits(bits, 5);
    for (unsigned symbol = 0; symbol < symbols; symbol++) {
        while (length - 1 < MAX_CODE_BITS && read_bits(bits, 1))
            length = read_bits(bits, 1) ? length - 1 : length + 1;
        if (length - 1 >= MAX_CODE_BITS)
            return false;
        lengths[symbol] = length;
    }
    memset(table->quick, 0, sizeof table->quick);
    uint32_t code = 0;
    uint32_t count = 0;
    for (length = 1; length <= MAX_CODE_BITS; length++, code *= 2) {
        for (unsigned symbol = 0; symbol < symbols; symbol++) {
            if (lengths[symbol] != length)
                continue;
            if (code >> length)
                return false;
            uint16_t entry = table->sorted[count++] = (uint16_t)(symbol * 32 + length);
            for (uint32_t i = 0; length <= QUICK_BITS && i < 1U << (QUICK_BITS - length); i++)
                table->quick[code << (QUICK_BITS - length) | i] = entry;
            code++;
        }
        table->limit[length] = code;
        table->first[length] = count;
    }
    return true;
}

static unsigned find_long_code(const struct table *table, uint64_t window)
{
    for (unsigned length = QUICK_BITS + 1; length <= MAX_CODE_BITS; length++) {
        uint32_t code = (uint32_t)(window >> (64 - length));
        if (code < table->limit[length])
            return table->sorted[table->first[length] - (table->limit[length] - code)];
    }
    return 0;
}

static bool read_header(struct bits *bits, struct header *header)
{
    /* No bzip2 since 1999 randomises a block. */
    bool is_randomised = read_bits(bits, 1);
    header->origin = read_bits(bits, 24);
    header->letters = 0;
    unsigned rows = read_bits(bits, 16);
    for (unsigned letter = 0; letter < 256; letter++)
        if (rows & 0x8000U >> letter / 16 && read_bits(bits, 1))
            header->alphabet[header->letters++] = (uint8_t)letter;
    unsigned tables = read_bits(bits, 3);
    header->selector_count = read_bits(bits, 15);
    if (is_randomised || header->letters == 0 || tables < 2 || tables > MAX_TABLES)
        return false;

    uint8_t recent[MAX_TABLES] = {0, 1, 2, 3, 4, 5};
    for (unsigned i = 0; i < header->selector_count; i++) {
        unsigned rank = 0;
        while (read_bits(bits, 1))
            if (++rank == tables)
                return false;
        header->selectors[i] = recent[rank];
        memmove(recent + 1, recent, rank);
        recent[0] = header->selectors[i];
    }
    for (unsigned i = 0; i < tables; i++)
        if (!read_table(bits, header->letters + 2, &header->tables[i]))
            return false;
    return true;
}

/* Moves the letter of that rank, which may be 0, to the front of 256, and returns it. */
typedef uint8_t move_to_front_function(uint8_t *recent, unsigned rank);

static inline uint8_t move_scalar(uint8_t *recent, unsigned rank)
{
    uint8_t letter = recent[rank];
    memmove(recent + 1, recent, rank);
    return recent[0] = letter;
}

/* Undoes the Huffman code, the runs of zeros and move-to-front, in one pass. Symbols are hard to
 * predict, so runs and ranks take the same path. */
__attribute__((always_inline)) static inline bool
read_symbols(const struct bits *bits, const struct header *header,
             move_to_front_function *move_to_front, struct bzip2_block *block)
{
    uint8_t *recent = block->walked + -(uintptr_t)block->walked % 64;
    const struct bits input = *bits;
    const unsigned letters = header->letters;
    size_t at = input.at;
    size_t length = 0;
    size_t weight = 1;
    memcpy(recent, header->alphabet, letters);
    for (unsigned group = 0; group < header->selector_count; group++) {
        const struct table *table = &header->tables[header->selectors[group]];
        for (unsigned i = 0; i < GROUP_SYMBOLS; i++) {
            if (at > input.end)
                return false;
            uint64_t window = bzip2_bits_at(input.bytes, at, 64);
            unsigned entry = table->quick[window >> (64 - QUICK_BITS)];
            if (!entry && !(entry = find_long_code(table, window)))
                return false;
            at += entry % 32;
            unsigned symbol = entry / 32;
            if (symbol > letters) {
                block->length = length;
                block->end_bit = at;
                return at <= input.end;
            }
            size_t is_run = -(size_t)(symbol < 2); /* as a mask */
            size_t count = 1 + (((weight << symbol % 2) - 1) & is_run);
            weight = 1 + ((weight * 2 - 1) & is_run);
            uint8_t letter = move_to_front(recent, (symbol - 1) & (unsigned)~is_run);
            if (count > BZIP2_MAX_BYTES - length)
                return false;
            memset(block->bytes + length, letter, BZIP2_PADDING);
            if (count > BZIP2_PADDING)
                memset(block->bytes + length, letter, count);
            length += count;
        }
    }
    return false;
}

#ifdef __x86_64__
#include <immintrin.h>

/* Shifts all 256, and keeps the shifted ones up to the rank. That beats a mispredicted branch. */
__attribute__((target("avx2"))) static inline uint8_t move_with_avx2(uint8_t *recent, unsigned rank)
{
    __extension__ static const uint8_t masks[512] = {[0 ... 255] = 0xFF};
    uint8_t letter = recent[rank];
    __m256i before = _mm256_set1_epi8((char)letter);
#pragma GCC unroll 8
    for (unsigned i = 0; i < 256; i += 32) {
        __m256i own = _mm256_loadu_si256((const void *)(recent + i));
        __m256i shifted = _mm256_alignr_epi8(own, _mm256_permute2x128_si256(before, own, 0x21), 15);
        __m256i mask = _mm256_loadu_si256((const void *)(masks + 255 - rank + i));
        _mm256_storeu_si256((void *)(recent + i), _mm256_blendv_epi8(own, shifted, mask));
        before = own;
    }
    return letter;
}

__attribute__((target("avx2"))) static bool read_symbols_with_avx2(const struct bits *bits,
                                                                   const struct header *header,
                                                                   struct bzip2_block *block)
{
    return read_symbols(bits, header, move_with_avx2, block);
}
#endif

static bool dispatch_read_symbols(const struct bits *bits, const struct header *header,
                                  struct bzip2_block *block)
{
#ifdef __x86_64__
    if (!block->avoids_vectors && __builtin_cpu_supports("avx2"))
        return read_symbols_with_avx2(bits, header, block);
#endif
    return read_symbols(bits, header, move_scalar, block);
}

/* Each link is the next index times 256, plus a byte. Together they are a permutation. */
static void link_bytes(struct bzip2_block *block)
{
    uint32_t places[256] = {0};
    for (size_t i = 0; i < block->length; i++)
        places[block->bytes[i]]++;
    for (uint32_t letter = 0, total = 0; letter < 256; letter++) {
        total += places[letter];
        places[letter] = total - places[letter];
    }
    for (uint32_t i = 0; i < block->length; i++)
        block->links[places[block->bytes[i]]++] = i << 8 | block->bytes[i];
}

/* A piece of the chain of links that starts at a multiple of STRIDE. */
struct segment {
    uint32_t start; /* in `walked` */
    uint32_t length;
    uint32_t next; /* the index at which the chain goes on */
};

/* Following the links is one long chain of cache misses. But a walk can start anywhere, so several
 * segments are walked at once, and their misses overlap. Every step of every lane is on a link of
 * its own, so no lane takes more than its share of `walked`. */
static void walk_segments(struct bzip2_block *block, struct segment *segments, uint32_t count)
{
    enum { LANE_SIZE = BZIP2_MAX_BYTES / LANES };
    uint32_t at[LANES];
    struct segment *current[LANES];
    uint32_t started = 0;
    for (; started < LANES; started++) {
        at[started] = started * STRIDE;
        current[started] = &segments[started];
        current[started]->start = started * LANE_SIZE;
    }
    uint32_t step = 0;
    for (; started + LANES <= count; step++)
        for (uint32_t lane = 0; lane < LANES; lane++) {
            uint32_t link = block->links[at[lane]];
            uint32_t place = lane * LANE_SIZE + step;
            block->walked[place] = (uint8_t)link;
            at[lane] = link >> 8;
            if (at[lane] % STRIDE == 0) {
                current[lane]->length = place + 1 - current[lane]->start;
                current[lane]->next = at[lane];
                current[lane] = &segments[started];
                current[lane]->start = place + 1;
                at[lane] = started++ * STRIDE;
            }
            __builtin_prefetch(&block->links[at[lane]]);
        }
    for (uint32_t lane = 0; lane < LANES; lane++) {
        current[lane]->length = lane * LANE_SIZE + step - current[lane]->start;
        current[lane]->next = at[lane];
    }
}

/* The inverse Burrows-Wheeler transform: the segments in order, and single steps between them. */
static void invert_transform(struct bzip2_block *block, size_t origin)
{
    struct segment segments[BZIP2_MAX_BYTES / STRIDE + 1] = {0};
    uint32_t count = (uint32_t)(block->length + STRIDE - 1) / STRIDE;
    link_bytes(block);
    if (count >= LANES)
        walk_segments(block, segments, count);
    for (size_t done = 0, at = origin; done < block->length;) {
        const struct segment *segment = &segments[at / STRIDE];
        if (at % STRIDE == 0 && segment->length && segment->length <= block->length - done) {
            memcpy(block->bytes + done, block->walked + segment->start, segment->length);
            done += segment->length;
            at = segment->next;
        } else {
            block->bytes[done++] = (uint8_t)block->links[at];
            at = block->links[at] >> 8;
        }
    }
}

bool bzip2_block_decode(struct bzip2_block *block, const uint8_t *input, size_t size,
                        size_t start_bit)
{
    struct bits bits = {.bytes = input, .at = start_bit + 48, .end = size * 8};
    struct header header;
    block->crc = read_bits(&bits, 32);
    if (!read_header(&bits, &header) || !dispatch_read_symbols(&bits, &header, block) ||
        header.origin >= block->length)
        return false;
    invert_transform(block, header.origin);
    return true;
}
