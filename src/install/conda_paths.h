/* What a conda package says about the files that it installs. */
#pragma once

#include "store/tree.h"

struct conda_path {
    const char *path;
    const char *placeholder; /* or NULL */
    bool binary;             /* how to replace the placeholder */
    bool no_link;
    const char *sha256; /* as declared, or NULL; for a symbolic link, that of its target */
    uint64_t size;
    bool is_folder;
};

typedef LIST(struct conda_path) conda_path_list;

/* From info/paths.json, or in older packages from info/files, has_prefix and no_link. */
bool conda_paths_read(struct pool *pool, const struct tree *tree, conda_path_list *paths,
                      struct error *err);
