#include "project/project.h"

#include "base/path.h"
#include "project/code.h"
#include "project/declared.h"
#include "project/notes.h"
#include "project/third_party.h"
#include "project/walk.h"
#include "util/file.h"

#include <string.h>

const char *project_name(const struct project *project)
{
    const char *name = path_name(project->folder);
    return name + strspn(name, ".-");
}

const char *project_place(struct project *project, const char *file, size_t line)
{
    return text_format(project->pool, "%s:%zu", file, line);
}

void project_add_hazard(struct project *project, enum hazard_kind kind, const char *file,
                        size_t line, const char *quote)
{
    struct hazard *hazard = &project->hazards[kind];
    size_t count = hazard->places.count;
    const char *rest = count ? text_after(hazard->places.items[count - 1], file) : NULL;
    if (rest && *rest == ':')
        return;
    hazard->quote = count ? hazard->quote : text_copy(project->pool, quote);
    STRINGS_ADD(project->pool, &hazard->places, project_place(project, file, line));
}

void project_complain(struct project *project, const char *file, const struct error *why)
{
    STRINGS_ADD(project->pool, &project->complaints,
                text_format(project->pool, "%s is left out: %s", file, why->message));
}

const char *project_read_text(struct pool *pool, struct project *project, const char *file)
{
    struct error why;
    const char *text = file_read_text(pool, path_join(pool, project->folder, file), &why);
    if (!text)
        project_complain(project, file, &why);
    /* Text from a web page brings no-break spaces. */
    return text ? text_replace(pool, text, "\u00a0", " ") : NULL;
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
    *project = (struct project){pool, .folder = fs_resolve(pool, folder)};
    if (!knowledge_load(pool, matrix, &project->knowledge, err))
        return NULL;

    struct project_files files = walk_project(pool, project->folder);
    import_list imports = {0};
    declared_read(project, files.declarations);
    EACH (file, files.notes)
        notes_read(project, *file);
    EACH (file, files.kernels)
        project_add_hazard(project, HAZARD_CUSTOM_OPS, *file, 1, "CUDA source");
    EACH (file, files.code)
        code_read(project, *file, &imports);
    third_party_select(project, &files, imports);
    return project;
}
