/* Describes an unpacked archive: its files are in ROOT/files, and ROOT/tree.json lists them. */
#pragma once

#include "base/error.h"

struct tree_entry {
    const char *path;
    const char *link_target; /* of a symbolic link, which exists only in the list; else NULL */
    const char *sha256;
    uint64_t size;
    int64_t modified;
    bool executable;
};

typedef LIST(struct tree_entry) tree_entry_list;

struct tree {
    const char *files;
    tree_entry_list entries;
};

/* These write and read ROOT/tree.json. Loading sorts the entries, which tree_find needs. */
bool tree_save(const char *root, const struct tree *tree, struct error *err);
bool tree_load(struct pool *pool, const char *root, struct tree *tree, struct error *err);

/* Whether each file has its listed size and time. An edit through a prefix's hard link shows. */
bool tree_is_intact(const char *root);

/* NULL when the archive has no such path. */
const struct tree_entry *tree_find(const struct tree *tree, const char *path);

/* The text of a file in the tree, or "" when there is none. NULL on failure. */
const char *tree_read_text(struct pool *pool, const struct tree *tree, const char *path,
                           struct error *err);

/* Gives a hash to each file that has none: RECORD's if the size agrees, or else a measured one. */
bool tree_fill_hashes(struct pool *pool, struct tree *tree, struct error *err);
