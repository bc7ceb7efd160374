#include "project/history.h"

#include "base/path.h"
#include "format/day.h"
#include "platform/process.h"
#include "platform/system.h"
#include "util/log.h"
#include "util/workqueue.h"

#include <stdlib.h>
#include <string.h>

enum { POLL_MS = 50, MAX_WAIT_MS = 20000, MAX_NAMED_FILES = 64 };
enum { PAUSE_MONTHS = 6, MAX_SMALL_FIX_LINES = 10 };

/* The fields of a line of git's answer. The author comes last, because its text is anybody's. */
enum { FIELD_ID, FIELD_DAY, FIELD_LABELS, FIELD_AUTHOR, FIELD_COUNT };
#define COMMIT_FORMAT "--format=%h%x09%cd%x09(%D)%x09%an <%ae>"

struct history {
    struct pool *pool;
    const struct project *project;
    const char *git;
};

typedef LIST(struct commit) commit_list;

/* A checkout's .git/config may be a stranger's. rev-list and diff-tree, unlike log and diff, start
 * no pager, signature checker or diff driver, and with every protocol refused a partial clone
 * cannot fetch. The command covers only code and requirements. */
static struct command_line git_command(const struct history *history, struct strings arguments)
{
    struct pool *pool = history->pool;
    struct strings declarations = history->project->declarations;
    struct command_line command = {0};
    STRINGS_ADD(pool, &command.variables, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none",
                "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0");
    /* Inside a hook, these describe another repository. */
    STRINGS_ADD(pool, &command.variables, "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR",
                "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_LITERAL_PATHSPECS",
                "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS");
    STRINGS_ADD(pool, &command.arguments, history->git, "-C", history->project->folder,
                "--no-pager", "-c", "core.fsmonitor=", "-c", "protocol.allow=never");
    strings_add_all(pool, &command.arguments, arguments);
    STRINGS_ADD(pool, &command.arguments, "--", "*.py", "*.pyx", "*.ipynb", "*requirements*.txt",
                ":(exclude)doc/", ":(exclude)docs/");
    for (size_t i = 0; i < declarations.count && i < MAX_NAMED_FILES; i++) {
        const char *file = path_confine(pool, declarations.items[i]);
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

/* The newest first. */
static commit_list list_commits(const struct history *history)
{
    struct pool *pool = history->pool;
    commit_list commits = {0};
    /* "HEAD:./" selects nothing, but fails unless this commit has the folder. */
    struct command_line command = git_command(
        history, STRINGS("rev-list", "--no-merges", "--max-count=200", "--encoding=UTF-8",
                         "--date=short", COMMIT_FORMAT, "HEAD", "HEAD:./"));
    EACH (line, text_lines(pool, output_of(pool, command))) {
        struct strings fields = text_split(pool, *line, "\t");
        if (fields.count >= FIELD_COUNT && day_is_valid(fields.items[FIELD_DAY]) &&
            !is_bot(pool, fields.items[FIELD_AUTHOR]))
            LIST_ADD(pool, &commits,
                     {.id = fields.items[FIELD_ID],
                      .day = fields.items[FIELD_DAY],
                      .is_cut_off = text_after(fields.items[FIELD_LABELS], "(grafted")});
    }
    return commits;
}

static bool has_changed_little_since(const struct history *history, const struct commit *commit)
{
    const char *changes = output_of(
        history->pool, git_command(history, STRINGS("diff-tree", "-r", "--numstat", "--no-ext-diff",
                                                    "--no-textconv", commit->id, "HEAD")));
    unsigned long added = 0;
    EACH (line, text_lines(history->pool, changes))
        added += strtoul(*line, NULL, 10);
    return changes && added <= MAX_SMALL_FIX_LINES;
}

struct commit history_last_change(const struct project *project)
{
    SCOPED_POOL(scratch);
    struct history history = {.pool = scratch,
                              .project = project,
                              .git = process_find(scratch, "git", system_variable("PATH"))};
    /* A relative folder in PATH could find a program of the project's. */
    if (!history.git || !path_is_absolute(history.git))
        return (struct commit){0};
    commit_list commits = list_commits(&history);
    if (!commits.count)
        return (struct commit){0};

    /* Whoever mends a line years later has not tried the rest with the packages of that day. */
    struct commit last = commits.items[0];
    for (size_t i = 1; i < commits.count && !commits.items[i].is_cut_off; i++) {
        const struct commit *commit = &commits.items[i];
        if (strcmp(commit[-1].day, day_add_months(scratch, commit->day, PAUSE_MONTHS)) < 0)
            continue;
        if (!has_changed_little_since(&history, commit))
            break;
        last = *commit;
        last.has_later_fixes = true;
    }
    last.id = text_copy(project->pool, last.id);
    last.day = text_copy(project->pool, last.day);
    return last;
}
