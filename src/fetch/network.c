#include "fetch/network.h"

#include "format/url.h"
#include "platform/fs.h"

#include <curl/curl.h>
#include <string.h>

static bool skips_verification(const struct network *network, const char *url)
{
    SCOPED_POOL(scratch);
    const char *authority = url_authority(scratch, url);
    const char *port = strrchr(authority, ':');
    const char *host =
        port ? text_slice(scratch, authority, (size_t)(port - authority)) : authority;
    return network->trust_all || strings_contain(network->trusted_hosts, authority) ||
           strings_contain(network->trusted_hosts, host);
}

void network_apply(const struct network *network, void *curl, const char *url)
{
    curl_easy_setopt(curl, CURLOPT_URL, url);
    const char *proxy = text_after(url, "https:") ? network->https_proxy : network->http_proxy;
    if (proxy)
        curl_easy_setopt(curl, CURLOPT_PROXY, proxy);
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
