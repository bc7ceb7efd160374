/* Our decoder, held against libbz2. */
#include "check.h"

#include "base/path.h"
#include "format/bzip2.h"
#include "format/bzip2_block.h"
#include "platform/thread.h"
#include "util/file.h"

#include <bzlib.h>

static struct text compress(struct pool *pool, struct text plain, int level)
{
    struct text packed = {.pool = pool};
    unsigned length = (unsigned)(plain.length + plain.length / 50 + 600);
    assert_int_equal(BZ2_bzBuffToBuffCompress(text_reserve(&packed, length + BZIP2_PADDING),
                                              &length, text_string(&plain), (unsigned)plain.length,
                                              level, 0, 0),
                     BZ_OK);
    packed.length = length;
    return packed;
}

static bool read_all(struct bzip2 *reader, struct text *plain)
{
    struct error err;
    for (size_t length = 1; length;) {
        const void *bytes;
        if (!bzip2_read(reader, &bytes, &length, &err))
            return false;
        text_add_bytes(plain, bytes, length);
    }
    return true;
}

static bool decompress(struct text packed, struct text *plain)
{
    SCOPED_POOL(scratch);
    struct error err;
    const char *path = path_join(scratch, file_make_temporary(scratch, ".", &err), "data.bz2");
    assert_true(file_create(path, packed.data, packed.length, false, &err));
    struct bzip2 *reader = bzip2_open(scratch, path, &err);
    assert_non_null(reader);
    return read_all(reader, plain);
}

struct sender {
    struct ring *ring;
    struct text bytes;
};

static void send_all(void *argument)
{
    struct sender *sender = argument;
    ring_write(sender->ring, sender->bytes.data, sender->bytes.length);
    ring_close(sender->ring);
}

/* `size` is what the reader is told to expect. */
static bool decompress_arriving(struct text packed, size_t size, struct text *plain)
{
    SCOPED_POOL(scratch);
    struct sender sender = {ring_create(scratch), packed};
    struct thread *thread = thread_start(scratch, send_all, &sender);
    bool ok = read_all(bzip2_open_arriving(scratch, sender.ring, size), plain);
    ring_close(sender.ring);
    thread_join(thread);
    return ok;
}

static void assert_same(struct text plain, struct text expected)
{
    assert_int_equal(plain.length, expected.length);
    assert_true(memcmp(text_string(&plain), text_string(&expected), plain.length) == 0);
}

static void assert_gives(struct text packed, struct text expected)
{
    SCOPED_POOL(scratch);
    struct text from_file = {.pool = scratch};
    struct text from_ring = {.pool = scratch};
    assert_true(decompress(packed, &from_file));
    assert_same(from_file, expected);
    assert_true(decompress_arriving(packed, packed.length, &from_ring));
    assert_same(from_ring, expected);
}

static struct text random_runs(struct pool *pool, uint64_t *seed, size_t length)
{
    static const size_t longest_runs[] = {1, 1, 6, 300};
    size_t letters = 1 + random_below(seed, 256);
    size_t longest = longest_runs[random_below(seed, COUNT_OF(longest_runs))];
    struct text plain = {.pool = pool};
    while (plain.length < length) {
        size_t run = 1 + random_below(seed, longest);
        int letter = (int)random_below(seed, 1 + random_below(seed, letters));
        memset(text_reserve(&plain, run), letter, run);
        plain.length += run;
    }
    return plain;
}

static struct text repeated(struct pool *pool, const char *piece, size_t times)
{
    struct text plain = {.pool = pool};
    while (times--)
        text_add(&plain, piece);
    return plain;
}

TEST(random_data_comes_back)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 60; round++) {
        SCOPED_POOL(scratch);
        size_t length = random_below(&seed, (size_t)4 << round % 20);
        struct text plain = random_runs(scratch, &seed, length);
        assert_gives(compress(scratch, plain, 1 + (int)random_below(&seed, 9)), plain);
    }
}

/* A text that repeats makes many short cycles of links, where others make one long one. */
TEST(degenerate_data_comes_back)
{
    static const char *const pieces[] = {"a", "ab", "aaaab", "abcabd"};
    static const size_t counts[] = {0, 1, 3, 4, 5, 255, 259, 260, 1024, 16384, 60000};
    for (size_t i = 0; i < COUNT_OF(pieces) * COUNT_OF(counts); i++) {
        SCOPED_POOL(scratch);
        struct text plain =
            repeated(scratch, pieces[i % COUNT_OF(pieces)], counts[i / COUNT_OF(pieces)]);
        assert_gives(compress(scratch, plain, 1), plain);
    }
    SCOPED_POOL(scratch);
    struct text one_letter = repeated(scratch, "zzzzzzzzzz", 1000000);
    assert_gives(compress(scratch, one_letter, 1), one_letter);
}

