#include "format/version.h"
#include "project/readers.h"
#include "project/walk.h"

#include <string.h>

enum { MAX_LINE_BYTES = 4000, MAX_NOTES_PER_FILE = 100, MAX_MINORS_APART = 30 };

/* Moves `*at` past the first of `words` that the text starts with, and says whether one matched. */
static bool accept_any(const char **at, struct strings words)
{
    EACH (word, words) {
        const char *rest = text_after(*at, *word);
        if (rest) {
            *at = rest;
            return true;
        }
    }
    return false;
}

#define ACCEPT(at, ...) accept_any(at, STRINGS(__VA_ARGS__))

/* Skips what stands between a name and its version: "[TensorFlow](address) version: 1.12". */
static void skip_filler(const char **at)
{
    for (bool has_moved = true; has_moved;) {
        if (ACCEPT(at, "]("))
            *at += strcspn(*at, ")");
        has_moved =
            ACCEPT(at, " ", "\t", "-", "_", ":", "\uff1a", "*", "`", "|", "(", ")", "]", "\"", "'",
                   "[and-cuda", "gpu", "cpu", "version", "\u7248\u672c", "v", "r");
    }
}

/* "1.12", "1.12.0" or "2"; NULL for another number. */
static const char *parse_version(struct pool *pool, const char **at)
{
    size_t length = strspn(*at, TEXT_DIGITS ".");
    length -= length && (*at)[length - 1] == '.';
    const char *version = text_slice(pool, *at, length);
    if (!length || *version > '3' || (length > 1 && version[1] != '.'))
        return NULL;
    *at += length;
    ACCEPT(at, ".x", ".*");
    return version;
}

static int compare_versions(const void *left, const void *right)
{
    return version_compare(*(const char *const *)left, *(const char *const *)right);
}

/* Reads the rest of "2.7, 2.10 and 2.13", which means any of them. NULL if `first` stands alone. */
static const char *parse_list(struct pool *pool, const char **at, const char *first)
{
    struct strings versions = {0};
    STRINGS_ADD(pool, &versions, first);
    for (const char *rest = *at;
         ACCEPT(&rest, ", and ", ", or ", ", ", ",", " or ", " and ", " & ", " / ", "/", "\u3001");
         *at = rest) {
        bool is_series = !strchr(first, '.') || text_after(rest, "2.x") || text_after(rest, "1.x");
        const char *next = parse_version(pool, &rest);
        /* In "TensorFlow 1.15, 2 GPUs and 3.6 GB", those numbers are something else. */
        if (!next || (!is_series && !strchr(next, '.')) || (*next != *first && *next > '2'))
            break;
        STRINGS_ADD(pool, &versions, next);
    }
    if (versions.count == 1)
        return NULL;
    LIST_SORT(versions, compare_versions);
    const char *oldest = versions.items[0];
    const char *newest = versions.items[versions.count - 1];
    struct text specifiers = {.pool = pool};
    text_addf(&specifiers, ">=%s,<%s.99", oldest, newest);
    for (size_t i = 1; i < versions.count; i++) {
        const char *before = versions.items[i - 1];
        unsigned from = version_field(before, 1);
        unsigned to = *before == *versions.items[i] ? version_field(versions.items[i], 1) : 0;
        for (unsigned minor = from + 1; minor < to && to - from < MAX_MINORS_APART; minor++)
            text_addf(&specifiers, ",!=%c.%u.*", *before, minor);
    }
    return text_string(&specifiers);
}

static const char *parse_specifiers(struct pool *pool, const char **at)
{
    skip_filler(at);
    bool is_floor = ACCEPT(at, ">=", ">", "\u2265", "&gt;=");
    const char *ceiling = NULL;
    if (ACCEPT(at, "<=", "\u2264"))
        ceiling = "<=";
    else if (ACCEPT(at, "<"))
        ceiling = "<";
    ACCEPT(at, "==", "~=", "=");
    skip_filler(at);
    const char *version = parse_version(pool, at);
    if (!version)
        return NULL;
    if (ceiling)
        return text_format(pool, "%s%s", ceiling, version);
    if (ACCEPT(at, "+", " or later", " or above", " or higher", " or newer", " or greater",
               " and above", " and later", " and up", "\u4ee5\u4e0a", "\u53ca\u4ee5\u4e0a"))
        is_floor = true;

    const char *rest = *at;
    bool is_below = ACCEPT(&rest, ",<", ", <") && !ACCEPT(&rest, "=");
    bool is_range = rest != *at || ACCEPT(&rest, " - ", "-", " ~ ", "~", " to ");
    const char *last = is_range ? parse_version(pool, &rest) : NULL;
    if (last) {
        *at = rest;
        return text_format(pool, ">=%s,<%s%s", version, last, is_below ? "" : ".99");
    }
    const char *list = is_floor ? NULL : parse_list(pool, at, version);
    return list ? list : text_format(pool, is_floor ? ">=%s" : "==%s.*", version);
}

