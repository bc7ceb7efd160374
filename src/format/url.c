#include "format/url.h"

#include "platform/system.h"

#include <curl/curl.h>
#include <string.h>

bool url_is_remote(const char *location)
{
    SCOPED_POOL(scratch);
    const char *lower = text_lower(scratch, location);
    return text_after(lower, "http://") || text_after(lower, "https://");
}

/* Copies a string from libcurl into the pool, and frees it. */
static char *take_string(struct pool *pool, char *string)
{
    if (!string)
        pool_out_of_memory();
    char *copy = text_copy(pool, string);
    curl_free(string);
    return copy;
}

char *url_encode(struct pool *pool, const char *text)
{
    return text_replace(pool, take_string(pool, curl_easy_escape(NULL, text, 0)), "%2F", "/");
}

char *url_decode(struct pool *pool, const char *text)
{
    return take_string(pool, curl_easy_unescape(NULL, text, 0, NULL));
}

char *url_from_path(struct pool *pool, const char *absolute_path)
{
    const char *path = url_encode(pool, absolute_path);
    if (system_is_windows && absolute_path[0] && absolute_path[1] == ':')
        return text_format(pool, "file:///%c:%s", *path, path + strlen("C%3A"));
    return text_format(pool, "file://%s", path);
}

char *url_to_path(struct pool *pool, const char *location)
{
    const char *rest = text_after(location, "file:");
    if (!rest)
        return text_copy(pool, location);
    const char *host = text_after(rest, "//");
    char *path = url_decode(pool, host ? host + strcspn(host, "/") : rest);
    return path + (system_is_windows && path[0] == '/' && path[1] && path[2] == ':');
}

char *url_escape_credentials(struct pool *pool, const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *authority = scheme_end ? scheme_end + strlen("://") : url;
    const char *at = authority + strcspn(authority, "/?#");
    while (at > authority && *at != '@')
        at--;
    const char *before = text_slice(pool, url, (size_t)(at - url));
    return text_format(pool, "%s%s", text_replace(pool, before, "@", "%40"), at);
}

static void free_url(void *url)
{
    curl_url_cleanup(url);
}

/* The pool owns the handle. NULL when the URL is malformed. */
static CURLU *parse_url(struct pool *pool, const char *text)
{
    CURLU *url = curl_url();
    pool_defer(pool, free_url, url);
    return curl_url_set(url, CURLUPART_URL, url_escape_credentials(pool, text), 0) ? NULL : url;
}

/* NULL when `url` is NULL, or lacks that part. */
static char *get_part(struct pool *pool, CURLU *url, CURLUPart part)
{
    char *value;
    return curl_url_get(url, part, &value, 0) == CURLUE_OK ? take_string(pool, value) : NULL;
}

char *url_resolve(struct pool *pool, const char *base, const char *link)
{
    CURLU *url = parse_url(pool, base);
    if (curl_url_set(url, CURLUPART_URL, text_slice(pool, link, strcspn(link, "#")), 0))
        return NULL;
    return get_part(pool, url, CURLUPART_URL);
}

char *url_authority(struct pool *pool, const char *url)
{
    CURLU *parsed = parse_url(pool, url);
    const char *host = get_part(pool, parsed, CURLUPART_HOST);
    const char *port = get_part(pool, parsed, CURLUPART_PORT);
    return text_lower(pool, port ? text_format(pool, "%s:%s", host, port) : host ? host : "");
}

char *url_host(struct pool *pool, const char *url)
{
    const char *host = get_part(pool, parse_url(pool, url), CURLUPART_HOST);
    return text_lower(pool, host ? host : "");
}

char *url_without_secrets(struct pool *pool, const char *url)
{
    if (!url_is_remote(url))
        return text_equal(url_redact(pool, url), url) ? text_copy(pool, url) : NULL;
    CURLU *parsed = parse_url(pool, url);
    const char *path = get_part(pool, parsed, CURLUPART_PATH);
    /* A password with a '/' in it ends up in the path. */
    if (!path || strchr(path, '@'))
        return NULL;
    const char *token = strstr(path, "/t/");
    if (token) {
        const char *rest = token + strlen("/t/");
        path = text_format(pool, "%.*s%s", (int)(token - path), path, rest + strcspn(rest, "/"));
    }
    return text_format(pool, "%s://%s%s", get_part(pool, parsed, CURLUPART_SCHEME),
                       url_authority(pool, url), path);
}

char *url_inherit_credentials(struct pool *pool, const char *url, const char *base)
{
    CURLU *to = parse_url(pool, url);
    CURLU *from = parse_url(pool, base);
    const char *user = get_part(pool, from, CURLUPART_USER);
    if (!to || !user || get_part(pool, to, CURLUPART_USER) ||
        !text_equal(get_part(pool, to, CURLUPART_SCHEME), get_part(pool, from, CURLUPART_SCHEME)) ||
        !text_equal(url_authority(pool, url), url_authority(pool, base)))
        return text_copy(pool, url);
    curl_url_set(to, CURLUPART_USER, user, 0);
    curl_url_set(to, CURLUPART_PASSWORD, get_part(pool, from, CURLUPART_PASSWORD), 0);
    return get_part(pool, to, CURLUPART_URL);
}

/* As in git+https://a.invalid/repository@v1. */
static bool cannot_have_password(const char *authority, const char *end)
{
    size_t length = strspn(authority, TEXT_LETTERS TEXT_DIGITS ".-");
    return authority[length] == '/' && memchr(authority, '.', length) &&
           !memchr(authority, ':', (size_t)(end - authority));
}

/* Returns what follows the URL, whose scheme is already in `safe`. */
static const char *add_redacted(struct text *safe, const char *authority)
{
    /* Here even an '@' beyond a '/' counts: a malformed URL must not show its password either. */
    const char *end = authority + strcspn(authority, TEXT_SPACE "\"<>");
    const char *at = cannot_have_password(authority, end) ? authority : end;
    while (at > authority && at[-1] != '@')
        at--;
    if (at > authority)
        text_add(safe, "***@");
    while (at < end) {
        if (*at == '?') {
            text_add(safe, "?***");
            break;
        }
        if (text_after(at, "/t/")) {
            text_add(safe, "/t/***");
            at += 3 + strcspn(at + 3, "/" TEXT_SPACE "\"<>");
        } else {
            text_add_bytes(safe, at++, 1);
        }
    }
    return end;
}

char *url_redact(struct pool *pool, const char *text)
{
    struct text safe = {.pool = pool};
    for (const char *scheme_end; (scheme_end = strstr(text, "://"));) {
        text_add_bytes(&safe, text, (size_t)(scheme_end + 3 - text));
        text = add_redacted(&safe, scheme_end + 3);
    }
    text_add(&safe, text);
    return safe.data;
}
