#include "base/path.h"
#include "format/requirements_file.h"
#include "project/needs.h"
#include "project/readers.h"

#include <string.h>

static const char *from_project(const struct project *project, const char *path)
{
    const char *inside = path_below(path, project->folder);
    return inside ? inside : path;
}

static void add_line(struct project *project, const struct requirement *line)
{
    const char *place = from_project(project, line->place);
    if (line->is_option) {
        project_skip(project, "%s: pip keeps your settings in place of %.*s", place,
                     (int)strcspn(line->text, " ="), line->text);
        return;
    }
    struct need need = {
        .package = line->project, .extras = "", .specifiers = "", .marker = "", .place = place};
    if (!line->target) {
        need = project_parse_need(project, line->text, place);
        need.is_local = line->is_local;
    } else if (!needs_locate(project, &need, project_file_of(project, place), line->target)) {
        return;
    }
    need.is_constraint = line->is_constraint;
    need.is_from_freeze = line->built_from != NULL;
    if (line->built_from && matrix_is_tensorflow(need.package))
        need.location = line->built_from; /* its name may give the version */
    project_add_need(project, need);
}

static void add_found(struct project *project, const struct requirements_found *found)
{
    EACH (path, found->files)
        strings_add_once(project->pool, &project->declarations, from_project(project, *path));
    EACH (line, found->lines)
        add_line(project, line);
    const char *folder = text_format(project->pool, "%s/", project->folder);
    EACH (message, found->errors)
        project_skip(project, "%s", text_replace(project->pool, *message, folder, ""));
}

void requirements_read(struct project *project, const char *file)
{
    const char *text = project_read_declaration(project, file);
    if (!text)
        return;
    if (environments_is_conda(text)) {
        environments_read_conda(project, file);
        return;
    }
    package_listing listed = package_list_parse(project->pool, text);
    EACH (row, listed) {
        struct need need = needs_from_list(project, *row, file);
        need.is_from_freeze = true;
        project_add_need(project, need);
    }
    if (listed.count)
        return;

    struct requirements_found found = {.pool = project->pool};
    size_t first = project->needs.count;
    requirements_file_gather(&found, path_join(project->pool, project->folder, file));
    add_found(project, &found);
    needs_detect_freeze(project, first);
    /* Some of these files are prose, with lines such as "TensorFlow 1.12". */
    if (found.errors.count)
        notes_read(project, file);
}

void requirements_read_line(struct project *project, const char *file, size_t number,
                            const char *line)
{
    struct requirements_found found = {.pool = project->pool};
    requirements_file_gather_line(&found, line, path_join(project->pool, project->folder, file),
                                  number);
    add_found(project, &found);
}

void requirements_include(struct project *project, const char *file, size_t number,
                          const char *name)
{
    requirements_read_line(project, file, number, text_format(project->pool, "-r %s", name));
}

/* A list of words may be a data set's labels, so it must name TensorFlow or pin every package. */
bool requirements_recognize(const struct project *project, const char *file)
{
    enum { MAX_LINES = 5000 };
    SCOPED_POOL(scratch);
    const char *text = project_peek_text(scratch, project, file);
    if (text_line_number(text, strchr(text, '\0')) > MAX_LINES)
        return false;
    if (environments_is_conda(text) || package_list_parse(scratch, text).count)
        return true;
    struct requirements_found found = {.pool = scratch};
    if (*text)
        requirements_file_gather(&found, path_join(scratch, project->folder, file));
    bool is_pinned = found.lines.count > 0;
    bool has_tensorflow = false;
    EACH (line, found.lines) {
        is_pinned &= strstr(line->text, "==") != NULL;
        has_tensorflow |= TEXT_MATCHES_ANY(line->project, "tensorflow*", "keras");
    }
    return (has_tensorflow || is_pinned) && found.errors.count <= found.lines.count / 10;
}
