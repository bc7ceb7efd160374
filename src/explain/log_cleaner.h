/* Removes from a log its NUL bytes, terminal colours, a notebook's JSON escapes and a web page's
 * markup. The log may arrive in pieces of any size. It is never decoded: the matcher reads only
 * ASCII, which is also what UTF-16 leaves without its NULs. */
#pragma once

#include "base/text.h"

/* Start from `{.pending = {.pool = pool}}`. */
struct log_cleaner {
    struct text pending; /* text that may be the start of an escape */
    uint64_t bytes_read;
    char pair[2]; /* the bytes of the current UTF-16 character */
    enum { LOG_NO_MARK, LOG_LITTLE_ENDIAN, LOG_BIG_ENDIAN } byte_order_mark;
    bool is_json;
    bool has_begun;
};

/* Appends the clean text to `clean`, but holds back a little until `is_last`. */
void log_cleaner_add(struct log_cleaner *cleaner, const char *bytes, size_t length, bool is_last,
                     struct text *clean);
