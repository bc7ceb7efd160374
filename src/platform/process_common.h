/* For each system's process.c. */
#pragma once

#include "platform/process.h"

#include <string.h>

/* The `inherited` variables after a command_line's `changes`. A changed name has at most one entry,
 * since programs disagree on which of two counts. */
static inline struct strings process_apply_changes(struct pool *pool, struct strings inherited,
                                                   struct strings changes,
                                                   bool same_name(const char *, const char *))
{
    struct strings variables = {0};
    for (size_t i = 0; i < inherited.count + changes.count; i++) {
        bool is_change = i >= inherited.count;
        const char *variable = is_change ? changes.items[i - inherited.count] : inherited.items[i];
        bool is_kept = strchr(variable, '=');
        for (size_t later = is_change ? i - inherited.count + 1 : 0; later < changes.count; later++)
            is_kept &= !same_name(variable, changes.items[later]);
        if (is_kept)
            LIST_ADD(pool, &variables, variable);
    }
    return variables;
}

/* Adds a child's output. Past the limit it drops the start, since errors are at the end. */
static inline void process_add_output(struct text *text, const char *bytes, size_t length)
{
    enum { MAX_OUTPUT_BYTES = 4 << 20 };
    if (text->length > MAX_OUTPUT_BYTES)
        text_drop_front(text, text->length / 2);
    text_add_bytes(text, bytes, length);
}

static inline void process_release(void *process)
{
    process_stop(process);
}
