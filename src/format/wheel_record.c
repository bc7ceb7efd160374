#include "format/wheel_record.h"

#include "util/sha256.h"

#include <stdlib.h>
#include <string.h>

/* Cuts the last field off `line`, and returns it. NULL when there is only one. */
static const char *take_last_field(char *line)
{
    char *comma = strrchr(line, ',');
    if (!comma)
        return NULL;
    *comma = '\0';
    return comma + 1;
}

record_row_list wheel_record_parse(struct pool *pool, const char *text)
{
    SCOPED_POOL(scratch);
    record_row_list rows = {0};
    EACH (line, text_split(scratch, text, "\r\n")) {
        /* Only the path can hold a comma, so it is all that comes before the last two. */
        char *path = text_copy(pool, *line);
        const char *size = take_last_field(path);
        const char *hash = take_last_field(path);
        size_t length = strlen(path);
        if (!size || !hash || length == 0)
            continue;
        if (*path == '"' && length > 1)
            path = text_replace(pool, text_slice(scratch, path + 1, length - 2), "\"\"", "\"");
        const char *base64 = text_after(hash, "sha256=");
        const char *sha256 = base64 ? sha256_from_base64(pool, base64) : NULL;
        LIST_ADD(pool, &rows, {.path = path, .sha256 = sha256, .size = strtoull(size, NULL, 10)});
    }
    return rows;
}

char *wheel_record_hash_and_size(struct pool *pool, const char *sha256, uint64_t size)
{
    return text_format(pool, "sha256=%s,%llu", sha256_to_base64(pool, sha256),
                       (unsigned long long)size);
}
