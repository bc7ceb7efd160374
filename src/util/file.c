#include "util/file.h"

#include "platform/process.h"
#include "platform/system.h"
#include "util/log.h"
#include "util/workqueue.h"

#include <string.h>

enum { MAX_STRING_BYTES = 64 << 10, CHUNK_SIZE = 64 << 10, MAX_READ_MIB = 512, LOCK_RETRY_MS = 50 };

static void close_quietly(void *resource)
{
    struct file *file = resource;
    if (file->stream)
        fclose(file->stream);
}

struct file *file_open(struct pool *pool, const char *path, enum fs_access access,
                       struct error *err)
{
    struct file *file = POOL_NEW(pool, struct file);
    file->path = text_copy(pool, path);
    file->stream = fs_open(path, access, err);
    pool_defer(pool, close_quietly, file);
    return file->stream ? file : NULL;
}

struct file *file_try_open(struct pool *pool, const char *path)
{
    return fs_is_file(path) ? file_open(pool, path, FS_READ, IGNORED_ERROR) : NULL;
}

void file_unbuffer(struct file *file)
{
    setvbuf(file->stream, NULL, _IONBF, 0);
}

bool file_write(struct file *file, const void *bytes, size_t length, struct error *err)
{
    return length == 0 || fwrite(bytes, 1, length, file->stream) == length ||
           error_from_errno(err, "cannot write %s", file->path);
}

bool file_read_at(struct file *file, uint64_t offset, void *bytes, size_t length)
{
    return offset <= INT64_MAX && fseeko(file->stream, (off_t)offset, SEEK_SET) == 0 &&
           fread(bytes, 1, length, file->stream) == length;
}

char *file_read_string_at(struct pool *pool, struct file *file, uint64_t offset)
{
    struct text string = {.pool = pool};
    for (char byte; string.length < MAX_STRING_BYTES &&
                    file_read_at(file, offset + string.length, &byte, 1);) {
        if (byte == '\0')
            return text_string(&string);
        text_add_bytes(&string, &byte, 1);
    }
    return NULL;
}

bool file_close(struct file *file, struct error *err)
{
    FILE *stream = file->stream;
    file->stream = NULL;
    return fclose(stream) == 0 || error_from_errno(err, "cannot write %s", file->path);
}

static bool check_read_error(const struct file *file, struct error *err)
{
    return !ferror(file->stream) || error_from_errno(err, "cannot read %s", file->path);
}

static bool read_up_to(const char *path, unsigned max_mib, struct text *content, struct error *err)
{
    SCOPED_POOL(scratch);
    struct file *file = file_open(scratch, path, FS_READ, err);
    if (!file)
        return false;
    uint64_t limit = (uint64_t)max_mib << 20;
    uint64_t size = fs_inspect(fs_resolve(scratch, path)).size; /* 0 for a pipe */
    if (size <= limit)
        text_reserve(content, (size_t)size);
    char *chunk = pool_alloc(scratch, CHUNK_SIZE, 1);
    for (size_t length; (length = fread(chunk, 1, CHUNK_SIZE, file->stream));) {
        if (size > limit || content->length + length > limit)
            return error_set(err, ERROR_BAD_FILE, "%s is too large to read (over %u MiB)", path,
                             max_mib);
        text_add_bytes(content, chunk, length);
    }
    text_string(content);
    return check_read_error(file, err);
}

bool file_read(const char *path, struct text *content, struct error *err)
{
    return read_up_to(path, MAX_READ_MIB, content, err);
}

