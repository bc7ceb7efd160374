#include "project/notes.h"

#include "project/walk.h"

#include <string.h>

enum { MAX_LINE_BYTES = 4000 };

/* These move past what they recognise in lower-case text. */
static bool take_any(const char **at, const char *const *words)
{
    for (; *words; words++) {
        const char *rest = text_after(*at, *words);
        if (rest) {
            *at = rest;
            return true;
        }
    }
    return false;
}

#define TAKE(at, ...) take_any(at, (const char *[]){__VA_ARGS__, NULL})

/* What stands between a name and its version: "[TensorFlow](address) version: 1.12". */
static void take_filler(const char **at)
{
    for (bool has_moved = true; has_moved;) {
        if (TAKE(at, "]("))
            *at += strcspn(*at, ")");
        has_moved = TAKE(at, " ", "\t", "-", "_", ":", "\uff1a", "*", "`", "|", "(", ")", "]", "\"",
                         "'", "[and-cuda", "gpu", "cpu", "version", "\u7248\u672c", "v", "r");
    }
}

/* "1.12", "1.12.0" or "2"; NULL for another number. */
static const char *take_version(struct pool *pool, const char **at)
{
    size_t length = strspn(*at, TEXT_DIGITS ".");
    length -= length && (*at)[length - 1] == '.';
    const char *version = text_slice(pool, *at, length);
    if (!length || *version > '3' || (length > 1 && version[1] != '.'))
        return NULL;
    *at += length;
    TAKE(at, ".x", ".*");
    return version;
}

static const char *take_specifiers(struct pool *pool, const char **at)
{
    take_filler(at);
    bool is_floor = TAKE(at, ">=", ">", "\u2265", "&gt;=");
    const char *ceiling = TAKE(at, "<=", "\u2264") ? "<=" : TAKE(at, "<") ? "<" : NULL;
    TAKE(at, "==", "~=", "=");
    take_filler(at);
    const char *version = take_version(pool, at);
    if (!version)
        return NULL;
    if (ceiling)
        return text_format(pool, "%s%s", ceiling, version);
    if (TAKE(at, "+", " or later", " or above", " or higher", " or newer", " or greater",
             " and above", " and later", " and up", "\u4ee5\u4e0a", "\u53ca\u4ee5\u4e0a"))
        is_floor = true;

    const char *rest = *at;
    bool is_below = TAKE(&rest, ",<", ", <") && !TAKE(&rest, "=");
    bool is_range =
        rest != *at || TAKE(&rest, " - ", "-", " ~ ", "~", " to ", " or ", " and ", "/");
    const char *last = is_range ? take_version(pool, &rest) : NULL;
    if (last) {
        *at = rest;
        return text_format(pool, ">=%s,<%s%s", version, last, is_below ? "" : ".99");
    }
    return text_format(pool, is_floor ? ">=%s" : "==%s.*", version);
}

/* As in "TensorFlow 2.x is not supported." */
static bool is_denied(const char *line, const char *start, const char *end)
{
    static const char *const denials[] = {"not ", "n't ", "unsupported", "incompatible",
                                          "\u4e0d\u652f\u6301"};
    while (start > line && !(strchr(".,;!?(", start[-1]) && *start == ' '))
        start--;
    while (*end && !(strchr(".,;!?", *end) && end[1] == ' ') && *end != '(')
        end++;
    for (size_t i = 0; i < COUNT_OF(denials); i++)
        if (text_find(start, (size_t)(end - start), denials[i]))
            return true;
    return false;
}

void notes_read_line(struct project *project, const char *file, size_t number, const char *line)
{
    SCOPED_POOL(scratch);
    struct pool *pool = project->pool;
    const char *lower = text_lower(scratch, line);
    for (const char *start = lower; *start && start - lower < MAX_LINE_BYTES; start++) {
        const char *end = start;
        if ((*start != 't' && *start != 'k') ||
            (start > lower && strchr(TEXT_LETTERS TEXT_DIGITS, start[-1])) ||
            !TAKE(&end, "tensorflow", "tf", "keras"))
            continue;
        const char *specifiers = take_specifiers(scratch, &end);
        if (!specifiers || is_denied(lower, start, end))
            continue;
        LIST_ADD(pool, &project->claims,
                 {CLAIM_NOTE, *start == 'k' ? "keras" : "tensorflow", text_copy(pool, specifiers),
                  text_slice(pool, line + (start - lower), (size_t)(end - start)),
                  project_place(project, file, number)});
    }
}

void notes_read_command(struct project *project, const char *file, size_t number, const char *line)
{
    SCOPED_POOL(scratch);
    static const char variable[] = "CUDA_VISIBLE_DEVICES=";
    const char *setting = line[strspn(line, " \t")] == '#' ? NULL : strstr(line, variable);
    if (setting) {
        const char *quote = text_slice(scratch, setting, strcspn(setting, " \t;"));
        if (!strpbrk(quote, "$%"))
            project_add_hazard(project, HAZARD_VISIBLE_DEVICES, file, number, quote);
    }
    notes_read_line(project, file, number, line);
}

void notes_read(struct project *project, const char *file)
{
    SCOPED_POOL(scratch);
    const char *text = project_read_text(scratch, project, file);
    bool is_script = walk_path_mentions(file, "sh bat dockerfile");
    for (size_t number = 1; text && *text; number++) {
        size_t length = strcspn(text, "\n");
        (is_script ? notes_read_command : notes_read_line)(project, file, number,
                                                           text_slice(scratch, text, length));
        text += length + (text[length] == '\n');
    }
}
