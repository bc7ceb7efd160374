#include "fetch/streaming.h"

#include "format/url.h"
#include "platform/system.h"
#include "platform/thread.h"
#include "store/unpack.h"
#include "util/file.h"

enum { MIN_ARCHIVE_BYTES = 16 << 20, MAX_PRIORITY_STEPS = 10 };

/* About the largest that any package unpacks to. */
#define FULL_PRIORITY_BYTES (2ULL << 30)

bool streaming_suits(const struct package *package)
{
    /* Only the lock's own figure may limit what unchecked bytes write. */
    return package->size >= MIN_ARCHIVE_BYTES && package->unpacked_size;
}

struct unpack_job {
    const struct package *package;
    struct ring *ring;
    const char *root;
    bool is_unpacked;
    struct error error;
};

/* A ZIP can keep only one core busy. If each gets a share in proportion to its size, they end
 * together, and the largest does not run on alone. */
static void take_share(const struct package *package)
{
    int steps = 0;
    for (uint64_t size = package->unpacked_size;
         size < FULL_PRIORITY_BYTES && steps < MAX_PRIORITY_STEPS; size += size / 4)
        steps++;
    system_lower_thread_priority(steps);
}

static void unpack(void *argument)
{
    struct unpack_job *job = argument;
    take_share(job->package);
    job->is_unpacked = unpack_arriving(job->package, job->ring, job->root, &job->error);
    ring_close(job->ring);
}

bool streaming_fetch(const struct store *store, const struct network *network,
                     struct download download, const struct package *package, struct error *err)
{
    SCOPED_POOL(scratch);
    struct unpack_job job = {
        .package = package,
        .ring = download.ring = ring_create(scratch),
        .root = store_start_tree(scratch, store, package, err),
    };
    if (!job.root)
        return false;
    struct thread *unpacker = thread_start(scratch, unpack, &job);
    bool is_downloaded = download_file(network, &download, err);
    ring_close(job.ring);
    thread_join(unpacker);

    if (!is_downloaded && err->code != ERROR_BAD_ARCHIVE)
        return false;
    if (is_downloaded &&
        !store_check_hash(package, download.digest.hex, url_redact(scratch, download.url), err)) {
        file_remove_later(scratch, download.path);
        /* The bad bytes may be those of an earlier transfer. */
        err->code = download.resumed ? ERROR_BAD_ARCHIVE : err->code;
        return false;
    }
    if (!job.is_unpacked) {
        *err = job.error;
        /* Damaged bytes can cause any other error, such as a name that is too long. */
        if (err->code != ERROR_CANCELLED && err->code != ERROR_DISK_FULL)
            err->code = ERROR_BAD_ARCHIVE;
    }
    if (!is_downloaded || !job.is_unpacked)
        return false;
    return store_commit_tree(store, package, job.root, err);
}
