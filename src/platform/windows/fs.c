
#include "base/path.h"
#include "platform/fs_common.h"
#include "platform/process.h"
#include "platform/windows/win32.h"

#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <string.h>
#include <wchar.h>

enum {
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    TICKS_PER_SECOND = 10000000,
    MAX_ATTEMPTS = 8, /* with doubling pauses, about two and a half seconds */
};

static const int64_t seconds_from_1601_to_1970 = 11644473600;

/* Opens a file or a folder, but not for its content. NULL on failure. */
static HANDLE open_attributes(struct pool *pool, const char *path, DWORD access, DWORD flags)
{
    return win32_own(pool, CreateFileW(win32_path(pool, path), access, SHARE_ALL, NULL,
                                       OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags, NULL));
}

/* Other reparse points, such as OneDrive's, are files and folders like any other. */
static bool is_link(const char *path)
{
    SCOPED_POOL(scratch);
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(win32_path(scratch, path), &found);
    return search != INVALID_HANDLE_VALUE && FindClose(search) &&
           IsReparseTagNameSurrogate(found.dwReserved0);
}

struct fs_info fs_stat(const char *path, bool follow_link)
{
    DWORD flags = follow_link ? 0 : FILE_FLAG_OPEN_REPARSE_POINT;
    SCOPED_POOL(scratch);
    BY_HANDLE_FILE_INFORMATION info;
    HANDLE file = path && *path ? open_attributes(scratch, path, 0, flags) : NULL;
    if (!file)
        return (struct fs_info){.kind = FS_MISSING};
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &info))
        return (struct fs_info){.kind = FS_OTHER};
    enum fs_kind kind = info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FS_FOLDER : FS_FILE;
    bool may_be_link = flags && (info.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT);
    FILETIME time = info.ftLastWriteTime;
    int64_t ticks = (int64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
    return (struct fs_info){
        .kind = may_be_link && is_link(path) ? FS_LINK : kind,
        .size = (uint64_t)info.nFileSizeHigh << 32 | info.nFileSizeLow,
        .modified = ticks / TICKS_PER_SECOND - seconds_from_1601_to_1970,
        .modified_ns = (uint32_t)(ticks % TICKS_PER_SECOND) * (1000000000 / TICKS_PER_SECOND),
        .volume = info.dwVolumeSerialNumber,
        .is_read_only = info.dwFileAttributes & FILE_ATTRIBUTE_READONLY,
        .has_other_names = info.nNumberOfLinks > 1,
    };
}

/* The read-only attribute means nothing on a folder, so this asks for the right to add a file. */
bool fs_is_writable(const char *path)
{
    SCOPED_POOL(scratch);
    return open_attributes(scratch, path, FILE_ADD_FILE, 0) != NULL;
}

bool fs_make_read_only(const char *file)
{
    SCOPED_POOL(scratch);
    const wchar_t *wide = win32_path(scratch, file);
    DWORD attributes = GetFileAttributesW(wide);
    return attributes != INVALID_FILE_ATTRIBUTES &&
           SetFileAttributesW(wide, attributes | FILE_ATTRIBUTE_READONLY);
}

bool fs_make_executable(const char *file, struct error *err)
{
    (void)file, (void)err;
    return true;
}

/* On Windows, no attribute stops a folder's owner from changing it. */
void fs_make_writable(const char *folder)
{
    (void)folder;
}

fs_entry_list fs_entries_unsorted(struct pool *pool, const char *folder)
{
    SCOPED_POOL(scratch);
    fs_entry_list entries = {0};
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(win32_path(scratch, path_join(scratch, folder, "*")), &found);
    if (search == INVALID_HANDLE_VALUE)
        return entries;
    do {
        bool is_link = found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
                       IsReparseTagNameSurrogate(found.dwReserved0);
        bool is_folder = found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY && !is_link;
        if (wcscmp(found.cFileName, L".") != 0 && wcscmp(found.cFileName, L"..") != 0)
            LIST_ADD(pool, &entries,
                     {.name = win32_narrow(pool, found.cFileName), .is_folder = is_folder});
    } while (FindNextFileW(search, &found));
    FindClose(search);
    return entries;
}

/* The result also has the letter case that the disk has. */
char *fs_resolve(struct pool *pool, const char *path)
{
    SCOPED_POOL(scratch);
    const char *full =
        path_normalize(scratch, win32_plain_path(scratch, win32_path(scratch, *path ? path : ".")));
    HANDLE file = open_attributes(scratch, full, 0, 0);
    DWORD length = file ? GetFinalPathNameByHandleW(file, NULL, 0, 0) : 0;
    wchar_t *final = pool_alloc(scratch, length + 1, sizeof *final);
    if (length && GetFinalPathNameByHandleW(file, final, length + 1, 0))
        return path_normalize(pool, win32_plain_path(scratch, final));
    const char *parent = path_parent(scratch, full);
    return text_equal(parent, full) ? text_copy(pool, full)
                                    : path_join(pool, fs_resolve(scratch, parent), path_name(full));
}

