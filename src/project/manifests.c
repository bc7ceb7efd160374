#include "project/manifests.h"

#include "format/version.h"
#include "host/user_file.h"

#include <string.h>

static setting_list parse(struct project *project, const char *file, const char *text,
                          settings_parser *parser)
{
    setting_list settings = {0};
    struct error why;
    if (text && !parser(project->pool, text, &settings, &why))
        project_complain(project, file, &why);
    return settings;
}

static struct need need_at(struct project *project, const char *file, size_t line, const char *name,
                           const char *rest)
{
    return project_parse_need(project, text_format(project->pool, "%s%s", name, rest),
                              project_place(project, file, line));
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

/* `name = "^1.2"`, or a table with a version. `rest` is the key from the name on. */
static void add_entry(struct project *project, const char *file, setting_list settings,
                      const struct setting *entry, const char *rest)
{
    struct pool *pool = project->pool;
    const char *field = strchr(rest, '.');
    const char *name = field ? text_slice(pool, rest, (size_t)(field - rest)) : rest;
    const char *table = text_format(pool, "%.*s%s", (int)(rest - entry->key), entry->key, name);
    if ((field && !text_equal(field, ".version")) ||
        text_equal(settings_last(settings, text_format(pool, "%s.optional", table)), "true"))
        return;
    struct strings extras = settings_all(pool, settings, text_format(pool, "%s.extras", table));
    const char *marker = settings_last(settings, text_format(pool, "%s.markers", table));
    struct need need = need_at(project, file, entry->line, name,
                               text_format(pool, " %s", from_poetry(pool, entry->value)));
    need.extras = extras.count ? text_format(pool, "[%s]", text_join(pool, extras, ",")) : "";
    need.marker = marker ? marker : "";
    project_add_need(project, need);
}

void manifests_read_toml(struct project *project, const char *file)
{
    const char *text = project_read_text(project->pool, project, file);
    setting_list settings = parse(project, file, text, settings_parse_toml);
    EACH (each, settings) {
        const char *key = each->key;
        const char *entry = text_after(key, "tool.poetry.dependencies.");
        entry = entry ? entry : text_after(key, "packages.");
        project->is_package |=
            text_equal(key, "project.name") || text_equal(key, "tool.poetry.name");
        if (entry)
            add_entry(project, file, settings, each, entry);
        else if (text_equal(key, "project.dependencies"))
            project_add_need(project, need_at(project, file, each->line, each->value, ""));
        else if (text_after(key, "project.optional-dependencies."))
            project_add_claim(project, need_at(project, file, each->line, each->value, ""));
        else if (text_equal(key, "project.requires-python") ||
                 text_equal(key, "requires.python_version"))
            project_add_claim(project, need_at(project, file, each->line, "python ", each->value));
    }
    if (text_equal(settings_last(settings, "tool.poetry.package-mode"), "false"))
        project->is_package = false;
}

static size_t line_with(const char *text, const char *words)
{
    size_t line = 1;
    for (const char *found = strstr(text, words); found && text < found; text++)
        line += *text == '\n';
    return line;
}

void manifests_read_setup_cfg(struct project *project, const char *file)
{
    struct pool *pool = project->pool;
    const char *text = project_read_text(pool, project, file);
    setting_list settings = parse(project, file, text, settings_parse_ini);
    const char *python = settings_last(settings, "options.python_requires");
    const char *listed = settings_last(settings, "options.install_requires");
    struct strings lines =
        text_split(pool, listed && !text_after(listed, "file:") ? listed : "", "\n");
    EACH (line, lines)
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
    setting_list settings = parse(project, file, text, settings_parse_yaml);
    EACH (each, settings) {
        bool is_for_pip = text_equal(each->key, "dependencies.pip");
        const char *channel_end = strstr(each->value, "::");
        const char *line = channel_end ? channel_end + 2 : each->value;
        if (!is_for_pip && !text_equal(each->key, "dependencies"))
            continue;
        if (strchr("-.", *line) || strstr(line, "://")) {
            if (!text_ends_with(line, ".") && !text_after(line, "-r"))
                STRINGS_ADD(project->pool, &project->complaints,
                            text_format(project->pool,
                                        "%s:%zu is left out: it is no package's name", file,
                                        each->line));
            continue;
        }
        struct need need = need_at(project, file, each->line, line, "");
        need.is_from_conda = !is_for_pip;
        project_add_need(project, need);
    }
}
