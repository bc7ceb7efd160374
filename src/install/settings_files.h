/* Keeps the user's edits to the settings files that envfix writes in a prefix. */
#pragma once

#include "base/error.h"

struct settings_versions {
    const char *path;
    const char *original; /* what the old stack wrote, or NULL when that is not known */
    const char *edited;   /* what the user made of that */
    const char *fresh;    /* what the new stack writes */
    bool is_same_stack;
};

/* Returns `fresh` with the user's edits. A line that the user added replaces the line about the
 * same variable or package, except that the version limits of a different stack win. */
const char *settings_files_merge(struct pool *pool, struct settings_versions versions);

/* Swaps one of the stack's constraints for a wider one. If the user has edited that line, or it has
 * been swapped before, nothing changes. */
bool settings_files_widen(const char *prefix, const char *from, const char *to, struct error *err);
