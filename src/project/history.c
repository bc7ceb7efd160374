#include "project/history.h"

#include "base/path.h"
#include "platform/process.h"
#include "platform/system.h"
#include "util/log.h"
#include "util/workqueue.h"

#include <string.h>

enum { POLL_MS = 50, MAX_WAIT_MS = 20000, MAX_NAMED_FILES = 64 };

/* The fields of a line of git's answer. The author comes last, because its text is anybody's. */
enum { FIELD_ID, FIELD_DAY, FIELD_LABELS, FIELD_AUTHOR, FIELD_COUNT };
#define COMMIT_FORMAT "--format=%h%x09%cd%x09(%D)%x09%an <%ae>"

/* A checkout's .git/config may be a stranger's. rev-list, unlike log, starts no pager, signature
 * checker or diff driver, and with every protocol refused a partial clone cannot fetch. */
static struct command_line rev_list_command(struct pool *pool, const char *git,
                                            const struct project *project)
{
    struct command_line command = {0};
    STRINGS_ADD(pool, &command.variables, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none",
                "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0");
    /* Inside a hook, these describe another repository. */
    STRINGS_ADD(pool, &command.variables, "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR",
                "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_LITERAL_PATHSPECS",
                "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS");
    STRINGS_ADD(pool, &command.arguments, git, "-C", project->folder, "--no-pager", "-c",
                "core.fsmonitor=", "-c", "protocol.allow=never", "rev-list", "--no-merges",
                "--max-count=200", "--encoding=UTF-8", "--date=short", COMMIT_FORMAT);
    /* "HEAD:./" selects nothing, but fails unless this commit has the folder. */
    STRINGS_ADD(pool, &command.arguments, "HEAD", "HEAD:./", "--", "*.py", "*.pyx", "*.ipynb",
                "*requirements*.txt", ":(exclude)doc/", ":(exclude)docs/");
    for (size_t i = 0; i < project->declarations.count && i < MAX_NAMED_FILES; i++) {
        const char *file = path_confine(pool, project->declarations.items[i]);
        /* A README may list packages, but changes for many other reasons. */
        if (file && !text_after(text_lower(pool, path_name(file)), "readme"))
            STRINGS_ADD(pool, &command.arguments, text_format(pool, ":(literal)%s", file));
    }
    return command;
}

/* NULL unless it succeeds in time. */
static const char *output_of(struct pool *pool, struct command_line command)
{
    struct process *git = process_start(pool, command, IGNORED_ERROR);
    uint64_t deadline = system_milliseconds() + MAX_WAIT_MS;
    if (!git)
        return NULL;
    process_end_input(git);
    while (git->state == PROCESS_RUNNING && system_milliseconds() < deadline &&
           cancel_check(IGNORED_ERROR))
        process_poll(git, POLL_MS);
    if (git->state == PROCESS_EXITED && git->code == 0)
        return text_string(&git->output);
    log_detail("git gave no history: %s", text_trim(pool, text_string(&git->errors)));
    return NULL;
}

static bool is_bot(struct pool *pool, const char *author)
{
    return TEXT_MATCHES_ANY(text_lower(pool, author), "*[bot]*", "*dependabot*", "*renovate*",
                            "*-bot <*", "* bot <*", "*<bot@*", "*-bot@*", "github-actions*",
                            "github action*");
}

struct commit history_last_change(const struct project *project)
{
    SCOPED_POOL(scratch);
    const char *git = process_find(scratch, "git", system_variable("PATH"));
    /* A relative folder in PATH could find a program of the project's. */
    if (!git || !path_is_absolute(git))
        return (struct commit){0};
    EACH (line, text_lines(scratch, output_of(scratch, rev_list_command(scratch, git, project)))) {
        struct strings fields = text_split(scratch, *line, "\t");
        if (fields.count >= FIELD_COUNT && !is_bot(scratch, fields.items[FIELD_AUTHOR]))
            return (struct commit){.id = text_copy(project->pool, fields.items[FIELD_ID]),
                                   .day = text_copy(project->pool, fields.items[FIELD_DAY]),
                                   .is_cut_off =
                                       text_after(fields.items[FIELD_LABELS], "(grafted")};
    }
    return (struct commit){0};
}
