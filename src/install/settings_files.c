#include "install/settings_files.h"

#include "base/path.h"
#include "install/records.h"
#include "util/file.h"

#include <string.h>

static bool limits_versions(const char *path)
{
    return text_equal(path, ENVIRONMENT_CONSTRAINTS) || text_equal(path, ENVIRONMENT_PINS);
}

/* The variable or package that a line is about, or else the whole line. */
static const char *line_key(struct pool *pool, const char *path, const char *line)
{
    if (limits_versions(path) && strchr(TEXT_LETTERS, *line))
        return requirement_parse(pool, line).project;
    return text_after(line, "set ") ? text_slice(pool, line, strcspn(line, "=")) : line;
}

static bool has_key(struct pool *pool, const char *path, struct strings lines, const char *line)
{
    EACH (other, lines)
        if (text_equal(line_key(pool, path, *other), line_key(pool, path, line)))
            return true;
    return false;
}

/* For when the old stack's text is unknown: of its lines, only "set" lines count as the user's. */
static const char *guess_original(struct pool *pool, struct settings_versions versions)
{
    bool is_hook_settings = text_equal(path_name(versions.path), HOOK_SETTINGS);
    if (versions.is_same_stack || !(is_hook_settings || limits_versions(versions.path)))
        return versions.fresh;
    struct text original = {.pool = pool};
    EACH (line, text_lines(pool, versions.edited))
        if (!text_after(*line, "set "))
            text_addf(&original, "%s\n", *line);
    return text_string(&original);
}

const char *settings_files_merge(struct pool *pool, struct settings_versions versions)
{
    const char *path = versions.path;
    const char *before = versions.original ? versions.original : guess_original(pool, versions);
    if (text_equal(before, versions.fresh))
        return versions.edited;
    struct strings original = text_lines(pool, before);
    struct strings edited = text_lines(pool, versions.edited);
    struct strings fresh = text_lines(pool, versions.fresh);
    bool stack_wins = limits_versions(path) && !versions.is_same_stack;

    struct strings added = {0};
    EACH (line, edited)
        if (!strings_contain(original, *line) && !strings_contain(fresh, *line) &&
            !(stack_wins && has_key(pool, path, fresh, *line)))
            LIST_ADD(pool, &added, *line);
    struct text merged = {.pool = pool};
    EACH (line, fresh) {
        bool is_deleted = strings_contain(original, *line) && !strings_contain(edited, *line);
        if ((stack_wins || !is_deleted) && !has_key(pool, path, added, *line))
            text_addf(&merged, "%s\n", *line);
    }
    EACH (line, added)
        text_addf(&merged, "%s\n", *line);
    return text_string(&merged);
}

bool settings_files_widen(const char *prefix, const char *from, const char *to, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *path = path_join(scratch, prefix, ENVIRONMENT_CONSTRAINTS);
    const char *text = file_read_text(scratch, path, err);
    if (!text)
        return false;
    struct text result = {.pool = scratch};
    bool is_found = false;
    for (const char *rest = text; *rest; rest += *rest == '\n') {
        const char *line = text_slice(scratch, rest, strcspn(rest, "\n"));
        bool is_limit = text_equal(text_trim(scratch, line), from);
        text_addf(&result, "%s\n", is_limit ? to : line);
        is_found |= is_limit;
        rest += strlen(line);
    }
    if (!is_found)
        return true;
    const struct own_file *own =
        own_files_find(own_files_read(scratch, prefix), ENVIRONMENT_CONSTRAINTS);
    bool is_edited = !own || !own_files_is_unchanged(prefix, own);
    if (!file_replace(path, result.data, err))
        return false;
    return is_edited ? true
                     : own_files_update_hash(prefix, ENVIRONMENT_CONSTRAINTS, result.data, err);
}
