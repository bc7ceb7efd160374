/* Takes off what a log gathers on its way here: UTF-16, terminal colours, a notebook's JSON escapes
 * and a web page's markup. It works on a stream, in pieces of any size. */
#pragma once

#include "base/text.h"

enum log_cleaner_encoding { PASTE_UNKNOWN, PASTE_BYTES, PASTE_UTF16_LITTLE, PASTE_UTF16_BIG };

/* Start from log_cleaner_start. */
struct log_cleaner {
    enum log_cleaner_encoding encoding;
    bool is_json;
    bool has_begun;
    struct text raw;     /* bytes that await the rest of their character */
    struct text pending; /* text that may be the start of an escape */
};

struct log_cleaner log_cleaner_start(struct pool *pool);
/* Appends the clean text to `clean`, but holds back a little until `is_last`. */
void log_cleaner_add(struct log_cleaner *cleaner, const char *bytes, size_t length, bool is_last,
                     struct text *clean);
