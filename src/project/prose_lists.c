/* A README's list of requirements, which has a name on each line and may go on with a version. */
#include "format/simple_index.h"
#include "project/readers.h"

#include <string.h>

enum { MAX_LINE_BYTES = 200, MAX_LIST_LINES = 100, MIN_KNOWN = 2 };

/* As in "* [numpy](address) 1.16" or "tqdm   4.19.5". NULL for a line with other words. */
static const char *name_on_line(struct pool *pool, const char *line)
{
    line += strspn(line, " \t*+-|[`." TEXT_DIGITS);
    size_t length = strspn(line, TEXT_LETTERS TEXT_DIGITS "_-");
    const char *rest = line + length + strspn(line + length, TEXT_SPACE "*`:|(=<>~");
    bool is_bare = !*rest || *rest == ']' || strspn(rest + (*rest == 'v'), TEXT_DIGITS);
    return length && is_bare ? simple_index_project(pool, text_slice(pool, line, length)) : NULL;
}

/* Only the packages that envfix knows show that the lines are a list of packages. */
static void add_list(struct project *project, const char *file, struct strings names, size_t first)
{
    size_t known = 0;
    EACH (name, names)
        known += knowledge_has_package(&project->knowledge, *name) || matrix_is_tensorflow(*name);
    if (known < MIN_KNOWN || names.count > MAX_LIST_LINES)
        return;
    for (size_t i = 0; i < names.count; i++)
        LIST_ADD(
            project->pool, &project->mentioned,
            project_parse_need(project, names.items[i], project_place(project, file, first + i)));
}

void prose_lists_read(struct project *project, const char *file)
{
    SCOPED_POOL(scratch);
    struct strings lines = text_all_lines(scratch, project_peek_text(scratch, project, file));
    struct strings names = {0};
    for (size_t i = 0; i <= lines.count; i++) {
        bool is_short = i < lines.count && strlen(lines.items[i]) <= MAX_LINE_BYTES;
        const char *name = is_short ? name_on_line(scratch, lines.items[i]) : NULL;
        STRINGS_ADD(scratch, &names, name);
        if (name)
            continue;
        add_list(project, file, names, i + 1 - names.count);
        names.count = 0;
    }
}
