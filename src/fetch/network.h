/* Tells libcurl how to reach an address: through which proxy, and trusting whom. */
#pragma once

#include "base/error.h"

/* Proxies and certificates. A NULL proxy leaves the choice to the variables and the system. */
struct network {
    const char *http_proxy;
    const char *https_proxy;
    const char *authorities; /* a file or folder of trusted certificates */
    const char *client_certificate;
    const char *client_key;
    bool trust_all;               /* no certificate is checked */
    bool skips_revocation;        /* which only Windows checks */
    struct strings trusted_hosts; /* theirs are not checked */
};

/* Points libcurl's handle at `url`, with the settings that apply to it. */
void network_apply(const struct network *network, void *curl, const char *url);
