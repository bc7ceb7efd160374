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

typedef bool http_receiver(void *context, const void *bytes, size_t length, struct error *err);

struct http_stream {
    const char *url;
    uint64_t offset; /* how much the caller has already */
    uint64_t size;   /* more than this is refused; 0 when it is unknown */
    bool *resumed;   /* set when the file does not all come from one transfer */
    struct progress *progress;
    http_receiver *receive;
    /* Called when the server cannot resume, so that the next bytes are the file's first. */
    bool (*start_over)(void *context, struct error *err);
    void *context;
};

/* Passes the rest of a file to `receive`, piece by piece. A broken transfer is resumed. */
bool http_stream(const struct network *network, const struct http_stream *stream,
                 struct error *err);
