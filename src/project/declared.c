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

/* conda's "=1.16.4=py36_0" and " 1.16" mean every version that starts so. */
static const char *specifiers_for_pip(struct pool *pool, const char *written)
{
    bool is_exact = text_after(written, "==");
    const char *version = written + strspn(written, "=");
    int length = (int)strspn(version, TEXT_DIGITS ".");
    if (!length || (is_exact && !strpbrk(version, "=*")) || strchr(version, ','))
        return written;
    return text_format(pool, "==%.*s.*", length - (version[length - 1] == '.'), version);
}

struct need declared_parse(struct project *project, const char *line, const char *place)
{
    struct pool *pool = project->pool;
    const char *options = strstr(line, " --"); /* hashes would have to cover every package */
    line = options ? text_slice(pool, line, (size_t)(options - line)) : line;
    struct dependency parsed = requirement_parse(pool, line);
    const char *extras = line + strcspn(line, "[;");
    const char *name = knowledge_real_name(&project->knowledge, parsed.project);
    return (struct need){
        .package = name,
        .extras = *extras == '[' && strchr(extras, ']')
                      ? text_slice(pool, extras, strcspn(extras, "]") + 1)
                      : "",
        /* The version of a name such as sklearn is not that of the package behind it. */
        .specifiers = !text_equal(name, parsed.project) && text_after(parsed.specifiers, "==0.0")
                          ? ""
                          : specifiers_for_pip(pool, parsed.specifiers),
        .marker = parsed.marker,
        .location = memchr(line, '@', strcspn(line, ";")) ? text_copy(pool, line) : NULL,
        .place = place,
    };
}

void declared_claim(struct project *project, struct need need)
{
    const char *package = tensorflow_is_project(need.package) ? "tensorflow" : need.package;
    bool is_elsewhere = !strstr(need.marker, "python") && !requirement_applies(need.marker, "3");
    if (is_elsewhere || !(text_equal(package, "tensorflow") || text_equal(package, "keras") ||
                          text_equal(package, "python")))
        return;
    /* No project ever ran on the stub, so a bot must have written that pin. */
    bool is_stub = text_equal(need.package, "tensorflow-gpu") &&
                   !requirement_overlap(need.specifiers, "<2.12");
    LIST_ADD(project->pool, &project->claims,
             {is_stub ? CLAIM_HINT : CLAIM_PIN, package, need.specifiers,
              text_format(project->pool, "%s%s", need.package, need.specifiers), need.place,
              is_stub});
}

void declared_add(struct project *project, struct need need)
{
    declared_claim(project, need);
    if (!tensorflow_is_project(need.package) && !text_equal(need.package, "python"))
        LIST_ADD(project->pool, &project->needs, need);
}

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
            struct need need = declared_parse(project, line->text, place);
            need.is_local = line->is_local;
            declared_add(project, need);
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
