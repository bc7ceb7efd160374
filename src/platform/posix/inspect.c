/* Other people's processes, through /proc. */
#include "platform/process.h"

#include "platform/fs_common.h"
#include "platform/system.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In /proc/PID/stat, counted from the field that follows the command's name. */
enum { PARENT_FIELD = 1, GROUP_FIELD = 2, START_TIME_FIELD = 19 };

/* Reads /proc/PID/NAME, with spaces for NULs. Empty when it cannot be read. */
static char *read_proc_file(struct pool *pool, const char *pid, const char *name)
{
    struct text content = fs_read_system_file(pool, text_format(pool, "/proc/%s/%s", pid, name));
    for (size_t i = 0; i < content.length; i++)
        if (content.data[i] == '\0')
            content.data[i] = ' ';
    return text_trim(pool, text_string(&content));
}

static const char *user_name(struct pool *pool, const char *status)
{
    const char *line = strstr(status, "\nUid:");
    if (!line)
        return NULL;
    uid_t id = (uid_t)strtoul(line + strlen("\nUid:"), NULL, 10);
    const struct passwd *user = getpwuid(id);
    return user ? text_copy(pool, user->pw_name) : text_format(pool, "%u", id);
}

/* 0 when the process has gone. */
static uint64_t stat_field(struct pool *pool, const char *pid, size_t index)
{
    const char *name_end = strrchr(read_proc_file(pool, pid, "stat"), ')');
    struct strings fields = text_split(pool, name_end ? name_end + 1 : "", " ");
    return index < fields.count ? strtoull(fields.items[index], NULL, 10) : 0;
}

static uint64_t age_s(struct pool *pool, const char *pid)
{
    uint64_t started = stat_field(pool, pid, START_TIME_FIELD) / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t now = strtoull(read_proc_file(pool, ".", "uptime"), NULL, 10);
    return now > started ? now - started : 0;
}

struct process_facts process_inspect(struct pool *pool, unsigned long id)
{
    SCOPED_POOL(scratch);
    const char *pid = text_format(scratch, "%lu", id);
    const char *stat = read_proc_file(scratch, pid, "stat");
    const char *command = read_proc_file(pool, pid, "cmdline");
    const char *maps = read_proc_file(scratch, pid, "maps");
    return (struct process_facts){
        .exists = *stat,
        .user = user_name(pool, read_proc_file(scratch, pid, "status")),
        .command = *command ? command : NULL,
        .age_s = *stat ? age_s(scratch, pid) : 0,
        .has_gpu_driver = strstr(maps, "libcuda.so") || strstr(maps, "nvidia"),
    };
}

char *process_kill_command(struct pool *pool, unsigned long id)
{
    return text_format(pool, "kill %lu", id);
}

/* The folder that all the paths are in. */
static const char *common_folder(struct pool *pool, struct strings paths)
{
    const char *folder = paths.items[0];
    EACH (path, paths)
        while (!path_below(*path, folder))
            folder = path_parent(pool, folder);
    return folder;
}

/* The first of the process's program and libraries that is one of `paths`, or below one. */
static const char *mapped_file(struct pool *pool, const char *pid, struct strings paths,
                               const char *folder)
{
    const char *previous = NULL;
    EACH (line, text_split(pool, read_proc_file(pool, pid, "maps"), "\n")) {
        const char *file = strchr(*line, '/');
        if (!file || !path_below(file, folder) || text_equal(file, previous))
            continue;
        previous = file;
        EACH (path, paths)
            if (path_below(file, *path))
                return file;
    }
    return NULL;
}

/* The environment that `envfix run` or `envfix shell` started it in, or NULL. */
static const char *started_in(struct pool *pool, const char *pid)
{
    struct text variables = fs_read_system_file(pool, text_format(pool, "/proc/%s/environ", pid));
    for (size_t at = 0; at < variables.length; at += strlen(variables.data + at) + 1) {
        const char *prefix = text_after(variables.data + at, "ENVFIX_PREFIX=");
        if (prefix)
            return prefix;
    }
    return NULL;
}

/* Whether it is this process, the shell or script that waits for it, or a part of its pipeline. */
static bool is_caller(struct pool *pool, const char *pid)
{
    if (system_variable("ENVFIX_PREFIX") &&
        stat_field(pool, pid, GROUP_FIELD) == (uint64_t)getpgrp())
        return true;
    uint64_t id = (uint64_t)getpid();
    while (id && id != strtoull(pid, NULL, 10))
        id = stat_field(pool, text_format(pool, "%" PRIu64, id), PARENT_FIELD);
    return id != 0;
}

bool process_check_none_holds(struct strings paths, struct error *err)
{
    SCOPED_POOL(memory);
    if (paths.count == 0)
        return true;
    const char *folder = common_folder(memory, paths);
    EACH (pid, fs_list(memory, "/proc")) {
        SCOPED_POOL(scratch);
        if (!text_consists_of(*pid, TEXT_DIGITS))
            continue;
        const char *held = mapped_file(scratch, *pid, paths, folder);
        /* A shell script has no file of the environment open, but its next line needs one. */
        const char *prefix = started_in(scratch, *pid);
        if (!held && prefix && strings_contain(paths, prefix) && !is_caller(scratch, *pid))
            held = prefix;
        if (!held)
            continue;
        error_set(err, ERROR_IN_USE, "%s is in use by process %s (%s); nothing was changed", held,
                  *pid, read_proc_file(scratch, *pid, "cmdline"));
        return error_hint(err, "Let that job finish, or close that program or notebook kernel. "
                               "Then try again.");
    }
    return true;
}
