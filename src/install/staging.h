/* A prefix under construction. Its files go to `root`, but refer to `prefix`, its final place. */
#pragma once

#include "env/own_files.h"
#include "format/requirement.h"
#include "host/layout.h"
#include "store/tree.h"
#include "util/sha256.h"

struct staged_link {
    const char *path;
    const char *target;
};

struct staged_text {
    const char *path;
    const char *text;
};

struct staging {
    struct pool *pool;
    const char *root;
    const char *prefix;
    bool is_windows;
    const struct layout *layout;
    const char *interpreter;   /* absolute, in the final prefix */
    const char *site_packages; /* relative, like every path below */
    const char *headers;
    const char *conda_channel; /* the URL for the records of conda's packages, or NULL */
    bool cannot_clone;
    own_file_list own_files;
    LIST(struct staged_link) links;
    LIST(struct staged_text) texts; /* only for an image */
};

/* What was put at a path, for the package's record. */
struct staged_file {
    const char *path;
    struct digest digest;
    uint64_t size;
};

/* Files of one tree that wait for staging_add_deferred. */
struct deferred_file {
    const struct tree_entry *entry;
    const char *path;
};

typedef LIST(struct deferred_file) deferred_file_list;

/* The layout is the target's, whatever this system is. For an image `root` is NULL: the staging
 * then takes only text files, and lists them in `texts`. */
struct staging staging_start(struct pool *pool, const char *root, const char *prefix,
                             struct python_target target);

/* Maps a lock's path that starts with "site-packages/" to the prefix's. Others stay the same. */
const char *staging_locate(const struct staging *staging, const char *path);

/* Clones, links or copies a file of the store to `file->path`, and fills in the rest of `file`. */
bool staging_add_stored(struct staging *staging, const struct tree *tree,
                        const struct tree_entry *entry, bool may_link, struct staged_file *file,
                        struct error *err);

/* Lists a file of the store for `file->path`, and fills in the rest of `file`. */
void staging_defer(struct pool *pool, deferred_file_list *files, const struct tree_entry *entry,
                   struct staged_file *file);

/* As staging_add_stored for each file, on several threads and so in no set order. */
bool staging_add_deferred(struct staging *staging, const struct tree *tree,
                          deferred_file_list files, struct error *err);

/* `file->path` says where; the rest of `file` is filled in. */
bool staging_add_bytes(struct staging *staging, const struct text *content, bool executable,
                       struct staged_file *file, struct error *err);

/* For a file that no package's record will list. `sha256` is NULL for a link. */
void staging_record_own_file(struct staging *staging, const char *path, const char *sha256);

/* Writes a text file, and lists it among envfix's own files. */
bool staging_add_text(struct staging *staging, const char *path, const char *text,
                      struct error *err);

/* Symbolic links wait for staging_finish, so that nothing is ever written through one. */
bool staging_add_link(struct staging *staging, const char *path, const char *target,
                      struct error *err);

bool staging_finish(struct staging *staging, struct error *err);
