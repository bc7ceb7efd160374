#include "util/sha256.h"

#include <string.h>

static const char hex_digits[] = "0123456789abcdef";
static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

struct digest sha256_finish(struct sha256 *hash)
{
    unsigned char bytes[HASHER_DIGEST_BYTES];
    hasher_finish(hash, bytes);
    struct digest digest = {0};
    for (size_t i = 0; i < HASHER_DIGEST_BYTES; i++) {
        digest.hex[2 * i] = hex_digits[bytes[i] >> 4];
        digest.hex[2 * i + 1] = hex_digits[bytes[i] & 15];
    }
    return digest;
}

struct digest sha256_of(const void *bytes, size_t length)
{
    SCOPED_POOL(scratch);
    struct sha256 *hash = sha256_start(scratch);
    sha256_add(hash, bytes, length);
    return sha256_finish(hash);
}

bool sha256_is_valid(const char *hex)
{
    return strlen(hex) == 2 * (size_t)HASHER_DIGEST_BYTES && text_consists_of(hex, hex_digits);
}

static unsigned nibble(char digit)
{
    return (unsigned)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
}

char *sha256_to_base64(struct pool *pool, const char *hex)
{
    struct text encoded = {.pool = pool};
    unsigned bits = 0;
    unsigned count = 0;
    for (; *hex; hex++) {
        bits = bits << 4 | nibble(*hex);
        count += 4;
        if (count >= 6) {
            count -= 6;
            text_add_bytes(&encoded, &alphabet[bits >> count & 63], 1);
        }
    }
    text_add_bytes(&encoded, &alphabet[bits << (6 - count) & 63], count > 0);
    return text_string(&encoded);
}

char *sha256_from_base64(struct pool *pool, const char *base64)
{
    struct text hex = {.pool = pool};
    unsigned bits = 0;
    unsigned count = 0;
    if (!text_consists_of(base64, alphabet))
        return NULL;
    for (; *base64; base64++) {
        bits = bits << 6 | (unsigned)(strchr(alphabet, *base64) - alphabet);
        for (count += 6; count >= 4; count -= 4)
            text_add_bytes(&hex, &hex_digits[bits >> (count - 4) & 15], 1);
    }
    return sha256_is_valid(text_string(&hex)) ? hex.data : NULL;
}
