#include "install/placeholder.h"

#include <string.h>

struct text placeholder_replace_text(const struct text *content, const char *placeholder,
                                     const char *prefix)
{
    struct text result = {.pool = content->pool};
    const char *rest = content->data;
    const char *end = rest + content->length;
    for (const char *found; (found = text_find(rest, (size_t)(end - rest), placeholder));
         rest = found + strlen(placeholder)) {
        text_add_bytes(&result, rest, (size_t)(found - rest));
        text_add(&result, prefix);
    }
    text_add_bytes(&result, rest, (size_t)(end - rest));
    return result;
}

bool placeholder_replace_binary(struct text *content, const char *placeholder, const char *prefix,
                                struct error *err)
{
    if (strlen(prefix) > strlen(placeholder)) {
        error_set(err, ERROR_BAD_PREFIX, "it has room for a prefix of %zu bytes, and %s takes %zu",
                  strlen(placeholder), prefix, strlen(prefix));
        return error_hint(err, "Choose a shorter path with -p or ENVFIX_HOME.");
    }
    size_t done = 0;
    for (const char *found;
         (found = text_find(content->data + done, content->length - done, placeholder));) {
        SCOPED_POOL(scratch);
        size_t start = (size_t)(found - content->data);
        size_t length = strlen(found); /* a text always ends in a NUL */
        const char *shorter = text_replace(scratch, found, placeholder, prefix);
        memset(content->data + start, 0, length);
        memcpy(content->data + start, shorter, strlen(shorter));
        done = start + length;
    }
    return true;
}

bool placeholder_copy_binary(const char *from, const char *placeholder, const char *prefix,
                             struct file *to, struct sha256 *hash, struct error *err)
{
    enum { PIECE_SIZE = 256 << 10 };
    SCOPED_POOL(scratch);
    struct file *file = file_open(scratch, from, FS_READ, err);
    if (!file)
        return false;
    struct text buffer = {.pool = scratch};
    for (size_t count = 1; count;) {
        count = fread(text_reserve(&buffer, PIECE_SIZE), 1, PIECE_SIZE, file->stream);
        buffer.length += count;
        /* A string is changed as a whole, so an unterminated one waits for the next piece. */
        struct text whole = {
            .pool = scratch, .data = text_string(&buffer), .length = buffer.length};
        while (count && whole.length && whole.data[whole.length - 1])
            whole.length--;
        if (!placeholder_replace_binary(&whole, placeholder, prefix, err))
            return false;
        if (!file_write(to, whole.data, whole.length, err))
            return false;
        sha256_add(hash, whole.data, whole.length);
        text_drop_front(&buffer, whole.length);
    }
    return ferror(file->stream) ? error_from_errno(err, "cannot read %s", from) : true;
}
