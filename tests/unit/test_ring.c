#include "check.h"

#include "platform/thread.h"
#include "util/ring.h"

enum { STREAM_BYTES = 20 << 20 };

static unsigned char byte_at(uint64_t offset)
{
    return (unsigned char)(offset * 2654435761U >> 13);
}

static size_t below(uint32_t *seed, size_t limit)
{
    *seed = *seed * 1664525 + 1013904223;
    return (*seed >> 8) % limit;
}

struct writer {
    struct ring *ring;
    uint64_t written;
};

static void write_stream(void *argument)
{
    static unsigned char piece[3 << 20]; /* larger than the ring */
    struct writer *writer = argument;
    for (uint32_t seed = 1; writer->written < STREAM_BYTES;) {
        size_t length = below(&seed, below(&seed, 50) ? 40000 : sizeof piece);
        length = length < STREAM_BYTES - writer->written ? length : STREAM_BYTES - writer->written;
        for (size_t i = 0; i < length; i++)
            piece[i] = byte_at(writer->written + i);
        if (!ring_write(writer->ring, piece, length))
            break;
        writer->written += length;
    }
    ring_close(writer->ring);
}

TEST(a_reader_that_skips_and_looks_back_gets_the_bytes_of_each_offset)
{
    SCOPED_POOL(pool);
    struct writer writer = {.ring = ring_create(pool)};
    struct thread *thread = thread_start(pool, write_stream, &writer);
    unsigned char *piece = pool_alloc(pool, RING_MAX_READ_BYTES, 1);
    uint32_t seed = 2;
    for (uint64_t furthest = RING_LOOK_BACK_BYTES; furthest < STREAM_BYTES;) {
        uint64_t offset = furthest - below(&seed, RING_LOOK_BACK_BYTES + 1);
        size_t wanted = below(&seed, RING_MAX_READ_BYTES + 1);
        size_t length = ring_read(writer.ring, offset, piece, wanted);
        assert_int_equal(length, wanted < STREAM_BYTES - offset ? wanted : STREAM_BYTES - offset);
        for (size_t i = 0; i < length; i++)
            if (piece[i] != byte_at(offset + i))
                fail_msg("the byte at %zu is wrong", (size_t)offset + i);
        furthest += below(&seed, below(&seed, 30) ? 100000 : 5 << 20);
    }
    assert_int_equal(ring_read(writer.ring, STREAM_BYTES, piece, 1), 0);
    assert_int_equal(ring_read(writer.ring, STREAM_BYTES - RING_LOOK_BACK_BYTES - 1, piece, 1), 0);
    thread_join(thread);
}

TEST(a_reader_that_gives_up_stops_the_writer)
{
    SCOPED_POOL(pool);
    struct writer writer = {.ring = ring_create(pool)};
    struct thread *thread = thread_start(pool, write_stream, &writer);
    assert_int_equal(ring_read(writer.ring, 1 << 20, &(char){0}, 1), 1);
    ring_close(writer.ring);
    thread_join(thread);
    assert_true(writer.written < STREAM_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_that_skips_and_looks_back_gets_the_bytes_of_each_offset),
        cmocka_unit_test(a_reader_that_gives_up_stops_the_writer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
