#include "project/declared.h"

#include "base/path.h"
#include "env/tensorflow.h"
#include "format/requirements_file.h"
#include "format/simple_index.h"
#include "project/manifests.h"
#include "project/notes.h"
#include "project/setup_py.h"
#include "project/walk.h"

#include <stdlib.h>
#include <string.h>

/* An address or a path. pip would take a path from wherever it is started. */
static void add_location(struct project *project, const struct requirement *line, const char *place)
{
    struct pool *pool = project->pool;
    const char *target = line->text;
    if (*target == '-')
        target += strcspn(target, " =") + strspn(target + strcspn(target, " ="), " =");
    const char *name = strstr(target, "#egg=")          ? strstr(target, "#egg=") + strlen("#egg=")
                       : text_ends_with(target, ".whl") ? path_name(target)
                                                        : NULL;
    struct need need = {.extras = "", .specifiers = "", .marker = "", .place = place};
    if (name)
        need.package = simple_index_project(
            pool, text_slice(pool, name, strcspn(name, name[-1] == '=' ? "&[ " : "-")));
    need.is_local = line->is_local;
    need.location = target;
    if (line->is_local && !path_is_absolute(target) && !text_after(target, "file:"))
        need.location = path_normalize(
            pool, path_join(pool, project->folder, text_slice(pool, target, strcspn(target, "["))));
    if (tensorflow_is_project(need.package))
        notes_read_line(project, text_slice(pool, place, (size_t)(strrchr(place, ':') - place)),
                        strtoul(strrchr(place, ':') + 1, NULL, 10), path_name(target));
    else if (!text_equal(need.location, project->folder))
        LIST_ADD(pool, &project->needs, need);
}

static void read_requirements(struct project *project, const char *file)
{
    struct pool *pool = project->pool;
    requirement_list lines = {0};
    struct strings faults = {0};
    requirements_file_salvage(pool, path_join(pool, project->folder, file), &lines, &faults);
    EACH (line, lines) {
        const char *inside = path_below(line->place, project->folder);
        const char *place = inside ? inside : line->place;
        if (line->is_option) {
            STRINGS_ADD(pool, &faults,
                        text_format(pool, "%s: pip keeps your settings in place of %.*s", place,
                                    (int)strcspn(line->text, " ="), line->text));
        } else if (line->project) {
            struct need need = project_parse_need(project, line->text, place);
            need.is_local = line->is_local;
            project_add_need(project, need);
        } else {
            add_location(project, line, place);
        }
    }
    const char *folder = text_format(pool, "%s/", project->folder);
    EACH (fault, faults)
        STRINGS_ADD(pool, &project->complaints, text_replace(pool, *fault, folder, ""));
    /* Some are prose, with lines such as "TensorFlow 1.12". */
    if (faults.count)
        notes_read(project, file);
}

typedef void reader(struct project *project, const char *file);

/* The most trusted first. Names are in lower case. */
static const struct {
    const char *pattern;
    reader *read;
    bool is_last_resort; /* its packages count only when no other file lists any */
    bool is_at_top_only;
} kinds[] = {
    {"*gpu*.txt", read_requirements},
    {"requirements.txt", read_requirements},
    {"*.txt", read_requirements},
    {"*.in", read_requirements, .is_last_resort = true},
    {"pyproject.toml", manifests_read_toml, .is_at_top_only = true},
    {"setup.cfg", manifests_read_setup_cfg, .is_at_top_only = true},
    {"setup.py", setup_py_read, .is_at_top_only = true},
    {"pipfile", manifests_read_toml, .is_last_resort = true},
    {"*gpu*ml", manifests_read_conda, .is_last_resort = true},
    {"*ml", manifests_read_conda, .is_last_resort = true},
};

static size_t kind_of(struct pool *pool, const char *file)
{
    size_t kind = 0;
    const char *name = text_lower(pool, path_name(file));
    while (kind < COUNT_OF(kinds) && !text_matches(name, kinds[kind].pattern))
        kind++;
    return kind;
}

static void read_in_order(struct project *project, struct strings files)
{
    SCOPED_POOL(scratch);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        EACH (file, files) {
            if (kind_of(scratch, *file) != kind ||
                (kinds[kind].is_at_top_only && strchr(*file, '/')))
                continue;
            size_t before = project->needs.count;
            kinds[kind].read(project, *file);
            if (before && kinds[kind].is_last_resort)
                project->needs.count = before;
        }
    }
}

void declared_read(struct project *project, struct strings files)
{
    SCOPED_POOL(scratch);
    static const char side_lines[] =
        "doc docs readthedocs rtd sphinx dev develop development test tests testing lint ci "
        "optional extra extras tpu mac macos osx rocm jetson torch pytorch recipe meta old legacy "
        "deprecated archive third vendor";
    struct strings top = {0};
    struct strings nested = {0};
    EACH (file, files) {
        bool is_top = !strchr(*file, '/') || text_after(*file, "requirements/");
        if (!walk_path_mentions(*file, side_lines))
            LIST_ADD(scratch, is_top ? &top : &nested, *file);
    }
    read_in_order(project, top);
    if (project->needs.count || project->claims.count || !nested.count)
        return;
    /* A collection of projects has a file for each. Only the nearest folder's count. */
    struct strings nearest = {0};
    EACH (file, nested)
        if (text_equal(path_parent(scratch, *file), path_parent(scratch, nested.items[0])))
            LIST_ADD(scratch, &nearest, *file);
    read_in_order(project, nearest);
}
