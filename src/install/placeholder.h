/* Replaces the placeholder, a long dummy prefix under which a conda package was built. */
#pragma once

#include "util/file.h"

/* Replaces every occurrence. The result is in `content`'s pool. */
struct text placeholder_replace_text(const struct text *content, const char *placeholder,
                                     const char *prefix);

/* In place, within each NUL-terminated string: its tail moves left and NULs fill the end, so no
 * offset in the file changes. Fails when the prefix is the longer of the two. */
bool placeholder_replace_binary(struct text *content, const char *placeholder, const char *prefix,
                                struct error *err);

/* Copies a binary of any size with its placeholders replaced, and hashes the result. */
bool placeholder_copy_binary(const char *from, const char *placeholder, const char *prefix,
                             struct file *to, struct sha256 *hash, struct error *err);