char *fs_read_link(struct pool *pool, const char *path)
{
    return fs_inspect(path).kind == FS_LINK ? fs_resolve(pool, path) : text_copy(pool, "");
}

struct fs_volume fs_volume_of(const char *path)
{
    SCOPED_POOL(scratch);
    ULARGE_INTEGER free_bytes;
    path = fs_nearest_folder(scratch, path);
    bool is_known = GetDiskFreeSpaceExW(win32_path(scratch, path_join(scratch, path, "")),
                                        &free_bytes, NULL, NULL);
    return (struct fs_volume){.id = fs_inspect_target(path).volume,
                              .free_bytes = is_known ? free_bytes.QuadPart : UINT64_MAX};
}

bool fs_make_folders(const char *path, struct error *err)
{
    SCOPED_POOL(scratch);
    const wchar_t *wide = win32_path(scratch, path);
    const char *parent = path_parent(scratch, path);
    bool is_made = CreateDirectoryW(wide, NULL);
    if (!is_made && GetLastError() == ERROR_PATH_NOT_FOUND && !text_equal(parent, path)) {
        if (!fs_make_folders(parent, err))
            return false;
        is_made = CreateDirectoryW(wide, NULL);
    }
    DWORD reason = GetLastError();
    if (is_made || fs_is_folder(path))
        return true;
    SetLastError(reason);
    return win32_fail(err, "cannot create the folder %s", path);
}

/* Virus scanners and indexers hold a new file open for a moment. True if it is worth a retry. */
static bool wait_to_retry(int *attempts)
{
    DWORD reason = GetLastError();
    bool may_be_brief = reason == ERROR_SHARING_VIOLATION || reason == ERROR_ACCESS_DENIED ||
                        reason == ERROR_DIR_NOT_EMPTY;
    if (!may_be_brief || *attempts == MAX_ATTEMPTS)
        return false;
    Sleep(10U << (*attempts)++);
    return true;
}

/* The read-only attribute forbids deleting, and hard links share it. So this clears it, deletes
 * the name, and sets it again through a handle for the links that remain. */
