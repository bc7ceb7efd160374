#include "project/project.h"

#include "base/path.h"
#include "util/file.h"

#include <string.h>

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

void project_skip_file(struct project *project, const char *file, const struct error *why)
{
    STRINGS_ADD(project->pool, &project->skipped,
                text_format(project->pool, "%s is left out: %s", file, why->message));
}

const char *project_read_text(struct pool *pool, struct project *project, const char *file)
{
    struct error why;
    const char *text = file_read_text(pool, path_join(pool, project->folder, file), &why);
    if (!text)
        project_skip_file(project, file, &why);
    /* Text from a web page brings no-break spaces. */
    return text ? text_replace(pool, text, "\u00a0", " ") : NULL;
}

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

struct need project_parse_need(struct project *project, const char *line, const char *place)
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

void project_add_claim(struct project *project, struct need need)
{
    const char *package = matrix_is_tensorflow(need.package) ? "tensorflow" : need.package;
    if (!text_equal(package, "tensorflow") && !text_equal(package, "keras") &&
        !text_equal(package, "python"))
        return;
    /* No project ever ran on the stub, so a bot must have written that pin. */
    bool is_stub = text_equal(need.package, "tensorflow-gpu") &&
                   !requirement_overlap(need.specifiers, "<2.12");
    LIST_ADD(project->pool, &project->claims,
             {.rank = is_stub ? CLAIM_HINT : CLAIM_PIN,
              .package = package,
              .specifiers = need.specifiers,
              .quote = text_format(project->pool, "%s%s", need.package, need.specifiers),
              .place = need.place,
              .is_stub = is_stub,
              .marker = need.marker});
}

void project_add_need(struct project *project, struct need need)
{
    project_add_claim(project, need);
    if (!matrix_is_tensorflow(need.package) && !text_equal(need.package, "python"))
        LIST_ADD(project->pool, &project->needs, need);
}
