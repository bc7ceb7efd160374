/* Whether XLA will find ptxas and libdevice. */
#pragma once

#include "env/site_packages.h"

/* `hooked` is the folder that envfix's hook names, or NULL. `usual` are the toolkits that
 * TensorFlow tries unasked, where {cuda} is the version that it was built for. */
struct strings xla_missing_tools(struct pool *pool, const struct environment *environment,
                                 const struct site_packages *sites, const char *hooked,
                                 const struct build *build, struct strings usual);
