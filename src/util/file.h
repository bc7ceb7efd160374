/* Reading and writing files, with errors that name the path. */
#pragma once

#include "platform/fs.h"
#include "util/sha256.h"

/* An open file. Its pool closes it; after writing, call file_close to learn of late errors. */
struct file {
    FILE *stream;
    const char *path;
};

struct file *file_open(struct pool *pool, const char *path, enum fs_access access,
                       struct error *err);
/* Opens a regular file for reading. Returns NULL, with no error, if that fails. */
struct file *file_try_open(struct pool *pool, const char *path);
/* Turns stdio's buffer off, for large writes. Call it before the first write. */
void file_unbuffer(struct file *file);
bool file_write(struct file *file, const void *bytes, size_t length, struct error *err);

/* False unless all `length` bytes are there. */
bool file_read_at(struct file *file, uint64_t offset, void *bytes, size_t length);
/* The string at `offset`, or NULL unless a NUL ends it within 64 KiB. */
char *file_read_string_at(struct pool *pool, struct file *file, uint64_t offset);
bool file_close(struct file *file, struct error *err);

/* Appends the whole file to `content`. Files beyond 512 MiB are refused. */
bool file_read(const char *path, struct text *content, struct error *err);

/* Returns the text with LF line ends and no byte-order mark, or NULL if it holds a NUL. UTF-16 with
 * a mark becomes UTF-8. Other bytes stay as they are, even if they are not UTF-8. */
char *file_decode_text(struct pool *pool, const char *bytes, size_t length);
/* file_read, then file_decode_text. */
char *file_read_text(struct pool *pool, const char *path, struct error *err);
/* As file_read_text, with a lower limit. A larger file is refused before it is read. */
char *file_read_text_up_to(struct pool *pool, const char *path, unsigned max_mib,
                           struct error *err);
/* As file_read_text, but NULL with no error unless `path` is a regular file that can be read. */
char *file_try_read_text(struct pool *pool, const char *path);
/* As file_try_read_text for `folder`/`name`, but "" in place of NULL. */
const char *file_text_or_empty(struct pool *pool, const char *folder, const char *name);
/* The path of the first of the space-separated `names` that is a file in `folder`, or NULL. */
char *file_find_first(struct pool *pool, const char *folder, const char *names);

/* Creates the file and its folders. Anything at `path` is unlinked, never written through. */
bool file_create(const char *path, const void *bytes, size_t length, bool executable,
                 struct error *err);

/* Writes a new file and renames it. Readers see the old content or the new, never a part. */
bool file_replace(const char *path, const char *content, struct error *err);

/* Feeds the file at `path` to `hash` and to `copy`. Either may be NULL. */
bool file_stream_to(const char *path, struct sha256 *hash, struct file *copy, struct error *err);

/* Makes a copy, with its folders, that keeps the time and the executable bit. */
bool file_copy(const char *from, const char *to, struct error *err);

/* As fs_rename, but it first makes the folders above `to`. */
bool file_move(const char *from, const char *to, struct error *err);

/* Gives a file or symbolic link a second name, with its folders, or else copies it. A file that has
 * other names already is copied unless it is read-only, so that no edit reaches those. */
bool file_duplicate(const char *from, const char *to, struct error *err);

/* Whether both are files with the same bytes, or symbolic links with the same target. */
bool file_equal(const char *a, const char *b);

bool file_digest(const char *path, struct digest *digest, struct error *err);
/* "" when the file cannot be read. Ctrl-C does not stop it, so the answer can be acted on. */
struct digest file_try_digest(const char *path);
bool file_has_digest(const char *path, const char *sha256);

/* Removes whatever is at `path` when the pool is released. */
void file_remove_later(struct pool *pool, const char *path);

/* A new folder inside `parent`, removed when the pool is released. */
char *file_make_temporary(struct pool *pool, const char *parent, struct error *err);

/* As fs_lock. It waits until the lock is free or the work is cancelled. */
bool file_lock(struct pool *pool, const char *path, enum fs_lock_mode mode, struct error *err);
