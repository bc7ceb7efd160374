#include "host/proxy.h"

#include "format/url.h"
#include "platform/system.h"

#include <string.h>

/* As in Python, even no_proxy alone turns the system's proxy off. */
static struct system_proxy read_system_proxy(struct pool *pool)
{
    const char *variable =
        system_first_variable(STRINGS("http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY",
                                      "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY"));
    return variable ? (struct system_proxy){0} : system_proxy(pool);
}

static const char *server_for(struct pool *pool, struct system_proxy proxy, const char *scheme)
{
    const char *socks = NULL;
    EACH (piece, text_split(pool, proxy.servers, ";" TEXT_SPACE)) {
        const char *own =
            strchr(*piece, '=') ? text_after(*piece, text_format(pool, "%s=", scheme)) : *piece;
        if (own && *own)
            return strstr(own, "://") ? own : text_format(pool, "http://%s", own);
        if (text_after(*piece, "socks="))
            socks = text_after(*piece, "socks=");
    }
    if (!socks || !*socks)
        return NULL;
    return strstr(socks, "://") ? socks : text_format(pool, "socks4://%s", socks);
}

static bool is_exempt(struct pool *pool, struct system_proxy proxy, const char *url)
{
    const char *host = url_host(pool, url);
    EACH (entry, text_split(pool, proxy.exceptions, ";" TEXT_SPACE)) {
        const char *pattern = text_lower(pool, *entry);
        if (text_matches(host, pattern) || text_matches(url_authority(pool, url), pattern) ||
            (text_equal(pattern, "<local>") && !strchr(host, '.')))
            return true;
    }
    return false;
}

const char *proxy_for(struct pool *pool, const char *url)
{
    bool is_https = text_after(text_lower(pool, url), "https:");
    struct system_proxy proxy = read_system_proxy(pool);
    if (proxy.servers)
        return is_exempt(pool, proxy, url) ? NULL
                                           : server_for(pool, proxy, is_https ? "https" : "http");
    return system_first_variable(STRINGS(is_https ? "https_proxy" : "http_proxy",
                                         is_https ? "HTTPS_PROXY" : "HTTP_PROXY", "all_proxy",
                                         "ALL_PROXY"));
}

struct strings proxy_variables(struct pool *pool, struct strings channels)
{
    struct system_proxy proxy = read_system_proxy(pool);
    struct strings variables = {0};
    struct strings schemes = STRINGS("http", "https");
    EACH (scheme, schemes) {
        const char *server = server_for(pool, proxy, *scheme);
        if (server)
            LIST_ADD(pool, &variables, text_format(pool, "%s_proxy=%s", *scheme, server));
    }
    /* no_proxy has no patterns, so it names the hosts that match. */
    struct strings exempt = {0};
    EACH (channel, channels)
        if (url_is_remote(*channel) && is_exempt(pool, proxy, *channel))
            LIST_ADD(pool, &exempt, url_host(pool, *channel));
    if (variables.count && exempt.count)
        LIST_ADD(pool, &variables, text_format(pool, "no_proxy=%s", text_join(pool, exempt, ",")));
    return variables;
}
