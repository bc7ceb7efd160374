#include "format/toml.h"
#include "format/version.h"
#include "host/user_file.h"
#include "project/readers.h"

#include <string.h>

static setting_list parse(struct project *project, const char *file, const char *text,
                          settings_parser *parser)
{
    setting_list settings = {0};
    struct error why;
    if (text && !parser(project->pool, text, &settings, &why))
        project_skip_file(project, file, &why);
    return settings;
}

static struct need need_at(struct project *project, const char *file, size_t line, const char *name,
                           const char *rest)
{
    return project_parse_need(project, text_format(project->pool, "%s%s", name, rest),
                              project_place(project, file, line));
}

static void leave_out(struct project *project, const char *file, size_t line, const char *reason)
{
    STRINGS_ADD(project->pool, &project->skipped,
                text_format(project->pool, "%s:%zu is left out: %s", file, line, reason));
}

/* ^1.2 keeps the first field that is not 0, and ~1.2.3 keeps two. */
static const char *from_poetry(struct pool *pool, const char *range)
{
    const char *version = range + strspn(range, "^~ ");
    if (text_equal(range, "*") || strchr(range, '|'))
        return "";
    if (!version_is_valid(version))
        return range;
    if (version == range)
        return text_format(pool, "==%s", version);
    unsigned major = version_field(version, 0);
    if (version_field_count(version) == 1 || (*range == '^' && major))
        return text_format(pool, ">=%s,<%u", version, major + 1);
    return text_format(pool, ">=%s,<%u.%u", version, major, version_field(version, 1) + 1);
}

/* A node that is not a string is reported as skipped, since TOML reads the version 3.10 as 3.1. */
static bool expect_string(struct project *project, const char *file, struct toml_node node)
{
    if (node.type != TOML_STRING && node.type != TOML_MISSING)
        leave_out(project, file, node.line, "its value must be in quotes");
    return node.type == TOML_STRING;
}

/* Poetry's and Pipfile's `name = "^1.2"`, a table with a version, or an array of such tables. */
static void add_entry(struct project *project, const char *file, const char *name,
                      struct toml_node entry)
{
    struct pool *pool = project->pool;
    if (entry.type == TOML_ARRAY) {
        EACH (item, entry)
            add_entry(project, file, name, *item);
        return;
    }
    struct toml_node version = entry.type == TOML_TABLE ? toml_get(entry, "version") : entry;
    const char *path = toml_get(entry, "path").text;
    if (text_equal(toml_get(entry, "optional").text, "true") || text_equal(path, "."))
        return;
    if (version.type == TOML_MISSING &&
        (path || toml_get(entry, "git").text || toml_get(entry, "url").text ||
         toml_get(entry, "file").text)) {
        leave_out(project, file, entry.line, "it does not come from a package index");
        return;
    }
    /* TOML reads `ruamel.yaml = "*"` as a table named ruamel, which is another package. */
    bool is_described = toml_get(entry, "extras").type != TOML_MISSING ||
                        toml_get(entry, "markers").type != TOML_MISSING;
    if (version.type == TOML_MISSING && entry.count && !is_described) {
        leave_out(project, file, entry.line, "it has no version; a name with a dot needs quotes");
        return;
    }
    if (version.type != TOML_MISSING && !expect_string(project, file, version))
        return;
    struct strings extras = {0};
    struct toml_node listed = toml_get(entry, "extras");
    EACH (extra, listed)
        STRINGS_ADD(pool, &extras, extra->text);
    const char *marker = toml_get(entry, "markers").text;
    const char *range = version.text ? from_poetry(pool, version.text) : "";
    struct need need = need_at(project, file, entry.line, name, text_format(pool, " %s", range));
    need.extras = extras.count ? text_format(pool, "[%s]", text_join(pool, extras, ",")) : "";
    need.marker = marker ? marker : "";
    project_add_need(project, need);
}

void manifests_read_toml(struct project *project, const char *file)
{
    const char *text = project_read_text(project->pool, project, file);
    struct toml_node root = {0};
    struct error why;
    if (text && !toml_parse(project->pool, text, &root, &why))
        project_skip_file(project, file, &why);
    struct toml_node standard = toml_get(root, "project");
    struct toml_node poetry = toml_get(toml_get(root, "tool"), "poetry");
    project->is_package |= toml_get(standard, "name").text || toml_get(poetry, "name").text;
    if (text_equal(toml_get(poetry, "package-mode").text, "false"))
        project->is_package = false;

    const struct toml_node pythons[] = {toml_get(standard, "requires-python"),
                                        toml_get(toml_get(root, "requires"), "python_version")};
    for (size_t i = 0; i < COUNT_OF(pythons); i++)
        if (expect_string(project, file, pythons[i]))
            project_add_claim(project,
                              need_at(project, file, pythons[i].line, "python ", pythons[i].text));

    struct toml_node required = toml_get(standard, "dependencies");
    EACH (each, required)
        if (expect_string(project, file, *each))
            project_add_need(project, need_at(project, file, each->line, each->text, ""));

    struct toml_node optional = toml_get(standard, "optional-dependencies");
    EACH (group, optional)
        EACH (each, *group)
            if (expect_string(project, file, *each))
                project_add_claim(project, need_at(project, file, each->line, each->text, ""));

    const struct toml_node tables[] = {toml_get(poetry, "dependencies"),
                                       toml_get(root, "packages")};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        EACH (entry, tables[i])
            if (entry->key)
                add_entry(project, file, entry->key, *entry);
}

static size_t line_with(const char *text, const char *words)
{
    return text_line_number(text, strstr(text, words));
}

void manifests_read_setup_cfg(struct project *project, const char *file)
{
    struct pool *pool = project->pool;
    const char *text = project_read_text(pool, project, file);
    setting_list settings = parse(project, file, text, settings_parse_ini);
    const char *python = settings_last(settings, "options.python_requires");
    const char *listed = settings_last(settings, "options.install_requires");
    EACH (line, text_split(pool, listed && !text_after(listed, "file:") ? listed : "", "\n"))
        project_add_need(project, need_at(project, file, line_with(text, *line),
                                          text_slice(pool, *line, strcspn(*line, "#")), ""));
    if (python)
        project_add_claim(project,
                          need_at(project, file, line_with(text, python), "python ", python));
}

void manifests_read_conda(struct project *project, const char *file)
{
    const char *text = project_read_text(project->pool, project, file);
    if (!text || !(text_after(text, "dependencies:") || strstr(text, "\ndependencies:")))
        return;
    EACH (each, parse(project, file, text, settings_parse_yaml)) {
        bool is_for_pip = text_equal(each->key, "dependencies.pip");
        const char *channel_end = strstr(each->value, "::");
        const char *line = channel_end ? channel_end + 2 : each->value;
        if (!is_for_pip && !text_equal(each->key, "dependencies"))
            continue;
        if (strchr("-.", *line) || strstr(line, "://")) {
            if (!text_ends_with(line, ".") && !text_after(line, "-r"))
                leave_out(project, file, each->line, "it is no package's name");
            continue;
        }
        struct need need = need_at(project, file, each->line, line, "");
        need.is_from_conda = !is_for_pip;
        project_add_need(project, need);
    }
}
