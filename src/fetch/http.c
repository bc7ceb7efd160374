#include "fetch/http.h"

#include "format/url.h"
#include "util/log.h"
#include "util/workqueue.h"

#include <curl/curl.h>

enum {
    MAX_ATTEMPTS = 4,
    FIRST_DELAY_MS = 500,
    MAX_DELAY_MS = 30000,
    MAX_REDIRECTS = 10,
    CONNECT_LIMIT_S = 15,
    STALL_LIMIT_S = 30,
    BUFFER_SIZE = 512 << 10,
    MAX_PAGE_BYTES = 64 << 20,
};

/* For a file whose size no lock gives. */
#define MAX_UNKNOWN_BYTES (4ULL << 30)

/* One attempt. */
struct transfer {
    CURL *curl;
    http_receiver *receive;
    void *context;
    struct progress *progress; /* or NULL */
    uint64_t offset;
    uint64_t position;
    uint64_t limit;
    struct error *err;
    bool stopped; /* by one of our callbacks, which has filled in `err` */
    char reason[CURL_ERROR_SIZE];
};

enum outcome { SUCCEEDED, FAILED, WORTH_RETRYING, CANNOT_RESUME };

void http_start(void)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        pool_out_of_memory();
}

static bool receive(struct transfer *transfer, const char *bytes, size_t length)
{
    transfer->position += length;
    if (transfer->position > transfer->limit)
        return error_set(transfer->err, ERROR_WRONG_HASH, "the server sent more than expected");
    if (transfer->progress)
        progress_update(transfer->progress, transfer->position);
    return transfer->receive(transfer->context, bytes, length, transfer->err);
}

static size_t on_write(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    transfer->stopped = !receive(transfer, bytes, size * count);
    return transfer->stopped ? 0 : size * count;
}

static int on_progress(void *context, curl_off_t total, curl_off_t done, curl_off_t upload_total,
                       curl_off_t uploaded)
{
    (void)done, (void)upload_total, (void)uploaded;
    struct transfer *transfer = context;
    if (transfer->limit == MAX_UNKNOWN_BYTES && total > 0)
        progress_set_total(transfer->progress, transfer->offset + (uint64_t)total);
    if (!transfer->stopped)
        transfer->stopped = !cancel_check(transfer->err);
    return transfer->stopped;
}

static CURL *open_handle(struct pool *pool, const struct network *network, const char *url)
{
    CURL *curl = curl_easy_init();
    if (!curl)
        pool_out_of_memory();
    pool_defer(pool, curl_easy_cleanup, curl);
#if LIBCURL_VERSION_NUM >= 0x075500
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "envfix/" ENVFIX_VERSION);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_LIMIT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_LIMIT_S);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)BUFFER_SIZE);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_write);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    network_apply(network, curl, url);
    return curl;
}

static enum outcome classify_status(const char *who, long status, struct error *err)
{
    bool absent = status == 404 || status == 410;
    error_set(err, absent ? ERROR_NO_ARCHIVE : ERROR_NETWORK, "the %s answered %ld%s", who, status,
              absent ? " (not found)" : "");
    if (status == 401 || status == 403 || status == 407)
        error_hint(err, "Check the credentials for this mirror or proxy. Or use --fetch client, "
                        "which brings those of your conda and pip.");
    return status == 408 || status == 429 || status >= 500 ? WORTH_RETRYING : FAILED;
}

static enum outcome classify_curl_error(CURLcode code, const char *reason, struct error *err)
{
    error_set(err, ERROR_NETWORK, "%s", *reason ? reason : curl_easy_strerror(code));
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        error_hint(err, "If your network has its own certificate authority, name its file in "
                        "SSL_CERT_FILE, conda's ssl_verify or pip's cert.");
        return FAILED;
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_TOO_MANY_REDIRECTS:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
        return FAILED;
    default:
        return WORTH_RETRYING;
    }
}

