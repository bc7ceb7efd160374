#include "project/project.h"

#include "base/path.h"
#include "format/package_list.h"
#include "format/requirements_file.h"
#include "format/url.h"
#include "util/file.h"

#include <string.h>

enum {
    MAX_NOTEBOOK_MIB = 256,
    MAX_SCRIPT_MIB = 64,
    MAX_TEXT_MIB = 16,
    MAX_PEEK_MIB = 1,
    MAX_DECLARATION_LINES = 100000,
    MAX_NEEDS = 5000,
    MAX_SPECIFIERS_BYTES = 500,
    MAX_MESSAGES = 100,
    MAX_NAMES_SHOWN = 6,
};

const char *project_place(struct project *project, const char *file, size_t line)
{
    return text_format(project->pool, "%s:%zu", file, line);
}

const char *project_file_of(struct project *project, const char *place)
{
    return text_slice(project->pool, place, (size_t)(strrchr(place, ':') - place));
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

void project_skip(struct project *project, const char *format, ...)
{
    SCOPED_POOL(scratch);
    const char *message = project->skipped.count < MAX_MESSAGES
                              ? FORMAT_ARGUMENTS(text_vformat, scratch, format)
                              : "More is left out than this list can show";
    message = url_redact(scratch, message);
    if (!strings_contain(project->skipped, message))
        STRINGS_ADD(project->pool, &project->skipped, text_copy(project->pool, message));
}

void project_skip_file(struct project *project, const char *file, const struct error *why)
{
    SCOPED_POOL(scratch);
    const char *path = path_join(scratch, project->folder, file);
    project_skip(project, "%s is left out: %s", file,
                 text_replace(scratch, why->message, path, "it"));
}

void project_skip_optional(struct project *project, const char *file, struct strings names)
{
    if (names.count)
        project_skip(project, "%s: what is optional or for development is left out: %s", file,
                     project_name_some(project, names));
}

const char *project_name_some(struct project *project, struct strings names)
{
    if (names.count <= MAX_NAMES_SHOWN)
        return text_join(project->pool, names, ", ");
    struct strings shown = {.items = names.items, .count = MAX_NAMES_SHOWN};
    return text_format(project->pool, "%s and %zu more", text_join(project->pool, shown, ", "),
                       names.count - shown.count);
}

/* Text from a web page brings no-break spaces. */
static char *with_plain_spaces(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        *to++ = *from;
        if (from[0] == '\xC2' && from[1] == '\xA0') {
            to[-1] = ' ';
            from++;
        }
    }
    *to = '\0';
    return text;
}

const char *project_read_text(struct pool *pool, struct project *project, const char *file)
{
    unsigned max_mib = text_ends_with(file, ".py") ? MAX_SCRIPT_MIB : MAX_TEXT_MIB;
    if (text_ends_with(file, ".ipynb"))
        max_mib = MAX_NOTEBOOK_MIB;
    struct error why;
    char *text = file_read_text_up_to(pool, path_join(pool, project->folder, file), max_mib, &why);
    if (!text)
        project_skip_file(project, file, &why);
    return text ? with_plain_spaces(text) : NULL;
}

const char *project_read_declaration(struct project *project, const char *file)
{
    strings_add_once(project->pool, &project->declarations, file);
    const char *text = project_read_text(project->pool, project, file);
    if (!text || text_line_number(text, strchr(text, '\0')) <= MAX_DECLARATION_LINES)
        return text;
    project_skip(project, "%s is left out: it has more than %d lines", file, MAX_DECLARATION_LINES);
    return NULL;
}

const char *project_peek_text(struct pool *pool, const struct project *project, const char *file)
{
    const char *path = path_join(pool, project->folder, file);
    char *text =
        fs_is_file(path) ? file_read_text_up_to(pool, path, MAX_PEEK_MIB, IGNORED_ERROR) : NULL;
    return text ? with_plain_spaces(text) : "";
}

/* People write conda's "numpy=1.16" and "numpy 1.16" for pip too. */
static const char *specifiers_for_pip(struct pool *pool, const char *written)
{
    const char *version = written + strspn(written, "=");
    if (!strspn(version, TEXT_DIGITS) || strchr(version, ',') ||
        (text_after(written, "==") && !strpbrk(version, "=*")))
        return written;
    return package_list_parse_conda(pool, text_format(pool, "any=%s", version)).specifiers;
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

static bool has_room(struct project *project, const struct need *need)
{
    if (strlen(need->specifiers) > MAX_SPECIFIERS_BYTES) {
        project_skip(project, "%s is left out: its range of versions has over %d characters",
                     need->place, MAX_SPECIFIERS_BYTES);
        return false;
    }
    if (project->needs.count < MAX_NEEDS && project->claims.count < MAX_NEEDS)
        return true;
    project_skip(project, "%s is left out in part: a project may have %d requirements",
                 project_file_of(project, need->place), MAX_NEEDS);
    return false;
}

void project_add_claim(struct project *project, struct need need)
{
    struct pool *pool = project->pool;
    const char *package = matrix_is_tensorflow(need.package) ? "tensorflow" : need.package;
    if (!TEXT_MATCHES_ANY(package, "tensorflow", "keras", "python") || !has_room(project, &need))
        return;
    const char *version = need.location ? requirements_wheel_version(pool, need.location) : NULL;
    const char *specifiers = version ? text_format(pool, "==%s", version) : need.specifiers;
    /* No project ever ran on the stub, so a bot must have written that pin. */
    bool is_stub =
        text_equal(need.package, "tensorflow-gpu") && !requirement_overlap(specifiers, "<2.12");
    LIST_ADD(pool, &project->claims,
             {.rank = is_stub ? CLAIM_HINT : CLAIM_PIN,
              .package = package,
              .specifiers = specifiers,
              .quote = text_format(pool, "%s%s", need.package, specifiers),
              .place = need.place,
              .is_stub = is_stub,
              .marker = need.marker});
}

void project_add_need(struct project *project, struct need need)
{
    if (!need.is_system)
        project_add_claim(project, need);
    if (!matrix_is_tensorflow(need.package) && !text_equal(need.package, "python") &&
        !text_equal(need.location, project->folder) && has_room(project, &need))
        LIST_ADD(project->pool, &project->needs, need);
}
