
#include "base/path.h"
#include "platform/fs_common.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The headers that go with glibc 2.17 lack it. */
#ifndef FICLONE
#define FICLONE _IOW(0x94, 9, int)
#endif

static enum fs_kind kind_of(mode_t mode)
{
    if (S_ISREG(mode))
        return FS_FILE;
    if (S_ISDIR(mode))
        return FS_FOLDER;
    return S_ISLNK(mode) ? FS_LINK : FS_OTHER;
}

struct fs_info fs_stat(const char *path, bool follow_link)
{
    struct stat status;
    if (!path || fstatat(AT_FDCWD, path, &status, follow_link ? 0 : AT_SYMLINK_NOFOLLOW) != 0)
        return (struct fs_info){.kind = FS_MISSING};
    return (struct fs_info){
        .kind = kind_of(status.st_mode),
        .size = (uint64_t)status.st_size,
        .modified = status.st_mtime,
        .modified_ns = (uint32_t)status.st_mtim.tv_nsec,
        .volume = status.st_dev,
        .executable = status.st_mode & S_IXUSR,
        .is_read_only = !(status.st_mode & S_IWUSR),
        .has_other_names = status.st_nlink > 1,
    };
}

fs_entry_list fs_entries_unsorted(struct pool *pool, const char *folder)
{
    fs_entry_list entries = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return entries;
    for (struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        bool is_folder = entry->d_type == DT_UNKNOWN
                             ? fs_inspect(path_join(pool, folder, name)).kind == FS_FOLDER
                             : entry->d_type == DT_DIR;
        if (!text_equal(name, ".") && !text_equal(name, ".."))
            LIST_ADD(pool, &entries, {.name = text_copy(pool, name), .is_folder = is_folder});
    }
    closedir(listing);
    return entries;
}

static char *resolve_if_present(struct pool *pool, char *path)
{
    char *real = realpath(path, NULL);
    pool_defer(pool, free, real);
    return real ? real : path;
}

char *fs_resolve(struct pool *pool, const char *path)
{
    SCOPED_POOL(scratch);
    char *resolved = resolve_if_present(scratch, text_copy(scratch, path[0] == '/' ? "/" : "."));
    EACH (part, text_split(scratch, path, "/")) {
        if (text_equal(*part, ".."))
            resolved = path_parent(scratch, resolved);
        else if (!text_equal(*part, "."))
            resolved = resolve_if_present(scratch, path_join(scratch, resolved, *part));
    }
    return text_copy(pool, resolved);
}

struct fs_volume fs_volume_of(const char *path)
{
    SCOPED_POOL(scratch);
    path = fs_nearest_folder(scratch, path);
    struct statvfs status;
    /* Some network file systems report no blocks at all. */
    bool known = statvfs(path, &status) == 0 && status.f_blocks > 0;
    return (struct fs_volume){
        .id = fs_inspect_target(path).volume,
        .free_bytes = known ? (uint64_t)status.f_bavail * status.f_frsize : UINT64_MAX,
    };
}

bool fs_make_folders(const char *path, struct error *err)
{
    SCOPED_POOL(scratch);
    int result = mkdir(path, 0777);
    if (result != 0 && errno == ENOENT && strlen(path) > 1) {
        if (!fs_make_folders(path_parent(scratch, path), err))
            return false;
        result = mkdir(path, 0777);
    }
    int reason = errno;
    if (result == 0 || fs_is_folder(path))
        return true;
    errno = reason;
    return error_from_errno(err, "cannot create the folder %s", path);
}

/* After creating `path` failed: makes its folders or removes the old file. False if it cannot. */
static bool prepare_retry(const char *path)
{
    SCOPED_POOL(scratch);
    if (errno == ENOENT)
        return fs_make_folders(path_parent(scratch, path), IGNORED_ERROR);
    return errno == EEXIST && unlink(path) == 0;
}

FILE *fs_open(const char *path, enum fs_access access, struct error *err)
{
    static const struct {
        int flags;
        mode_t permissions;
        const char *mode;
    } modes[] = {
        [FS_READ] = {O_RDONLY, 0, "r"},
        [FS_APPEND] = {O_WRONLY | O_CREAT | O_APPEND, 0666, "a"},
        [FS_CREATE] = {O_WRONLY | O_CREAT | O_EXCL, 0666, "w"},
        [FS_CREATE_PROGRAM] = {O_WRONLY | O_CREAT | O_EXCL, 0777, "w"},
    };
    int flags = modes[access].flags | O_CLOEXEC;
    int descriptor = open(path, flags, modes[access].permissions);
    if (descriptor < 0 && access != FS_READ && prepare_retry(path))
        descriptor = open(path, flags, modes[access].permissions);
    if (descriptor < 0) {
        error_from_errno(err, "cannot %s %s", access == FS_READ ? "read" : "write", path);
        return NULL;
    }
    FILE *stream = fdopen(descriptor, modes[access].mode);
    if (!stream)
        pool_out_of_memory();
    return stream;
}

