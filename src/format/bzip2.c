#include "format/bzip2.h"

#include "format/bzip2_block.h"
#include "platform/system.h"
#include "platform/thread.h"
#include "util/input.h"
#include "util/workqueue.h"

#include <string.h>

#define END_MAGIC 0x177245385090ULL
#define NO_BLOCK UINT64_MAX

enum {
    MAX_JOBS = 12,
    SPARE_JOBS = 11, /* among all the readers in a process, beyond one each; this bounds memory */
    MAX_INPUT_BYTES = 2500000, /* the longest code for every byte of a block, and its header */
    SCAN_SIZE = 64 << 10,
    MARK_BYTES = 11, /* that a magic and its CRC may touch */
    PIECE_SIZE = 256 << 10,
    MAX_RUN_BYTES = 4 + 255,
};

/* A place that looks like the start of a block. The magic can also occur by chance inside one. */
struct job {
    struct bzip2 *reader;
    uint64_t start_bit;
    bool is_done; /* guarded by the reader's monitor */
    bool is_decoded;
    size_t input_size; /* up to the next such place, and its mark */
    uint8_t input[MAX_INPUT_BYTES + BZIP2_PADDING];
    struct bzip2_block block;
};

struct bzip2 {
    struct pool jobs_memory;
    struct input input;
    uint64_t size;
    bool has_input_error;
    struct error input_error;
    struct workqueue *queue;
    struct monitor *monitor;
    unsigned max_jobs;
    struct job *jobs[MAX_JOBS]; /* the busy ones first, in the file's order */
    unsigned job_count;
    unsigned busy_count;
    uint64_t candidate_bit; /* the first place that no job has yet */

    uint64_t at_bit;      /* where the next block, or the end of a stream, must be */
    size_t largest_block; /* 0 between streams */
    uint32_t stream_crc;
    uint32_t block_crc;
    const struct job *last_job;      /* that gave a block, or NULL */
    const struct bzip2_block *block; /* that is being handed out, or NULL */
    size_t expanded;

    bool in_magic[1 << 16];
    uint32_t crc_tables[8][256];
    uint8_t scanned[SCAN_SIZE + BZIP2_PADDING];
    uint8_t piece[PIECE_SIZE + BZIP2_PADDING];
};

static atomic_int spare_jobs = SPARE_JOBS;

static void make_tables(struct bzip2 *reader)
{
    for (unsigned shift = 0; shift <= 32; shift++)
        reader->in_magic[BZIP2_BLOCK_MAGIC >> shift & 0xFFFF] = true;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte << 24;
        for (unsigned bit = 0; bit < 64; bit++) {
            crc = crc << 1 ^ (crc >> 31 ? 0x04C11DB7 : 0);
            reader->crc_tables[bit / 8][byte] = crc;
        }
    }
}

/* Eight bytes at a time. zlib's CRC takes the bits in the other order. */
static void add_to_crc(struct bzip2 *reader, const uint8_t *bytes, size_t length)
{
    uint32_t crc = reader->block_crc;
    for (; length >= 8; bytes += 8, length -= 8) {
        uint64_t word = bzip2_bits_at(bytes, 0, 64) ^ (uint64_t)crc << 32;
        crc = 0;
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; i++)
            crc ^= reader->crc_tables[i][word >> 8 * i & 0xFF];
    }
    for (; length; length--)
        crc = crc << 8 ^ reader->crc_tables[0][crc >> 24 ^ *bytes++];
    reader->block_crc = crc;
}

static bool fail_damaged(const char *how, struct error *err)
{
    return error_set(err, ERROR_BAD_ARCHIVE, "its bzip2 data %s", how);
}

static size_t smaller(uint64_t a, uint64_t b)
{
    return (size_t)(a < b ? a : b);
}

static size_t bytes_left(const struct bzip2 *reader, uint64_t offset, size_t max_bytes)
{
    return offset < reader->size ? smaller(reader->size - offset, max_bytes) : 0;
}

/* Reads up to `max_bytes`, adds zero padding, and returns how many bytes it read. After an error it
 * reads nothing, and bzip2_read fails. */
static size_t read_at(struct bzip2 *reader, uint64_t offset, uint8_t *bytes, size_t max_bytes)
{
    struct error *err = &reader->input_error;
    size_t wanted = bytes_left(reader, offset, max_bytes);
    size_t done = 0;
    while (done < wanted && !reader->has_input_error) {
        size_t length = smaller(wanted - done, RING_MAX_READ_BYTES);
        if (input_read(reader->input, offset + done, bytes + done, &length, err) &&
            (length > 0 || fail_damaged("cannot be read in order", err)))
            done += length;
        else
            reader->has_input_error = true;
    }
    memset(bytes + done, 0, BZIP2_PADDING);
    return done;
}

