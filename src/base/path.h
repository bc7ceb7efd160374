/* Paths as text, with '/' between their parts. Nothing here touches the disk. On Windows they may
 * also hold backslashes, and start with a drive or a share. */
#pragma once

#include "base/text.h"

/* Shared code tests this where Windows differs, so that both branches are always compiled. */
extern const bool system_is_windows;

bool path_is_absolute(const char *path);

/* NULL when `folder` is NULL, so that an unset variable yields no path. */
char *path_join(struct pool *pool, const char *folder, const char *name);

/* "." for a bare name. A root is its own parent. */
char *path_parent(struct pool *pool, const char *path);

/* The last part. The result points into `path`. */
const char *path_name(const char *path);

/* An absolute path without its "." and ".." parts. */
char *path_normalize(struct pool *pool, const char *path);

/* With this system's separator, for other programs. */
char *path_native(struct pool *pool, const char *path);

/* As strcmp. On Windows, the case of ASCII letters does not count. */
int path_compare(const char *a, const char *b);
/* The rest of `path` after `folder`: "" for the folder itself, NULL for a path outside it. */
const char *path_below(const char *path, const char *folder);

/* A relative path without its "." parts, or NULL when it is empty or could leave its root. */
char *path_confine(struct pool *pool, const char *path);

/* Whether a symbolic link at the confined path `link` stays beneath the same root. */
bool path_link_is_confined(const char *link, const char *target);

/* `path` relative to `folder`. Both must start at the same root. */
char *path_relative(struct pool *pool, const char *folder, const char *path);
