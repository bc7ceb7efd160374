/* For each system's fs.c. */
#pragma once

#include "platform/fs.h"

/* The path itself, or the closest folder above it that exists. */
const char *fs_nearest_folder(struct pool *pool, const char *path);

/* Each system provides these two. */
struct fs_info fs_stat(const char *path, bool follow_link);
fs_entry_list fs_entries_unsorted(struct pool *pool, const char *folder);

/* A small file of the system's, as in /proc. Empty when it cannot be read. */
struct text fs_read_system_file(struct pool *pool, const char *path);