/* Wherever the magic starts, it covers the two bytes at a multiple of four. */
static uint64_t find_block(struct bzip2 *reader, uint64_t from_bit)
{
    const uint8_t *bytes = reader->scanned;
    for (uint64_t offset = from_bit / 8; offset < reader->size; offset += SCAN_SIZE - 16) {
        size_t length = read_at(reader, offset, reader->scanned, SCAN_SIZE);
        for (size_t i = 4; i < length; i += 4) {
            if (!reader->in_magic[bytes[i] << 8 | bytes[i + 1]])
                continue;
            for (size_t bit = i * 8 - 32; bit <= i * 8; bit++)
                if (bzip2_bits_at(bytes, bit, 48) == BZIP2_BLOCK_MAGIC &&
                    offset * 8 + bit >= from_bit)
                    return offset * 8 + bit;
        }
    }
    return NO_BLOCK;
}

static void fill_job(struct job *job, uint64_t end_bit)
{
    uint64_t start = job->start_bit / 8;
    size_t size = smaller(end_bit / 8 + MARK_BYTES - start, MAX_INPUT_BYTES);
    job->input_size = read_at(job->reader, start, job->input, size);
}

static bool decode(struct job *job)
{
    return bzip2_block_decode(&job->block, job->input, job->input_size, job->start_bit % 8);
}

static bool run_job(void *argument, struct error *err)
{
    (void)err;
    struct job *job = argument;
    job->is_decoded = decode(job);
    monitor_enter(job->reader->monitor);
    job->is_done = true;
    monitor_wake_all(job->reader->monitor);
    monitor_leave(job->reader->monitor);
    return true;
}

static bool reserve_job(const struct bzip2 *reader)
{
    if (reader->job_count == 0)
        return true;
    if (reader->job_count == reader->max_jobs)
        return false;
    if (spare_jobs-- > 0)
        return true;
    spare_jobs++;
    return false;
}

static void start_jobs(struct bzip2 *reader)
{
    while (reader->candidate_bit != NO_BLOCK) {
        if (reader->busy_count == reader->job_count) {
            if (!reserve_job(reader))
                break;
            struct job *job = POOL_NEW(&reader->jobs_memory, struct job);
            reader->jobs[reader->job_count++] = job;
            job->reader = reader;
        }
        struct job *job = reader->jobs[reader->busy_count++];
        job->start_bit = reader->candidate_bit;
        reader->candidate_bit = find_block(reader, job->start_bit + 1);
        fill_job(job, reader->candidate_bit);
        job->is_done = false;
        workqueue_submit(reader->queue, run_job, job);
    }
}

static void retire_job(struct bzip2 *reader)
{
    struct job *first = reader->jobs[0];
    memmove(reader->jobs, reader->jobs + 1, --reader->busy_count * sizeof(struct job *));
    reader->jobs[reader->busy_count] = first;
}

/* Skips any job whose magic was a chance match inside the previous block. */
static bool next_block(struct bzip2 *reader, struct error *err)
{
    struct job *job = NULL;
    while (!job || job->start_bit < reader->at_bit) {
        if (job)
            retire_job(reader);
        start_jobs(reader);
        if (reader->busy_count == 0)
            return fail_damaged("is damaged", err);
        job = reader->jobs[0];
        monitor_enter(reader->monitor);
        while (!job->is_done)
            monitor_wait(reader->monitor);
        monitor_leave(reader->monitor);
    }
    if (!job->is_decoded) {
        /* A chance match may have cut its input short. */
        fill_job(job, NO_BLOCK);
        job->is_decoded = decode(job);
    }
    if (job->start_bit != reader->at_bit || !job->is_decoded ||
        job->block.length > reader->largest_block)
        return fail_damaged("is damaged", err);
    reader->at_bit = job->start_bit / 8 * 8 + job->block.end_bit;
    reader->last_job = job;
    reader->block = &job->block;
    reader->block_crc = UINT32_MAX;
    reader->expanded = 0;
    return true;
}

/* The search for blocks is far ahead by now, and a ring has dropped these bytes. */
static size_t read_mark(struct bzip2 *reader, uint8_t *bytes)
{
    const struct job *job = reader->last_job;
    uint64_t offset = reader->at_bit / 8;
    size_t length = bytes_left(reader, offset, MARK_BYTES);
    if (!job || offset + length > job->start_bit / 8 + job->input_size)
        return read_at(reader, offset, bytes, length);
    memcpy(bytes, job->input + (offset - job->start_bit / 8), length);
    return length;
}

