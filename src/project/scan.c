#include "project/scan.h"

#include "base/path.h"
#include "platform/fs.h"
#include "project/readers.h"
#include "project/walk.h"

#include <string.h>

/* Among the imports of one module, a required one comes first. */
static int compare_imports(const void *left, const void *right)
{
    const struct import *a = left;
    const struct import *b = right;
    int order = strcmp(a->module, b->module);
    if (order == 0)
        order = a->is_optional - b->is_optional;
    return order ? order : strcmp(a->place, b->place);
}

static bool has_module(struct pool *pool, const char *folder, const char *module)
{
    return fs_is_file(text_format(pool, "%s/%s.py", folder, module)) ||
           fs_is_file(text_format(pool, "%s/%s/__init__.py", folder, module));
}

/* Scripts add all sorts of folders to sys.path, so a name counts wherever it is. But a file such as
 * utils/yaml.py hides a known package only where Python looks by itself. */
static bool is_own_module(const struct project *project, struct strings modules,
                          const struct import *import)
{
    SCOPED_POOL(scratch);
    const char *module = import->module;
    const char *beside = path_parent(scratch, path_join(scratch, project->folder, import->place));
    if (!strings_contain_sorted(modules, module))
        return false;
    return !knowledge_providers(&project->knowledge, module).count ||
           has_module(scratch, project->folder, module) ||
           has_module(scratch, path_join(scratch, project->folder, "src"), module) ||
           (has_module(scratch, beside, module) && !has_module(scratch, beside, "__init__"));
}

/* Gives the project the imports that neither it nor Python provides: each once, sorted by name. */
static void select_third_party(struct project *project, const struct project_files *files,
                               import_list imports)
{
    struct strings standard = knowledge_list(&project->knowledge, "standard_library");
    struct strings of_python_2 = knowledge_list(&project->knowledge, "python_2_library");
    struct hazard *python_2 = &project->hazards[HAZARD_PYTHON_2];
    LIST_SORT(imports, compare_imports);
    EACH (import, imports) {
        if ((import > imports.items && text_equal(import[-1].module, import->module)) ||
            strings_contain_sorted(standard, import->module) ||
            is_own_module(project, files->modules, import))
            continue;
        if (!strings_contain_sorted(of_python_2, import->module))
            LIST_ADD(project->pool, &project->imports, *import);
        else if (!import->is_optional && !python_2->quote)
            *python_2 =
                (struct hazard){.quote = text_format(project->pool, "import %s", import->module),
                                .places = {.items = &import->place, .count = 1}};
    }
}

/* nvcc compiles source of any name, and that source may not be in the project. */
static void find_nvcc(struct project *project, const char *file)
{
    SCOPED_POOL(scratch);
    struct strings lines = text_all_lines(scratch, project_peek_text(scratch, project, file));
    for (size_t i = 0; i < lines.count; i++) {
        const char *command = text_slice(scratch, lines.items[i], strcspn(lines.items[i], "#"));
        if (walk_path_mentions(text_replace(scratch, command, "\t", " "),
                               "nvcc $(nvcc) ${nvcc} $nvcc") &&
            !TEXT_MATCHES_ANY(command, "*--version*", "* -V*", "*which nvcc*"))
            project_add_hazard(project, HAZARD_CUDA_CODE, file, i + 1, "nvcc");
    }
}

/* Prose in a subfolder is about that folder, so it counts only if most of the code is there. */
static bool speaks_for_project(const struct project_files *files, const char *note)
{
    SCOPED_POOL(scratch);
    const char *folder = text_slice(scratch, note, (size_t)(path_name(note) - note));
    if (!*folder ||
        TEXT_MATCHES_ANY(text_lower(scratch, folder), "doc/*", "docs/*", "docker/*", "install*"))
        return true;
    if (walk_path_mentions(path_name(note), "sh bat dockerfile") && !walk_is_for_other_use(folder))
        return true;
    size_t inside = 0;
    EACH (file, files->code)
        inside += text_after(*file, folder) != NULL;
    return inside * 2 > files->code.count;
}

struct project *project_read(struct pool *pool, const struct matrix *matrix, const char *folder,
                             struct error *err)
{
    if (!fs_is_folder(folder)) {
        error_set(err, ERROR_UNKNOWN_SPEC, "%s is not a folder", folder);
        error_hint(err, "Name a project's folder. For a requirements file, use -r.");
        return NULL;
    }
    struct project *project = POOL_NEW(pool, struct project);
    *project = (struct project){.pool = pool, .folder = fs_resolve(pool, folder)};
    if (!knowledge_load(pool, matrix, &project->knowledge, err))
        return NULL;

    struct project_files files = walk_project(pool, project->folder);
    struct code_facts facts = {0};
    project->code_files = files.code;
    declared_read(project, &files);
    EACH (file, files.notes)
        if (speaks_for_project(&files, *file))
            notes_read(project, *file);
    EACH (file, files.kernels) {
        project_add_hazard(project, HAZARD_CUSTOM_OPS, *file, 1, "CUDA source");
        project_add_hazard(project, HAZARD_CUDA_CODE, *file, 1, "CUDA source");
    }
    EACH (file, files.code)
        code_read(project, *file, &facts);
    commands_read(project, facts.commands, files.notes);
    EACH (file, files.notes)
        if (text_after(text_lower(pool, *file), "readme"))
            prose_lists_read(project, *file);
    if (facts.places_softly)
        project->hazards[HAZARD_NAMES_GPU] = (struct hazard){0};
    if (project->hazards[HAZARD_LOADS_OPS].places.count) {
        EACH (file, files.builds)
            find_nvcc(project, *file);
    }
    select_third_party(project, &files, facts.imports);
    return project;
}
