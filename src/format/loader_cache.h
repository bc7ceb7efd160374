/* glibc's ld.so.cache. */
#pragma once

#include "base/text.h"

/* The path of the x86-64 library with that name, or NULL. The result points into `cache`. */
const char *loader_cache_find(const struct text *cache, const char *name);
