#include "fetch/download.h"

#include "fetch/http.h"
#include "platform/system.h"
#include "util/input.h"
#include "util/workqueue.h"

enum {
    PIECE_SIZE = 256 << 10,
    TRIAL_BYTES = 8 << 20, /* that arrive before the network and the ring's reader are compared */
};

struct receiver {
    struct pool *pool;
    struct download *download;
    struct file *file; /* NULL once nothing more is saved */
    struct sha256 *hash;
    uint64_t received; /* from the network */
    uint64_t started_ms;
    uint64_t waited_before_ms;
};

static bool pass_on(struct receiver *receiver, const void *bytes, size_t length, struct error *err)
{
    struct ring *ring = receiver->download->ring;
    sha256_add(receiver->hash, bytes, length);
    return !ring || ring_write(ring, bytes, length) ||
           error_set(err, ERROR_BAD_ARCHIVE, "it cannot be unpacked as it arrives");
}

static bool is_reader_slower(struct receiver *receiver, struct ring *ring)
{
    if (receiver->received == 0) {
        receiver->started_ms = system_milliseconds();
        receiver->waited_before_ms = ring_waited_ms(ring);
    }
    if (receiver->received < TRIAL_BYTES)
        return false;
    uint64_t waited_ms = ring_waited_ms(ring) - receiver->waited_before_ms;
    return waited_ms > (system_milliseconds() - receiver->started_ms) / 2;
}

static bool stop_saving(struct receiver *receiver, struct error *err)
{
    struct file *file = receiver->file;
    receiver->file = NULL;
    return !file || file_close(file, err);
}

static bool receive(void *context, const void *bytes, size_t length, struct error *err)
{
    struct receiver *receiver = context;
    struct ring *ring = receiver->download->ring;
    if (receiver->file && ring && is_reader_slower(receiver, ring) && !stop_saving(receiver, err))
        return false;
    receiver->received += length;
    if (receiver->file && !file_write(receiver->file, bytes, length, err))
        return false;
    return pass_on(receiver, bytes, length, err);
}

static bool start_saving(struct receiver *receiver, enum fs_access access, struct error *err)
{
    receiver->hash = sha256_start(receiver->pool);
    char *buffer = pool_alloc(receiver->pool, PIECE_SIZE, 1);
    receiver->file = file_open(receiver->pool, receiver->download->path, access, err);
    if (receiver->file)
        setvbuf(receiver->file->stream, buffer, _IOFBF, PIECE_SIZE);
    return receiver->file != NULL;
}

static bool start_over(void *context, struct error *err)
{
    struct receiver *receiver = context;
    if (receiver->download->ring)
        ring_close(receiver->download->ring);
    if (!stop_saving(receiver, err))
        return false;
    return start_saving(receiver, FS_CREATE, err);
}

/* Passes on what an earlier call saved, and adds its size to `offset`. */
static bool replay(struct receiver *receiver, uint64_t *offset, struct error *err)
{
    SCOPED_POOL(scratch);
    struct input saved = {.file = file_open(scratch, receiver->download->path, FS_READ, err)};
    char *piece = pool_alloc(scratch, PIECE_SIZE, 1);
    if (!saved.file)
        return false;
    for (size_t length = PIECE_SIZE; length; *offset += length) {
        if (!cancel_check(err) || !input_read(saved, *offset, piece, &length, err))
            return false;
        if (!pass_on(receiver, piece, length, err))
            return false;
    }
    return true;
}

bool download_file(const struct network *network, struct download *download, struct error *err)
{
    SCOPED_POOL(scratch);
    struct receiver receiver = {.pool = scratch, .download = download};
    struct http_stream stream = {
        .url = download->url,
        .size = download->size,
        .resumed = &download->resumed,
        .progress = download->progress,
        .receive = receive,
        .start_over = start_over,
        .context = &receiver,
    };
    if (!start_saving(&receiver, FS_APPEND, err))
        return false;
    if (!replay(&receiver, &stream.offset, err))
        return false;
    download->resumed = stream.offset > 0;
    if (!http_stream(network, &stream, err))
        return false;
    download->digest = sha256_finish(receiver.hash);
    return stop_saving(&receiver, err);
}