bool fs_set_modified(const char *path, int64_t modified, struct error *err)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = (time_t)modified}};
    return utimensat(AT_FDCWD, path, times, 0) == 0 ||
           error_from_errno(err, "cannot set the time of %s", path);
}

bool fs_is_writable(const char *path)
{
    return access(path, W_OK) == 0;
}

bool fs_make_read_only(const char *file)
{
    struct stat status;
    return stat(file, &status) == 0 &&
           (!(status.st_mode & 0222) || chmod(file, status.st_mode & 07555) == 0);
}

bool fs_make_executable(const char *file, struct error *err)
{
    struct stat status;
    if (stat(file, &status) == 0 &&
        chmod(file, (status.st_mode & 0777) | (status.st_mode & 0444) >> 2) == 0)
        return true;
    return errno == EPERM || errno == EOPNOTSUPP ||
           error_from_errno(err, "cannot set the mode of %s", file);
}

void fs_make_writable(const char *folder)
{
    struct stat status;
    if (access(folder, R_OK | W_OK | X_OK) != 0 && lstat(folder, &status) == 0 &&
        S_ISDIR(status.st_mode))
        chmod(folder, (status.st_mode & 07777) | S_IRWXU);
}

char *fs_read_link(struct pool *pool, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    return text_slice(pool, target, length > 0 ? (size_t)length : 0);
}

bool fs_remove_if_empty(const char *folder)
{
    return rmdir(folder) == 0;
}

bool fs_rename(const char *from, const char *to, struct error *err)
{
    return rename(from, to) == 0 || error_from_errno(err, "cannot move %s to %s", from, to);
}

bool fs_symlink(const char *target, const char *path, struct error *err)
{
    return symlink(target, path) == 0 || error_from_errno(err, "cannot create the link %s", path);
}

bool fs_try_hard_link(const char *from, const char *to)
{
    if (link(from, to) == 0)
        return true;
    return prepare_retry(to) && link(from, to) == 0;
}

bool fs_try_clone(const char *from, const char *to)
{
    struct fs_info info = fs_inspect_target(from);
    FILE *source = fs_open(from, FS_READ, IGNORED_ERROR);
    if (!source)
        return false;
    FILE *clone = fs_open(to, info.executable ? FS_CREATE_PROGRAM : FS_CREATE, IGNORED_ERROR);
    bool is_cloned = clone && ioctl(fileno(clone), FICLONE, fileno(source)) == 0;
    fclose(source);
    if (!clone)
        return false;
    if (fclose(clone) == 0 && is_cloned && fs_set_modified(to, info.modified, IGNORED_ERROR))
        return true;
    unlink(to);
    return false;
}

bool fs_remove(const char *path, struct error *err)
{
    SCOPED_POOL(scratch);
    if (fs_inspect(path).kind == FS_FOLDER) {
        fs_make_writable(path);
        EACH (name, fs_list(scratch, path))
            if (!fs_remove(path_join(scratch, path, *name), err))
                return false;
    }
    return remove(path) == 0 || errno == ENOENT || error_from_errno(err, "cannot remove %s", path);
}

char *fs_make_temporary(struct pool *pool, const char *parent, struct error *err)
{
    char *path = path_join(pool, parent, "envfix-XXXXXX");
    if (!fs_make_folders(parent, err))
        return NULL;
    if (!mkdtemp(path)) {
        error_from_errno(err, "cannot create a folder in %s", parent);
        return NULL;
    }
    return path;
}

static void close_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

bool fs_lock(struct pool *pool, const char *path, enum fs_lock_mode mode, fs_lock_wait *wait,
             struct error *err)
{
    if (!fs_make_folders(path_parent(pool, path), err))
        return false;
    int *descriptor = POOL_NEW(pool, int);
    *descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (*descriptor < 0)
        return error_from_errno(err, "cannot write %s", path);
    pool_defer(pool, close_descriptor, descriptor);

    int operation = (mode == FS_LOCK_SHARED ? LOCK_SH : LOCK_EX) | LOCK_NB;
    for (unsigned attempt = 0; flock(*descriptor, operation) != 0; attempt++) {
        /* Cluster file systems often have no locks. One envfix at a time still works. */
        if (errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP)
            return true;
        if (errno != EWOULDBLOCK && errno != EINTR)
            return error_from_errno(err, "cannot lock %s", path);
        if (!wait(path, attempt, err))
            return false;
    }
    return true;
}
