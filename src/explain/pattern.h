/* Phrases to look for in a log, however it was wrapped, quoted or spaced.
 *
 * Logs and phrases are both squeezed: only letters, in lower case, digits and dots are kept. In a
 * phrase, `*` is a short gap, `(a|b)` a choice, `?` makes a choice optional, and `{name}` a
 * capture. */
#pragma once

#include "util/json.h"

/* The plain start of a phrase is at least this long, once squeezed. */
enum { PATTERN_KEY_LENGTH = 6 };

struct pattern {
    const char *start; /* squeezed */
    size_t start_length;
    struct strings captures; /* their names, in order */
    struct pattern_code *code;
};

/* `squeezed` needs room for `length` bytes and one more. Returns how many it wrote. */
size_t pattern_squeeze(const char *text, size_t length, char *squeezed);
/* Where the byte that became `squeezed[index]` is in the text. */
size_t pattern_unsqueezed_offset(const char *text, size_t index);

/* `captures` gives each name's regular expression. A bad phrase is rejected in its document. */
struct pattern pattern_compile(struct pool *pool, struct json phrase, struct json captures);

/* Tries it at the very start of `squeezed`. Returns the length of the match, or 0. */
size_t pattern_match(const struct pattern *pattern, const char *squeezed, size_t length);
/* A capture of the latest match, or NULL if it is in a choice that was not taken. */
char *pattern_capture(struct pool *pool, const struct pattern *pattern, const char *squeezed,
                      size_t index);
