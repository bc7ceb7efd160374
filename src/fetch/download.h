/* Downloads a file so that a later call can resume it, and hashes it on the way. */
#pragma once

#include "fetch/network.h"
#include "util/progress.h"
#include "util/ring.h"
#include "util/sha256.h"

struct download {
    const char *url;
    const char *path; /* what is there already is taken as the start of the file */
    uint64_t size;    /* more than this is refused; 0 when it is unknown */
    struct progress *progress;

    /* If set, it gets the whole file, and closing it fails the download. `path` then gets no more
     * once the ring's reader proves slower than the network, since resuming would save no time. */
    struct ring *ring;

    struct digest digest; /* set on success: of the whole file */
    bool resumed;         /* set on success: whether it holds bytes from an earlier transfer */
};

/* After a failure, the bytes at `path` stay for the next call. Errors are as in fetch/http.h. */
bool download_file(const struct network *network, struct download *download, struct error *err);