char *file_decode_text(struct pool *pool, const char *bytes, size_t length)
{
    struct text text = {.pool = pool};
    bool is_big_endian = length >= 2 && memcmp(bytes, "\xFE\xFF", 2) == 0;
    if (is_big_endian || (length >= 2 && memcmp(bytes, "\xFF\xFE", 2) == 0))
        system_decode_utf16(&text, bytes, length, is_big_endian);
    else
        text_add_bytes(&text, bytes, length);
    const char *from = text_string(&text);
    if (strlen(from) != text.length)
        return NULL;
    while (text_after(from, "\xEF\xBB\xBF"))
        from += 3;
    char *to = text.data;
    for (; *from; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    return text.data;
}

/* PowerShell's >> appends UTF-16 to a file in any encoding. */
static bool turns_into_utf16(struct text content)
{
    size_t at = strlen(content.data);
    return at > 3 && at + 2 < content.length && content.data[at + 1] && !content.data[at + 2] &&
           memchr(content.data + at - 4, '\n', 4);
}

char *file_read_text_up_to(struct pool *pool, const char *path, unsigned max_mib, struct error *err)
{
    SCOPED_POOL(scratch);
    struct text content = {.pool = scratch};
    if (!read_up_to(path, max_mib, &content, err))
        return NULL;
    char *text = file_decode_text(pool, content.data, content.length);
    if (text)
        return text;
    if (turns_into_utf16(content))
        error_set(err, ERROR_BAD_FILE, "%s mixes two encodings: it is UTF-16 from line %zu on",
                  path, text_line_number(content.data, strchr(content.data, '\0')));
    else
        error_set(err, ERROR_BAD_FILE,
                  "%s is not a text file, or is UTF-32, or UTF-16 without a byte-order mark", path);
    error_hint(err, "Check that this is the right file, and save it as UTF-8.");
    return NULL;
}

char *file_read_text(struct pool *pool, const char *path, struct error *err)
{
    return file_read_text_up_to(pool, path, MAX_READ_MIB, err);
}

char *file_try_read_text(struct pool *pool, const char *path)
{
    return fs_is_file(path) ? file_read_text(pool, path, IGNORED_ERROR) : NULL;
}

const char *file_text_or_empty(struct pool *pool, const char *folder, const char *name)
{
    const char *text = file_try_read_text(pool, path_join(pool, folder, name));
    return text ? text : "";
}

char *file_find_first(struct pool *pool, const char *folder, const char *names)
{
    EACH (name, text_split(pool, names, " "))
        if (fs_is_file(path_join(pool, folder, *name)))
            return path_join(pool, folder, *name);
    return NULL;
}

bool file_create(const char *path, const void *bytes, size_t length, bool executable,
                 struct error *err)
{
    SCOPED_POOL(scratch);
    struct file *file = file_open(scratch, path, executable ? FS_CREATE_PROGRAM : FS_CREATE, err);
    if (!file || !file_write(file, bytes, length, err))
        return false;
    return file_close(file, err);
}

bool file_replace(const char *path, const char *content, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *temporary = text_format(scratch, "%s.%lu.envfix-new", path, process_own_id());
    file_remove_later(scratch, temporary);
    if (!file_create(temporary, content, strlen(content), false, err))
        return false;
    return fs_rename(temporary, path, err);
}

bool file_stream_to(const char *path, struct sha256 *hash, struct file *copy, struct error *err)
{
    SCOPED_POOL(scratch);
    struct file *file = file_open(scratch, path, FS_READ, err);
    if (!file)
        return false;
    char *chunk = pool_alloc(scratch, CHUNK_SIZE, 1);
    for (size_t length; (length = fread(chunk, 1, CHUNK_SIZE, file->stream));) {
        if (!cancel_check(err) || (copy && !file_write(copy, chunk, length, err)))
            return false;
        if (hash)
            sha256_add(hash, chunk, length);
    }
    return check_read_error(file, err);
}

bool file_copy(const char *from, const char *to, struct error *err)
{
    SCOPED_POOL(scratch);
    struct fs_info info = fs_inspect_target(from);
    struct file *copy =
        file_open(scratch, to, info.executable ? FS_CREATE_PROGRAM : FS_CREATE, err);
    if (!copy || !file_stream_to(from, NULL, copy, err))
        return false;
    if (!file_close(copy, err))
        return false;
    return fs_set_modified(to, info.modified, err);
}

bool file_move(const char *from, const char *to, struct error *err)
{
    SCOPED_POOL(scratch);
    if (!fs_make_folders(path_parent(scratch, to), err))
        return false;
    return fs_rename(from, to, err);
}

bool file_duplicate(const char *from, const char *to, struct error *err)
{
    SCOPED_POOL(scratch);
    struct fs_info info = fs_inspect(from);
    if (info.kind == FS_LINK) {
        if (!fs_make_folders(path_parent(scratch, to), err))
            return false;
        if (!fs_remove(to, err))
            return false;
        return fs_symlink(fs_read_link(scratch, from), to, err);
    }
    if ((!info.has_other_names || info.is_read_only) && fs_try_hard_link(from, to))
        return true;
    return file_copy(from, to, err);
}

bool file_equal(const char *a, const char *b)
{
    SCOPED_POOL(scratch);
    struct fs_info first = fs_inspect(a);
    struct fs_info second = fs_inspect(b);
    if (first.kind == FS_LINK && second.kind == FS_LINK)
        return text_equal(fs_read_link(scratch, a), fs_read_link(scratch, b));
    if (first.kind != FS_FILE || second.kind != FS_FILE || first.size != second.size)
        return false;
    return file_has_digest(b, file_try_digest(a).hex);
}

bool file_digest(const char *path, struct digest *digest, struct error *err)
{
    SCOPED_POOL(scratch);
    struct sha256 *hash = sha256_start(scratch);
    bool complete = file_stream_to(path, hash, NULL, err);
    *digest = sha256_finish(hash);
    return complete;
}

struct digest file_try_digest(const char *path)
{
    SCOPED_POOL(scratch);
    struct file *file = file_try_open(scratch, path);
    if (!file)
        return (struct digest){""};
    struct sha256 *hash = sha256_start(scratch);
    char *chunk = pool_alloc(scratch, CHUNK_SIZE, 1);
    for (size_t length; (length = fread(chunk, 1, CHUNK_SIZE, file->stream));)
        sha256_add(hash, chunk, length);
    return ferror(file->stream) ? (struct digest){""} : sha256_finish(hash);
}

bool file_has_digest(const char *path, const char *sha256)
{
    struct digest digest = file_try_digest(path);
    return *digest.hex && text_equal(digest.hex, sha256);
}

static void remove_quietly(void *path)
{
    struct error err;
    if (!fs_remove(path, &err))
        log_detail("%s", err.message);
}

void file_remove_later(struct pool *pool, const char *path)
{
    pool_defer(pool, remove_quietly, text_copy(pool, path));
}

static bool wait_for_lock(const char *path, unsigned attempt, struct error *err)
{
    if (attempt == 1000 / LOCK_RETRY_MS)
        log_info("Waiting for another envfix, which holds %s", path);
    return cancel_sleep(LOCK_RETRY_MS, err);
}

bool file_lock(struct pool *pool, const char *path, enum fs_lock_mode mode, struct error *err)
{
    return fs_lock(pool, path, mode, wait_for_lock, err);
}

char *file_make_temporary(struct pool *pool, const char *parent, struct error *err)
{
    char *path = fs_make_temporary(pool, parent, err);
    if (path)
        file_remove_later(pool, path);
    return path;
}