TEST(streams_follow_each_other)
{
    SCOPED_POOL(scratch);
    uint64_t seed = 2;
    struct text plain = {.pool = scratch};
    struct text packed = {.pool = scratch};
    for (int level = 9; level > 0; level--) {
        struct text part = random_runs(scratch, &seed, (size_t)(level % 3) * 70000);
        struct text stream = compress(scratch, part, level);
        text_add_bytes(&plain, text_string(&part), part.length);
        text_add_bytes(&packed, stream.data, stream.length);
    }
    assert_gives(packed, plain);
}

/* Noise makes the longest blocks, so the search for them runs furthest ahead. */
TEST(streams_that_are_longer_than_a_ring_arrive_whole_or_fail)
{
    SCOPED_POOL(scratch);
    uint64_t seed = 6;
    struct text noise = {.pool = scratch};
    while (noise.length < BZIP2_MAX_BYTES + 1000)
        text_add_bytes(&noise, &(char){(char)random_below(&seed, 256)}, 1);
    struct text stream = compress(scratch, noise, 9);
    struct text plain = {.pool = scratch};
    struct text packed = {.pool = scratch};
    for (unsigned i = 0; i < 4; i++) {
        text_add_bytes(&plain, noise.data, noise.length);
        text_add_bytes(&packed, stream.data, stream.length);
    }
    assert_gives(packed, plain);
    /* A download that stops between two streams must not look like the end. */
    assert_false(decompress_arriving(stream, packed.length, &(struct text){.pool = scratch}));
}

/* A block's header maps the letters in use, 16 to a word. These three words spell the magic. */
TEST(the_magic_inside_a_block_starts_no_block)
{
    SCOPED_POOL(scratch);
    uint64_t seed = 3;
    struct text plain = {.pool = scratch};
    while (plain.length < 250000) {
        char letter = (char)random_below(&seed, 48);
        if (BZIP2_BLOCK_MAGIC >> (47 - letter) & 1 &&
            (plain.length == 0 || plain.data[plain.length - 1] != letter))
            text_add_bytes(&plain, &letter, 1);
    }
    struct text packed = compress(scratch, plain, 1);
    assert_true(bzip2_bits_at((const uint8_t *)packed.data, 32 + 48 + 32 + 1 + 24 + 16, 48) ==
                BZIP2_BLOCK_MAGIC);
    assert_gives(packed, plain);
}

TEST(damage_never_gives_other_data)
{
    SCOPED_POOL(pool);
    uint64_t seed = 4;
    struct text plain = random_runs(pool, &seed, 3000);
    struct text packed = compress(pool, plain, 1);
    for (size_t round = 0; round < 150; round++) {
        SCOPED_POOL(scratch);
        struct text result = {.pool = scratch};
        struct text cut = packed;
        cut.length = random_below(&seed, packed.length);
        assert_false(decompress(cut, &result));

        /* The first rounds hit the block's CRC and the stream's. */
        size_t at = round == 0 ? 11 : packed.length - 2;
        at = round < 2 ? at : random_below(&seed, packed.length);
        uint8_t *byte = (uint8_t *)packed.data + at;
        uint8_t bit = (uint8_t)(1 << random_below(&seed, 8));
        *byte ^= bit;
        if (decompress(packed, &result)) {
            assert_true(round >= 2);
            assert_gives(packed, plain);
        }
        *byte ^= bit;
    }
}

TEST(it_decodes_the_same_without_vectors)
{
    SCOPED_POOL(pool);
    uint64_t seed = 5;
    struct bzip2_block *blocks = pool_alloc(pool, 2, sizeof *blocks);
    blocks[1].avoids_vectors = true;
    for (unsigned round = 0; round < 20; round++) {
        SCOPED_POOL(scratch);
        struct text packed = compress(scratch, random_runs(scratch, &seed, 40000), 1);
        for (size_t i = 0; i < 2; i++)
            assert_true(bzip2_block_decode(&blocks[i], (uint8_t *)packed.data, packed.length, 32));
        assert_int_equal(blocks[0].length, blocks[1].length);
        assert_memory_equal(blocks[0].bytes, blocks[1].bytes, blocks[0].length);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_data_comes_back),
        cmocka_unit_test(degenerate_data_comes_back),
        cmocka_unit_test(streams_follow_each_other),
        cmocka_unit_test(streams_that_are_longer_than_a_ring_arrive_whole_or_fail),
        cmocka_unit_test(the_magic_inside_a_block_starts_no_block),
        cmocka_unit_test(damage_never_gives_other_data),
        cmocka_unit_test(it_decodes_the_same_without_vectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
