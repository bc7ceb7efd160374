/* Finds the proxy for an address as pip and conda do: from the variables, else from the system. */
#pragma once

#include "base/text.h"

/* NULL when there is none. no_proxy is left for libcurl to apply. */
const char *proxy_for(struct pool *pool, const char *url);

/* The variables that give the system's proxy to a program that reads only variables, such as
 * micromamba. Each channel is an address, a folder or a name. */
struct strings proxy_variables(struct pool *pool, struct strings channels);
