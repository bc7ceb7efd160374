/* SHA-256, as text. */
#pragma once

#include "base/text.h"
#include "platform/hasher.h"

/* Lower-case hexadecimal, as locks and indexes write it. */
struct digest {
    char hex[65];
};

struct digest sha256_finish(struct sha256 *hash);

struct digest sha256_of(const void *bytes, size_t length);
bool sha256_is_valid(const char *hex);

/* Unpadded URL-safe base64, as a wheel's RECORD writes it. */
char *sha256_to_base64(struct pool *pool, const char *hex);
/* Returns hexadecimal, or NULL unless the text is a SHA-256 in that form. */
char *sha256_from_base64(struct pool *pool, const char *base64);
