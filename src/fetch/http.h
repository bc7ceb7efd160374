/* Downloads through libcurl, with retries. Messages never show an address's credentials.
 *
 * A file that the server does not have is ERROR_NO_ARCHIVE; other trouble is ERROR_NETWORK. */
#pragma once

#include "base/error.h"
#include "fetch/network.h"
#include "util/progress.h"
#include "util/sha256.h"

/* Call before any thread transfers. */
void http_start(void);

struct http_page {
    const char *text;
    const char *url; /* after redirects */
};

/* Reads a page into memory that the pool owns. */
bool http_get_page(struct pool *pool, const struct network *network, const char *url,
                   struct http_page *page, struct error *err);

struct http_download {
    const char *url;
    const char *path; /* what is there already is taken as the start of the file */
    uint64_t size;    /* more than this is refused; 0 when it is unknown */
    struct progress *progress;
    struct digest digest; /* set on success: of the whole file */
    bool resumed;         /* set on success: whether it holds bytes from an earlier transfer */
};

/* After a failure, the bytes that arrived stay at `path` for the next call. */
bool http_download(const struct network *network, struct http_download *download,
                   struct error *err);
