/* Takes off what a log gathers on its way here: UTF-16, terminal colours, a notebook's JSON escapes
 * and a web page's markup. It works on a stream, in pieces of any size. */
#pragma once

#include "base/text.h"

enum paste_encoding { PASTE_UNKNOWN, PASTE_BYTES, PASTE_UTF16_LITTLE, PASTE_UTF16_BIG };

/* Start from paste_start. */
struct paste {
    enum paste_encoding encoding;
    bool is_json;
    bool has_begun;
    struct text raw;     /* bytes that await the rest of their character */
    struct text pending; /* text that may be the start of an escape */
};

struct paste paste_start(struct pool *pool);
/* Appends the clean text to `clean`, but holds back a little until `is_last`. */
void paste_add(struct paste *paste, const char *bytes, size_t length, bool is_last,
               struct text *clean);
