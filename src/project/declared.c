#include "base/path.h"
#include "project/needs.h"
#include "project/readers.h"

#include <string.h>

/* The most trusted first. Names are in lower case. */
static const struct kind {
    const char *pattern;
    void (*read)(struct project *project, const char *file);
    bool is_last_resort; /* its packages count only when no other file lists any */
    bool is_at_top_only;
} kinds[] = {
    {"*gpu*.txt", requirements_read},
    {"requirements.txt", requirements_read},
    {"*.txt", requirements_read},
    {"*.in", requirements_read, .is_last_resort = true},
    {"pyproject.toml", manifests_read_pyproject, .is_at_top_only = true},
    {"setup.cfg", setuptools_read_config, .is_at_top_only = true},
    {"setup.py", setuptools_read_script, .is_at_top_only = true},
    {"pipfile", manifests_read_pipfile, .is_last_resort = true},
    {"*.lock", locks_read_alone, .is_last_resort = true},
    {"cog.y*ml", environments_read_cog, .is_last_resort = true},
    {"*gpu*ml", environments_read_conda, .is_last_resort = true},
    {"*ml", environments_read_conda, .is_last_resort = true},
};

/* For a file that only its content marks as a list of packages. */
static const struct kind saved_list = {.read = requirements_read, .is_last_resort = true};

static const struct kind *kind_of(const char *file)
{
    SCOPED_POOL(scratch);
    const char *name = text_lower(scratch, path_name(file));
    const struct kind *kind = kinds;
    while (kind + 1 < kinds + COUNT_OF(kinds) && !text_matches(name, kind->pattern))
        kind++;
    return kind;
}

/* Most YAML files are settings for something else. */
static bool is_declaration(const struct project *project, const char *file)
{
    SCOPED_POOL(scratch);
    return kind_of(file)->read != environments_read_conda ||
           TEXT_MATCHES_ANY(file, "environment.yml", "environment.yaml") ||
           environments_is_conda(project_peek_text(scratch, project, file));
}

/* Whether the needs from index `first` on repeat the file that came first, through -r. */
static bool includes_winner(const struct project *project, size_t first, const struct need *winner)
{
    for (size_t i = first; i < project->needs.count; i++)
        if (!project->needs.items[i].is_constraint &&
            text_equal(project->needs.items[i].place, winner->place))
            return true;
    return false;
}

static void read_file(struct project *project, const struct kind *kind, const char *file)
{
    if (strings_contain(project->declarations, file))
        return;
    size_t first = project->needs.count;
    kind->read(project, file);
    const struct need *winner = needs_find(project, first, NULL);
    if (kind->is_last_resort && winner && !includes_winner(project, first, winner))
        needs_withdraw(project, first, file);
}

static void read_in_order(struct project *project, struct strings files)
{
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        EACH (file, files)
            if (kind_of(*file) == kind && !(kind->is_at_top_only && strchr(*file, '/')))
                read_file(project, kind, *file);
}

static bool has_declared(const struct project *project)
{
    EACH (claim, project->claims)
        if (!text_equal(claim->package, "python"))
            return true;
    return needs_find(project, project->needs.count, NULL);
}

/* A collection of projects has files for each, so only those of the nearest folder count. */
static void read_nearest_folder(struct project *project, struct strings nested)
{
    SCOPED_POOL(scratch);
    struct strings nearest = {0};
    EACH (file, nested)
        if (!kind_of(*file)->is_at_top_only &&
            (!nearest.count ||
             text_equal(path_parent(scratch, *file), path_parent(scratch, nearest.items[0]))))
            LIST_ADD(scratch, &nearest, *file);
    read_in_order(project, nearest);
}

static void name_unread(struct project *project, struct strings files, const char *reason)
{
    struct strings unread = {0};
    EACH (file, files)
        if (!strings_contain(project->declarations, *file))
            STRINGS_ADD(project->pool, &unread, *file);
    if (unread.count)
        project_skip(project, "%s %s left out: %s", project_name_some(project, unread),
                     unread.count > 1 ? "are" : "is", reason);
}

void declared_read(struct project *project, const struct project_files *files)
{
    SCOPED_POOL(scratch);
    struct strings top = {0};
    struct strings nested = {0};
    struct strings others = {0};
    EACH (file, files->declarations) {
        if (!is_declaration(project, *file))
            continue;
        if (walk_is_for_other_use(*file))
            STRINGS_ADD(scratch, &others, *file);
        else if (!strchr(*file, '/') || text_after(*file, "requirements/"))
            STRINGS_ADD(scratch, &top, *file);
        else
            STRINGS_ADD(scratch, &nested, *file);
    }
    read_in_order(project, top);
    EACH (file, files->top_texts) {
        const char *name = text_lower(scratch, *file);
        bool is_list = requirements_recognize(project, *file);
        if (is_list && walk_is_for_other_use(*file))
            STRINGS_ADD(scratch, &others, *file);
        else if (is_list)
            read_file(project, &saved_list, *file);
        else if (TEXT_MATCHES_ANY(name, "runtime.txt", ".python-version"))
            environments_read_python(project, *file);
        else if (TEXT_MATCHES_ANY(name, "apt.txt", "aptfile", "packages.txt"))
            environments_read_system(project, *file);
        else if (walk_path_mentions(name, "pip conda spec package packages freeze deps"))
            project_read_text(scratch, project, *file); /* which names it, if it is damaged */
    }
    if (!has_declared(project))
        read_nearest_folder(project, nested);
    name_unread(project, nested, "only the nearest folder's files count");
    name_unread(project, others, "such a name is for tests, docs, options or another platform");
}