static bool remove_read_only(const wchar_t *path, DWORD attributes)
{
    HANDLE file = CreateFileW(path, FILE_WRITE_ATTRIBUTES, SHARE_ALL, NULL, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    SetFileAttributesW(path, attributes & ~(DWORD)FILE_ATTRIBUTE_READONLY);
    bool is_gone = (attributes & FILE_ATTRIBUTE_DIRECTORY ? RemoveDirectoryW : DeleteFileW)(path);
    DWORD reason = GetLastError();
    if (file != INVALID_HANDLE_VALUE) {
        FILE_BASIC_INFO before = {.FileAttributes = attributes};
        SetFileInformationByHandle(file, FileBasicInfo, &before, sizeof before);
        CloseHandle(file);
    }
    SetLastError(reason);
    return is_gone;
}

static bool remove_one(const wchar_t *path)
{
    for (int attempts = 0;;) {
        DWORD attributes = GetFileAttributesW(path);
        if (attributes == INVALID_FILE_ATTRIBUTES)
            return GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
        if (attributes & FILE_ATTRIBUTE_READONLY
                ? remove_read_only(path, attributes)
                : (attributes & FILE_ATTRIBUTE_DIRECTORY ? RemoveDirectoryW : DeleteFileW)(path))
            return true;
        if (!wait_to_retry(&attempts))
            return false;
    }
}

/* After creating `path` failed: makes its folders or removes the old file. False if it cannot. */
static bool prepare_retry(const char *path)
{
    DWORD reason = GetLastError();
    SCOPED_POOL(scratch);
    if (reason == ERROR_PATH_NOT_FOUND)
        return fs_make_folders(path_parent(scratch, path), IGNORED_ERROR);
    return (reason == ERROR_FILE_EXISTS || reason == ERROR_ALREADY_EXISTS) &&
           remove_one(win32_path(scratch, path));
}

FILE *fs_open(const char *path, enum fs_access access, struct error *err)
{
    static const struct {
        DWORD rights;
        DWORD creation;
        int flags;
        const char *mode;
    } modes[] = {
        [FS_READ] = {GENERIC_READ, OPEN_EXISTING, _O_RDONLY, "rb"},
        [FS_APPEND] = {GENERIC_WRITE, OPEN_ALWAYS, _O_APPEND, "ab"},
        [FS_CREATE] = {GENERIC_WRITE, CREATE_NEW, 0, "wb"},
        [FS_CREATE_PROGRAM] = {GENERIC_WRITE, CREATE_NEW, 0, "wb"},
    };
    SCOPED_POOL(scratch);
    const wchar_t *wide = win32_path(scratch, path);
    HANDLE file = INVALID_HANDLE_VALUE;
    for (int attempt = 0; file == INVALID_HANDLE_VALUE; attempt++) {
        if (attempt > 1 || (attempt == 1 && (access == FS_READ || !prepare_retry(path)))) {
            win32_fail(err, "cannot %s %s", access == FS_READ ? "read" : "write", path);
            return NULL;
        }
        file = CreateFileW(wide, modes[access].rights, SHARE_ALL, NULL, modes[access].creation,
                           FILE_ATTRIBUTE_NORMAL, NULL);
    }
    FILE *stream =
        _fdopen(_open_osfhandle((intptr_t)file, modes[access].flags), modes[access].mode);
    if (!stream)
        pool_out_of_memory();
    return stream;
}

bool fs_set_modified(const char *path, int64_t modified, struct error *err)
{
    SCOPED_POOL(scratch);
    uint64_t ticks = (uint64_t)(modified + seconds_from_1601_to_1970) * TICKS_PER_SECOND;
    HANDLE file = open_attributes(scratch, path, FILE_WRITE_ATTRIBUTES, 0);
    return (file &&
            SetFileTime(file, NULL, NULL, &(FILETIME){(DWORD)ticks, (DWORD)(ticks >> 32)})) ||
           win32_fail(err, "cannot set the time of %s", path);
}

bool fs_remove_if_empty(const char *folder)
{
    SCOPED_POOL(scratch);
    return fs_inspect(folder).kind == FS_FOLDER && RemoveDirectoryW(win32_path(scratch, folder));
}

bool fs_rename(const char *from, const char *to, struct error *err)
{
    SCOPED_POOL(scratch);
    const wchar_t *source = win32_path(scratch, from);
    const wchar_t *target = win32_path(scratch, to);
    /* POSIX lets a folder take the place of an empty one. */
    fs_remove_if_empty(to);
    /* It also lets a file take the place of a read-only one. */
    struct fs_info replaced = fs_inspect(to);
    if (replaced.kind == FS_FILE && replaced.is_read_only && fs_is_file(from))
        remove_one(target);
    for (int attempts = 0; !MoveFileExW(source, target, MOVEFILE_REPLACE_EXISTING);)
        if (!wait_to_retry(&attempts))
            return win32_fail(err, "cannot move %s to %s", from, to);
    return true;
}

bool fs_try_hard_link(const char *from, const char *to)
{
    SCOPED_POOL(scratch);
    const wchar_t *source = win32_path(scratch, from);
    const wchar_t *target = win32_path(scratch, to);
    if (CreateHardLinkW(target, source, NULL))
        return true;
    return prepare_retry(to) && CreateHardLinkW(target, source, NULL);
}

/* NTFS has no clones. */
bool fs_try_clone(const char *from, const char *to)
{
    (void)from, (void)to;
    return false;
}

/* A symbolic link needs a privilege, so this makes a hard link or a copy. */
bool fs_symlink(const char *target, const char *path, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *original = path_join(scratch, path_parent(scratch, path), target);
    if (fs_try_hard_link(original, path))
        return true;
    return CopyFileW(win32_path(scratch, original), win32_path(scratch, path), TRUE) ||
           win32_fail(err, "cannot copy %s to %s", original, path);
}

bool fs_remove(const char *path, struct error *err)
{
    SCOPED_POOL(scratch);
    if (fs_inspect(path).kind == FS_FOLDER) {
        EACH (name, fs_list(scratch, path))
            if (!fs_remove(path_join(scratch, path, *name), err))
                return false;
    }
    return remove_one(win32_path(scratch, path)) || win32_fail(err, "cannot remove %s", path);
}

char *fs_make_temporary(struct pool *pool, const char *parent, struct error *err)
{
    static atomic_uint serial;
    if (!fs_make_folders(parent, err))
        return NULL;
    for (;;) {
        char *path = text_format(pool, "%s/envfix-%lu-%u", parent, process_own_id(), serial++);
        if (CreateDirectoryW(win32_path(pool, path), NULL))
            return path;
        if (GetLastError() != ERROR_ALREADY_EXISTS) {
            win32_fail(err, "cannot create a folder in %s", parent);
            return NULL;
        }
    }
}

bool fs_lock(struct pool *pool, const char *path, enum fs_lock_mode mode, fs_lock_wait *wait,
             struct error *err)
{
    if (!fs_make_folders(path_parent(pool, path), err))
        return false;
    HANDLE file = win32_own(pool, CreateFileW(win32_path(pool, path), GENERIC_READ | GENERIC_WRITE,
                                              SHARE_ALL, NULL, OPEN_ALWAYS, 0, NULL));
    if (!file)
        return win32_fail(err, "cannot write %s", path);
    DWORD flags =
        LOCKFILE_FAIL_IMMEDIATELY | (mode == FS_LOCK_SHARED ? 0 : LOCKFILE_EXCLUSIVE_LOCK);
    for (unsigned attempt = 0; !LockFileEx(file, flags, 0, 1, 0, &(OVERLAPPED){0}); attempt++) {
        if (GetLastError() != ERROR_LOCK_VIOLATION)
            return win32_fail(err, "cannot lock %s", path);
        if (!wait(path, attempt, err))
            return false;
    }
    return true;
}
