#include "fetch/network.h"

#include "format/url.h"
#include "host/proxy.h"
#include "platform/fs.h"

#include <curl/curl.h>

static bool skips_verification(const struct network *network, const char *url)
{
    SCOPED_POOL(scratch);
    return network->trust_all ||
           strings_contain(network->trusted_hosts, url_authority(scratch, url)) ||
           strings_contain(network->trusted_hosts, url_host(scratch, url));
}

/* Schannel would refuse a certificate whose revocation it cannot check, as is usual behind a proxy
 * that inspects. conda and pip never check. */
static long revocation_options(const struct network *network)
{
#ifdef CURLSSLOPT_REVOKE_BEST_EFFORT
    if (!network->skips_revocation)
        return CURLSSLOPT_REVOKE_BEST_EFFORT;
#endif
    return network->skips_revocation ? CURLSSLOPT_NO_REVOKE : 0;
}

void network_apply(const struct network *network, void *curl, const char *url)
{
    SCOPED_POOL(scratch);
    curl_easy_setopt(curl, CURLOPT_URL, url_escape_credentials(scratch, url));
    const char *proxy = text_after(url, "https:") ? network->https_proxy : network->http_proxy;
    if (!proxy)
        proxy = proxy_for(scratch, url);
    if (proxy)
        curl_easy_setopt(curl, CURLOPT_PROXY, url_escape_credentials(scratch, proxy));
    curl_easy_setopt(curl, CURLOPT_SSL_OPTIONS, revocation_options(network));
    curl_easy_setopt(curl, CURLOPT_PROXY_SSL_OPTIONS, revocation_options(network));
    if (network->authorities)
        curl_easy_setopt(curl, fs_is_folder(network->authorities) ? CURLOPT_CAPATH : CURLOPT_CAINFO,
                         network->authorities);
    if (skips_verification(network, url)) {
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    curl_easy_setopt(curl, CURLOPT_SSLCERT, network->client_certificate);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, network->client_key);
    curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
}
