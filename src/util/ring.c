#include "util/ring.h"

#include "platform/system.h"
#include "platform/thread.h"

#include <assert.h>
#include <string.h>

enum { RING_SIZE = 2560 << 10 };

static_assert(RING_LOOK_BACK_BYTES + RING_MAX_READ_BYTES <= RING_SIZE / 2,
              "a reader that waits must have woken the writer");

struct ring {
    struct monitor *monitor; /* guards all that follows */
    uint64_t kept_from;      /* the reader needs nothing before this offset */
    uint64_t written;
    uint64_t awaited; /* the offset that the reader waits for */
    uint64_t waited_ms;
    bool is_closed;
    char bytes[RING_SIZE];
};

static size_t smaller(uint64_t a, uint64_t b)
{
    return (size_t)(a < b ? a : b);
}

static uint64_t room(const struct ring *ring)
{
    return ring->kept_from + RING_SIZE - ring->written;
}

struct ring *ring_create(struct pool *pool)
{
    struct ring *ring = POOL_NEW(pool, struct ring);
    ring->monitor = monitor_create(pool);
    return ring;
}

void ring_close(struct ring *ring)
{
    monitor_enter(ring->monitor);
    ring->is_closed = true;
    monitor_wake_all(ring->monitor);
    monitor_leave(ring->monitor);
}

bool ring_write(struct ring *ring, const void *bytes, size_t length)
{
    monitor_enter(ring->monitor);
    for (const char *from = bytes; length && !ring->is_closed;) {
        size_t at = ring->written % RING_SIZE;
        size_t count = smaller(smaller(length, RING_SIZE - at), room(ring));
        if (count == 0) {
            uint64_t start = system_milliseconds();
            monitor_wait(ring->monitor);
            ring->waited_ms += system_milliseconds() - start;
        }
        memcpy(ring->bytes + at, from, count);
        from += count;
        length -= count;
        ring->written += count;
        if (ring->written >= ring->awaited)
            monitor_wake_all(ring->monitor);
    }
    monitor_leave(ring->monitor);
    return length == 0;
}

uint64_t ring_waited_ms(struct ring *ring)
{
    monitor_enter(ring->monitor);
    uint64_t waited_ms = ring->waited_ms;
    monitor_leave(ring->monitor);
    return waited_ms;
}

size_t ring_read(struct ring *ring, uint64_t offset, void *bytes, size_t length)
{
    assert(length <= RING_MAX_READ_BYTES);
    monitor_enter(ring->monitor);
    if (offset > ring->kept_from + RING_LOOK_BACK_BYTES)
        ring->kept_from = offset - RING_LOOK_BACK_BYTES;
    /* Waking the writer for every read would cost more than the copying. */
    if (room(ring) >= RING_SIZE / 2)
        monitor_wake_all(ring->monitor);
    ring->awaited = offset + length;
    while (ring->written < ring->awaited && !ring->is_closed)
        monitor_wait(ring->monitor);
    bool is_held = offset >= ring->kept_from && offset < ring->written;
    length = is_held ? smaller(length, ring->written - offset) : 0;
    size_t at = offset % RING_SIZE;
    size_t before_wrap = smaller(length, RING_SIZE - at);
    memcpy(bytes, ring->bytes + at, before_wrap);
    memcpy((char *)bytes + before_wrap, ring->bytes, length - before_wrap);
    monitor_leave(ring->monitor);
    return length;
}
