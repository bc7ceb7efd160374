#include "project/entries.h"

#include "format/poetry.h"
#include "project/needs.h"

#include <string.h>

struct toml_node entries_read_file(struct project *project, const char *file)
{
    const char *text = project_read_declaration(project, file);
    struct toml_node root = {0};
    struct error why;
    if (text && !toml_parse(project->pool, text, &root, &why))
        project_skip_file(project, file, &why);
    return root;
}

bool entries_expect_string(struct project *project, const char *file, struct toml_node node)
{
    if (node.type != TOML_STRING && node.type != TOML_MISSING)
        project_skip(project, "%s:%zu is left out: its value must be in quotes", file, node.line);
    return node.type == TOML_STRING;
}

static const char *first_text(struct toml_node table, struct strings keys)
{
    EACH (key, keys)
        if (toml_get(table, *key).text)
            return toml_get(table, *key).text;
    return NULL;
}

const char *entries_source(struct pool *pool, struct toml_node entry)
{
    const char *git = toml_get(entry, "git").text;
    if (!git)
        return first_text(entry, STRINGS("url", "path", "file"));
    git = text_after(git, "git+") ? text_after(git, "git+") : git;
    if (!strstr(git, "://"))
        git = text_format(pool, "ssh://%s", text_replace(pool, git, ":", "/"));
    const char *commit = first_text(entry, STRINGS("rev", "ref", "tag", "branch"));
    const char *folder = toml_get(entry, "subdirectory").text;
    return text_format(pool, "git+%s%s%s%s%s", git, commit ? "@" : "", commit ? commit : "",
                       folder ? "#subdirectory=" : "", folder ? folder : "");
}

/* The marker for one key of the table: "" if that is no condition, NULL if it cannot be read. */
static const char *condition_of(struct pool *pool, struct toml_node member)
{
    if (!TEXT_MATCHES_ANY(member.key, "markers", "python", "platform", "os_name", "sys_platform",
                          "platform_*", "python_*", "implementation_*"))
        return "";
    if (member.type != TOML_STRING)
        return NULL;
    if (text_equal(member.key, "markers"))
        return member.text;
    if (text_equal(member.key, "python"))
        return poetry_python_marker(pool, member.text);
    if (text_equal(member.key, "platform"))
        return text_format(pool, "sys_platform == \"%s\"", member.text);
    return text_format(pool, "%s %s", member.key, member.text);
}

static const char *marker_of(struct pool *pool, struct toml_node entry)
{
    struct strings conditions = {0};
    EACH (member, entry) {
        const char *condition = condition_of(pool, *member);
        if (!condition)
            return NULL;
        if (*condition)
            STRINGS_ADD(pool, &conditions, condition);
    }
    EACH (condition, conditions)
        if (conditions.count > 1 && strstr(*condition, " or "))
            *condition = text_format(pool, "(%s)", *condition);
    return text_join(pool, conditions, " and ");
}

bool entries_parse(struct project *project, const char *file, const char *name,
                   struct toml_node entry, struct need *need)
{
    struct pool *pool = project->pool;
    struct toml_node version = entry.type == TOML_TABLE ? toml_get(entry, "version") : entry;
    if (version.type != TOML_MISSING && !entries_expect_string(project, file, version))
        return false;
    const char *place = project_place(project, file, entry.line);
    const char *source = entries_source(pool, entry);
    const char *marker = marker_of(pool, entry);
    const char *specifiers = poetry_specifiers(pool, version.text ? version.text : "*");
    struct toml_node listed = toml_get(entry, "extras");
    if (!marker || !specifiers) {
        project_skip(project, "%s is left out: its range of versions cannot be read", place);
        return false;
    }
    /* TOML reads `ruamel.yaml = "*"` as a table named ruamel, which is another package. */
    if (entry.count && !version.text && !source && !*marker && listed.type == TOML_MISSING) {
        project_skip(project, "%s is left out: it has no version; a name with a dot needs quotes",
                     place);
        return false;
    }
    struct strings extras = {0};
    EACH (extra, listed)
        STRINGS_ADD(pool, &extras, extra->text);
    *need = project_parse_need(project, text_format(pool, "%s %s", name, specifiers), place);
    need->extras = extras.count ? text_format(pool, "[%s]", text_join(pool, extras, ",")) : "";
    need->marker = marker;
    return !source || needs_locate(project, need, file, source);
}