/* Whether the clause around the words is negative, as in "TensorFlow 2.x is not supported." */
static bool is_negated(const char *line, const char *start, const char *end)
{
    static const char *const negations[] = {"not ", "n't ", "unsupported", "incompatible",
                                            "\u4e0d\u652f\u6301"};
    while (start > line && !(strchr(".,;!?(", start[-1]) && *start == ' '))
        start--;
    while (*end && !(strchr(".,;!?", *end) && end[1] == ' ') && *end != '(')
        end++;
    for (size_t i = 0; i < COUNT_OF(negations); i++)
        if (text_find(start, (size_t)(end - start), negations[i]))
            return true;
    return false;
}

static bool has_enough_notes(const struct project *project, const char *file)
{
    if (project->claims.count < MAX_NOTES_PER_FILE)
        return false;
    const struct claim *earlier =
        &project->claims.items[project->claims.count - MAX_NOTES_PER_FILE];
    const char *rest = text_after(earlier->place, file);
    return rest && *rest == ':';
}

void notes_read_line(struct project *project, const char *file, size_t number, const char *line)
{
    SCOPED_POOL(scratch);
    struct pool *pool = project->pool;
    const char *lower =
        text_lower(scratch, text_slice(scratch, line, strnlen(line, MAX_LINE_BYTES)));
    for (const char *start = lower; *start; start++) {
        const char *end = start;
        if ((*start != 't' && *start != 'k') ||
            (start > lower && strchr(TEXT_LETTERS TEXT_DIGITS, start[-1])) ||
            !ACCEPT(&end, "tensorflow", "tf", "keras"))
            continue;
        const char *specifiers = parse_specifiers(scratch, &end);
        if (!specifiers || is_negated(lower, start, end))
            continue;
        if (has_enough_notes(project, file))
            return;
        LIST_ADD(pool, &project->claims,
                 {.rank = CLAIM_NOTE,
                  .package = *start == 'k' ? "keras" : "tensorflow",
                  .specifiers = text_copy(pool, specifiers),
                  .quote = text_slice(pool, line + (start - lower), (size_t)(end - start)),
                  .place = project_place(project, file, number)});
    }
}

void notes_read_command(struct project *project, const char *file, size_t number, const char *line)
{
    SCOPED_POOL(scratch);
    static const char variable[] = "CUDA_VISIBLE_DEVICES=";
    bool is_comment = line[strspn(line, " \t")] == '#';
    const char *setting = is_comment ? NULL : strstr(line, variable);
    if (setting) {
        const char *quote = text_slice(scratch, setting, strcspn(setting, " \t;"));
        if (!strpbrk(quote, "$%") &&
            !TEXT_MATCHES_ANY(quote + strlen(variable), "0", "'0'", "\"0\""))
            project_add_hazard(project, HAZARD_VISIBLE_DEVICES, file, number, quote);
    }
    project->sets_legacy_keras |= !is_comment && strstr(line, "TF_USE_LEGACY_KERAS=1");
    notes_read_line(project, file, number, line);
}

void notes_read(struct project *project, const char *file)
{
    SCOPED_POOL(scratch);
    const char *text = project_read_text(scratch, project, file);
    bool is_script = walk_path_mentions(file, "sh bat dockerfile");
    for (size_t number = 1; text && *text; number++) {
        size_t length = strcspn(text, "\n");
        SCOPED_POOL(line_pool);
        const char *line = text_slice(line_pool, text, length);
        if (is_script)
            notes_read_command(project, file, number, line);
        else
            notes_read_line(project, file, number, line);
        text += length + (text[length] == '\n');
    }
}
