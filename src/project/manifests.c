#include "base/path.h"
#include "platform/fs.h"
#include "project/entries.h"
#include "project/needs.h"
#include "project/readers.h"

#include <string.h>

/* The node at a dotted path of keys. */
static struct toml_node find(struct toml_node node, const char *path)
{
    SCOPED_POOL(scratch);
    EACH (key, text_split(scratch, path, "."))
        node = toml_get(node, *key);
    return node;
}

static void add_python(struct project *project, const char *file, struct toml_node range)
{
    if (entries_expect_string(project, file, range))
        project_add_claim(project, project_parse_need(
                                       project, text_format(project->pool, "python %s", range.text),
                                       project_place(project, file, range.line)));
}

/* An array of lines for pip. uv's `sources` say where some of them come from. */
static need_list parse_lines(struct project *project, const char *file, struct toml_node lines,
                             struct toml_node sources)
{
    need_list needs = {0};
    EACH (line, lines) {
        if (!entries_expect_string(project, file, *line))
            continue;
        struct need need =
            project_parse_need(project, line->text, project_place(project, file, line->line));
        const char *name = text_slice(project->pool, line->text, strcspn(line->text, " [<>=!~;(@"));
        const char *source = entries_source(project->pool, toml_get(sources, name));
        if (!source || needs_locate(project, &need, file, source))
            LIST_ADD(project->pool, &needs, need);
    }
    return needs;
}

/* Poetry's and Pipfile's `name = "^1.2"`, a table with a version, or an array of such tables. */
static void add_entries(struct project *project, const char *file, struct toml_node table,
                        struct strings *unused)
{
    EACH (member, table) {
        struct toml_node one = {.items = member, .count = 1};
        struct toml_node entries = member->type == TOML_ARRAY ? *member : one;
        EACH (entry, entries) {
            struct need need;
            if (!member->key || !entries_parse(project, file, member->key, *entry, &need))
                continue;
            bool is_optional = text_equal(toml_get(*entry, "optional").text, "true");
            (is_optional ? project_add_claim : project_add_need)(project, need);
            if (is_optional)
                STRINGS_ADD(project->pool, unused, member->key);
        }
    }
}

static void add_keys(struct project *project, struct toml_node table, struct strings *names)
{
    EACH (member, table)
        if (!text_equal(member->key, "main"))
            STRINGS_ADD(project->pool, names, member->key);
}

static void read_lock_beside(struct project *project, const char *file, const char *name,
                             size_t first)
{
    const char *lock =
        text_format(project->pool, "%.*s%s", (int)(path_name(file) - file), file, name);
    if (fs_is_file(path_join(project->pool, project->folder, lock)))
        locks_read_for(project, lock, first);
}

static void read_standard_tables(struct project *project, const char *file, struct toml_node root,
                                 struct strings *unused)
{
    struct toml_node sources = find(root, "tool.uv.sources");
    add_python(project, file, find(root, "project.requires-python"));
    EACH (need, parse_lines(project, file, find(root, "project.dependencies"), sources))
        project_add_need(project, *need);
    EACH (need, parse_lines(project, file, find(root, "tool.flit.metadata.requires"), sources))
        project_add_need(project, *need);
    EACH (need,
          parse_lines(project, file, find(root, "tool.uv.constraint-dependencies"), sources)) {
        need->is_constraint = true;
        project_add_need(project, *need);
    }

    struct toml_node files = find(root, "tool.setuptools.dynamic.dependencies.file");
    if (files.text)
        requirements_include(project, file, files.line, files.text);
    EACH (each, files)
        if (entries_expect_string(project, file, *each))
            requirements_include(project, file, each->line, each->text);

    EACH (group, find(root, "project.optional-dependencies"))
        if (group->key)
            needs_add_extra(project, group->key, parse_lines(project, file, *group, sources),
                            unused);
    add_keys(project, find(root, "dependency-groups"), unused);
}

void manifests_read_pyproject(struct project *project, const char *file)
{
    struct toml_node root = entries_read_file(project, file);
    struct toml_node poetry = find(root, "tool.poetry");
    project->is_package |= find(root, "project.name").text || find(poetry, "name").text;
    if (text_equal(find(poetry, "package-mode").text, "false") ||
        text_equal(find(root, "tool.uv.package").text, "false"))
        project->is_package = false;

    size_t first = project->needs.count;
    struct strings unused = {0};
    read_standard_tables(project, file, root, &unused);
    add_entries(project, file, find(poetry, "dependencies"), &unused);
    add_entries(project, file, find(poetry, "group.main.dependencies"), &unused);
    add_keys(project, find(poetry, "group"), &unused);
    add_keys(project, find(poetry, "dev-dependencies"), &unused);
    project_skip_optional(project, file, unused);

    static const char *const locks[] = {"uv.lock", "poetry.lock", "pdm.lock"};
    for (size_t i = 0; root.count && i < COUNT_OF(locks); i++)
        read_lock_beside(project, file, locks[i], first);
}

void manifests_read_pipfile(struct project *project, const char *file)
{
    struct toml_node root = entries_read_file(project, file);
    size_t first = project->needs.count;
    struct strings unused = {0};
    add_python(project, file, find(root, "requires.python_version"));
    add_python(project, file, find(root, "requires.python_full_version"));
    add_entries(project, file, find(root, "packages"), &unused);
    add_keys(project, find(root, "dev-packages"), &unused);
    project_skip_optional(project, file, unused);
    if (root.count)
        read_lock_beside(project, file, "Pipfile.lock", first);
}
