/* The file system. Paths are UTF-8, with '/' between their parts. */
#pragma once

#include "base/error.h"

#include <stdio.h>

enum fs_kind { FS_MISSING, FS_FILE, FS_FOLDER, FS_LINK, FS_OTHER };

struct fs_info {
    enum fs_kind kind;
    uint64_t size;
    int64_t modified;     /* seconds since 1970 */
    uint32_t modified_ns; /* within that second */
    uint64_t volume;
    bool executable;
    bool is_read_only;    /* by its mode, even for root */
    bool has_other_names; /* hard links */
};

/* The first describes a symbolic link itself; the others follow it. NULL is a missing path. */
struct fs_info fs_inspect(const char *path);
struct fs_info fs_inspect_target(const char *path);
bool fs_is_file(const char *path);
bool fs_is_folder(const char *path);

/* True also for a symbolic link that leads nowhere. */
bool fs_exists(const char *path);
bool fs_is_newer(struct fs_info file, struct fs_info other);

bool fs_is_writable(const char *path);
/* This affects all of the file's hard links. Returns false if the system refuses. */
bool fs_make_read_only(const char *file);
/* Lets those run the file who may read it, where the file system keeps such a mode. */
bool fs_make_executable(const char *file, struct error *err);
/* Lets this user list, change and move a folder that they own. It follows no link. */
void fs_make_writable(const char *folder);
/* A symbolic link's target, or "" for any other path. */
char *fs_read_link(struct pool *pool, const char *path);

struct fs_entry {
    const char *name;
    bool is_folder; /* false for a link to one */
};

typedef LIST(struct fs_entry) fs_entry_list;

/* What a folder holds, sorted by name. Empty for a folder that cannot be read. */
fs_entry_list fs_entries(struct pool *pool, const char *folder);
struct strings fs_list(struct pool *pool, const char *folder);
/* The paths of the entries whose names match `pattern`, as in text_matches. */
struct strings fs_list_paths(struct pool *pool, const char *folder, const char *pattern);

/* The absolute form, with links resolved as far as the path exists. */
char *fs_resolve(struct pool *pool, const char *path);

/* Whether the user's word is a path rather than a name. */
bool fs_looks_like_path(const char *word);

/* For the volume that holds `path`, or would. `free_bytes` is UINT64_MAX when unknown. */
struct fs_volume {
    uint64_t id;
    uint64_t free_bytes;
};
struct fs_volume fs_volume_of(const char *path);

/* The bytes that removing this file or tree would free, leaving out files with other hard links. */
uint64_t fs_unshared_size(const char *path);

enum fs_access {
    FS_READ,
    FS_APPEND,
    FS_CREATE, /* makes missing folders, and unlinks what was there */
    FS_CREATE_PROGRAM,
};

/* The caller closes the stream. Child processes do not inherit it. */
FILE *fs_open(const char *path, enum fs_access access, struct error *err);

bool fs_make_folders(const char *path, struct error *err);
bool fs_set_modified(const char *path, int64_t modified, struct error *err);
bool fs_rename(const char *from, const char *to, struct error *err);
bool fs_symlink(const char *target, const char *path, struct error *err);

/* Like FS_CREATE, these make folders and replace. False where the file system cannot do it. A clone
 * is a copy that shares the original's blocks until one of the two is changed. */
bool fs_try_hard_link(const char *from, const char *to);
bool fs_try_clone(const char *from, const char *to);

/* Removes a file or a whole tree, and follows no link. A missing path is no error. */
bool fs_remove(const char *path, struct error *err);

bool fs_remove_if_empty(const char *folder);
/* Makes a folder with a new name inside `parent`, and returns its path. */
char *fs_make_temporary(struct pool *pool, const char *parent, struct error *err);

enum fs_lock_mode { FS_LOCK_SHARED, FS_LOCK_EXCLUSIVE };

/* Called between attempts, which count from 0. It returns false to give up. */
typedef bool fs_lock_wait(const char *path, unsigned attempt, struct error *err);

/* Takes a lock between processes. It ends with the pool, or with the process. */
bool fs_lock(struct pool *pool, const char *path, enum fs_lock_mode mode, fs_lock_wait *wait,
             struct error *err);
