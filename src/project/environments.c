#include "format/settings.h"
#include "format/version.h"
#include "project/needs.h"
#include "project/readers.h"

#include <string.h>

static setting_list read_yaml(struct project *project, const char *file)
{
    const char *text = project_read_declaration(project, file);
    setting_list settings = {0};
    struct error why;
    if (text && !settings_parse_yaml(project->pool, text, &settings, &why))
        project_skip_file(project, file, &why);
    return settings;
}

bool environments_is_conda(const char *text)
{
    for (const char *at = text; (at = strstr(at, "dependencies")); at++) {
        const char *start = at;
        while (start > text && strchr(" \"'", start[-1]))
            start--;
        const char *end = at + strlen("dependencies");
        if ((start == text || start[-1] == '\n') && end[strspn(end, " \"'")] == ':')
            return true;
    }
    return false;
}

void environments_read_conda(struct project *project, const char *file)
{
    size_t first = project->needs.count;
    EACH (each, read_yaml(project, file)) {
        if (text_equal(each->key, "dependencies.pip")) {
            requirements_read_line(project, file, each->line, each->value);
        } else if (text_equal(each->key, "dependencies")) {
            struct listed_package listed = package_list_parse_conda(project->pool, each->value);
            listed.line = each->line;
            if (*listed.name)
                project_add_need(project, needs_from_list(project, listed, file));
            else
                project_skip(project, "%s:%zu is left out: it is no package's name", file,
                             each->line);
        } else if (text_after(each->key, "dependencies.")) {
            project_skip(project, "%s:%zu is left out: only pip may have a list or a colon there",
                         file, each->line);
        }
    }
    needs_detect_freeze(project, first);
}

/* `text` is "3.9", "3.6.13" or "python-3.6.13". Patches are not kept apart. */
static void add_python(struct project *project, const char *file, size_t line, const char *text)
{
    struct pool *pool = project->pool;
    const char *version = text + strspn(text, TEXT_LETTERS "-=@ ");
    version = text_slice(pool, version, strspn(version, TEXT_DIGITS "."));
    /* pyenv also takes the name of an environment, such as tf2.4 or anaconda3-5.3.1. */
    if (version_is_valid(version) && strchr(version, '.') &&
        TEXT_MATCHES_ANY(text_lower(pool, text), "2.*", "3.*", "python*", "cpython*"))
        project_add_claim(project,
                          project_parse_need(
                              project, text_format(pool, "python=%s", version_minor(pool, version)),
                              project_place(project, file, line)));
    else
        project_skip(project, "%s:%zu is left out: it names no version of Python", file, line);
}

static void add_system_package(struct project *project, const char *file, size_t line,
                               const char *text)
{
    const char *name = text_slice(project->pool, text, strcspn(text, "=# \t"));
    if (!text_consists_of(name, TEXT_LETTERS TEXT_DIGITS ".+-_")) {
        project_skip(project, "%s:%zu is left out: it is no package's name", file, line);
        return;
    }
    project_add_need(project, (struct need){.package = text_lower(project->pool, name),
                                            .extras = "",
                                            .specifiers = "",
                                            .marker = "",
                                            .is_system = true,
                                            .place = project_place(project, file, line)});
}

void environments_read_cog(struct project *project, const char *file)
{
    EACH (each, read_yaml(project, file)) {
        if (text_equal(each->key, "build.python_version"))
            add_python(project, file, each->line, each->value);
        else if (text_equal(each->key, "build.python_packages"))
            requirements_read_line(project, file, each->line, each->value);
        else if (text_equal(each->key, "build.python_requirements"))
            requirements_include(project, file, each->line, each->value);
        else if (text_equal(each->key, "build.system_packages"))
            add_system_package(project, file, each->line, each->value);
        else if (TEXT_MATCHES_ANY(each->key, "build.run", "build.run.command", "build.pre_install"))
            project_skip(project, "%s: its commands are left out, since envfix runs none", file);
    }
}

/* The lines that are neither empty nor comments, as values. */
static setting_list read_lines(struct project *project, const char *file)
{
    setting_list lines = {0};
    const char *text = project_read_declaration(project, file);
    for (size_t number = 1; text && *text; number++) {
        size_t length = strcspn(text, "\n");
        const char *line = text_trim(project->pool, text_slice(project->pool, text, length));
        text += length + (text[length] == '\n');
        if (*line && *line != '#')
            LIST_ADD(project->pool, &lines, {.value = line, .line = number});
    }
    return lines;
}

void environments_read_python(struct project *project, const char *file)
{
    setting_list lines = read_lines(project, file);
    if (lines.count)
        add_python(project, file, lines.items[0].line, lines.items[0].value);
}

void environments_read_system(struct project *project, const char *file)
{
    EACH (line, read_lines(project, file))
        add_system_package(project, file, line->line, line->value);
}