static enum outcome perform(struct transfer *transfer)
{
    CURL *curl = transfer->curl;
    transfer->position = transfer->offset;
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)transfer->offset);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->reason);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    long status = 0;
    long proxy_status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &proxy_status);

    if (transfer->stopped)
        return FAILED;
    /* libcurl takes a 416 on resuming for success. */
    if (transfer->offset && (code == CURLE_RANGE_ERROR || status == 416))
        return CANNOT_RESUME;
    if (code != CURLE_OK && proxy_status >= 400)
        return classify_status("proxy", proxy_status, transfer->err);
    if (code == CURLE_HTTP_RETURNED_ERROR)
        return classify_status("server", status, transfer->err);
    return code == CURLE_OK ? SUCCEEDED
                            : classify_curl_error(code, transfer->reason, transfer->err);
}

/* Sleeps for a delay that doubles, or that the server asked for. Fails when no attempt is left. */
static bool wait_to_retry(CURL *curl, const char *url, unsigned failures, struct error *err)
{
    SCOPED_POOL(scratch);
    if (failures >= MAX_ATTEMPTS)
        return false;
    curl_off_t retry_after_s = 0;
#if LIBCURL_VERSION_NUM >= 0x074200
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after_s);
#endif
    uint64_t delay_ms = (uint64_t)FIRST_DELAY_MS << (failures - 1);
    if (retry_after_s > 0)
        delay_ms =
            retry_after_s < MAX_DELAY_MS / 1000 ? (uint64_t)retry_after_s * 1000 : MAX_DELAY_MS;
    log_detail("%s",
               url_redact(scratch, text_format(scratch, "retrying %s (%s)", url, err->message)));
    return cancel_sleep(delay_ms, err);
}

static bool transfer_error(const char *url, struct error *err)
{
    SCOPED_POOL(scratch);
    if (err->code == ERROR_CANCELLED)
        return false;
    snprintf(err->message, sizeof err->message, "%s", url_redact(scratch, err->message));
    if (!err->hint[0])
        error_hint(err, "Check the address and your connection, or choose another --mirror. What "
                        "has arrived is kept for the next try.");
    return error_wrap(err, "cannot fetch %s", url_redact(scratch, url));
}

static bool add_to_page(void *page, const void *bytes, size_t length, struct error *err)
{
    (void)err;
    text_add_bytes(page, bytes, length);
    return true;
}

bool http_get_page(struct pool *pool, const struct network *network, const char *url,
                   struct http_page *page, struct error *err)
{
    SCOPED_POOL(scratch);
    CURL *curl = open_handle(scratch, network, url);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    for (unsigned failures = 1;; failures++) {
        struct text body = {.pool = pool};
        enum outcome outcome = perform(&(struct transfer){.curl = curl,
                                                          .receive = add_to_page,
                                                          .context = &body,
                                                          .limit = MAX_PAGE_BYTES,
                                                          .err = err});
        if (outcome == SUCCEEDED) {
            const char *final_url = url;
            curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &final_url);
            *page =
                (struct http_page){.text = text_string(&body), .url = text_copy(pool, final_url)};
            return true;
        }
        if (outcome == FAILED || !wait_to_retry(curl, url, failures, err))
            return transfer_error(url, err);
    }
}

bool http_stream(const struct network *network, const struct http_stream *stream, struct error *err)
{
    SCOPED_POOL(scratch);
    CURL *curl = open_handle(scratch, network, stream->url);
    uint64_t limit = stream->size ? stream->size : MAX_UNKNOWN_BYTES;
    uint64_t furthest = stream->offset;
    unsigned failures = 0;
    for (uint64_t reached = stream->offset; reached < limit;) {
        struct transfer transfer = {
            .curl = curl,
            .receive = stream->receive,
            .context = stream->context,
            .progress = stream->progress,
            .offset = reached,
            .limit = limit,
            .err = err,
        };
        *stream->resumed = reached > 0;
        progress_resume(stream->progress, reached);
        enum outcome outcome = perform(&transfer);
        if (outcome == SUCCEEDED)
            return true;
        if (outcome == CANNOT_RESUME && stream->start_over(stream->context, err)) {
            reached = 0;
            continue;
        }
        /* A poor link that keeps getting further may take as many attempts as it needs. */
        reached = transfer.position;
        failures = reached > furthest ? 1 : failures + 1;
        furthest = reached > furthest ? reached : furthest;
        if (outcome != WORTH_RETRYING || !wait_to_retry(curl, stream->url, failures, err))
            return transfer_error(stream->url, err);
    }
    return true;
}