/* Reads the headers and ends of streams. At the end of the file, `block` stays NULL. */
static bool advance(struct bzip2 *reader, struct error *err)
{
    for (;;) {
        uint8_t bytes[MARK_BYTES + BZIP2_PADDING] = {0};
        size_t size = read_mark(reader, bytes);
        size_t bit = reader->at_bit % 8;
        if (reader->largest_block == 0) {
            /* Like bzip2 itself, it ignores what follows the last stream. */
            if (memcmp(bytes, "BZh", 3) != 0 || bytes[3] < '1' || bytes[3] > '9')
                return reader->at_bit > 0 || fail_damaged("is missing", err);
            reader->largest_block = (size_t)(bytes[3] - '0') * 100000;
            reader->stream_crc = 0;
            reader->at_bit += 32;
        } else if (bit + 80 > size * 8) {
            return fail_damaged("is cut short", err);
        } else if (bzip2_bits_at(bytes, bit, 48) != END_MAGIC) {
            return next_block(reader, err);
        } else if (bzip2_bits_at(bytes, bit + 48, 32) != reader->stream_crc) {
            return fail_damaged("has a wrong CRC", err);
        } else {
            reader->largest_block = 0;
            reader->at_bit = (reader->at_bit + 80 + 7) / 8 * 8;
        }
    }
}

/* How many of the next five bytes come before a run of four equal ones. */
static size_t bytes_before_run(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    uint64_t changes = (word ^ word >> 8) | (word ^ word >> 16) | (word ^ word >> 24);
    uint64_t runs = (changes - 0x0101010101) & ~changes & 0x8080808080;
    return runs ? (size_t)__builtin_ctzll(runs) / 8 : 5;
}

/* Undoes the run-length code, in which a repeat count follows four equal bytes. */
static size_t expand(struct bzip2 *reader)
{
    const uint8_t *from = reader->block->bytes + reader->expanded;
    const uint8_t *end = reader->block->bytes + reader->block->length;
    uint8_t *to = reader->piece;
    while (from < end && to + 5 + MAX_RUN_BYTES <= reader->piece + PIECE_SIZE) {
        size_t plain = end - from < 5 ? (size_t)(end - from) : bytes_before_run(from);
        memcpy(to, from, 8);
        from += plain;
        to += plain;
        if (plain == 0) {
            memset(to, *from, 4U + from[4]);
            to += 4 + from[4];
            from += 5;
        }
    }
    reader->expanded = (size_t)(from - reader->block->bytes);
    return (size_t)(to - reader->piece);
}

bool bzip2_read(struct bzip2 *reader, const void **bytes, size_t *length, struct error *err)
{
    if (reader->block && reader->expanded == reader->block->length) {
        if (~reader->block_crc != reader->block->crc)
            return fail_damaged("has a wrong CRC", err);
        reader->stream_crc =
            (reader->stream_crc << 1 | reader->stream_crc >> 31) ^ reader->block->crc;
        reader->block = NULL;
        retire_job(reader);
    }
    bool ok = cancel_check(err) && (reader->block || advance(reader, err));
    if (reader->has_input_error)
        *err = reader->input_error;
    if (!ok || reader->has_input_error)
        return false;
    *bytes = reader->piece;
    *length = reader->block ? expand(reader) : 0;
    add_to_crc(reader, reader->piece, *length);
    return true;
}

static void release_jobs(void *resource)
{
    struct bzip2 *reader = resource;
    spare_jobs += reader->job_count ? (int)reader->job_count - 1 : 0;
    pool_release(&reader->jobs_memory);
}

static struct bzip2 *start_reader(struct pool *pool, struct input input, uint64_t size)
{
    struct bzip2 *reader = POOL_NEW(pool, struct bzip2);
    unsigned threads = system_processors() < MAX_JOBS - 2 ? system_processors() : MAX_JOBS - 2;
    reader->input = input;
    reader->size = size;
    reader->max_jobs = threads + 2;
    make_tables(reader);
    reader->candidate_bit = find_block(reader, 0);
    reader->monitor = monitor_create(pool);
    pool_defer(pool, release_jobs, reader);
    reader->queue = workqueue_start_uninterruptible(pool, threads);
    return reader;
}

struct bzip2 *bzip2_open(struct pool *pool, const char *path, struct error *err)
{
    struct input input = {.file = file_open(pool, path, FS_READ, err)};
    return input.file ? start_reader(pool, input, fs_inspect_target(path).size) : NULL;
}

struct bzip2 *bzip2_open_arriving(struct pool *pool, struct ring *ring, uint64_t size)
{
    return start_reader(pool, (struct input){.ring = ring}, size);
}
