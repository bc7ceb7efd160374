#include "format/poetry.h"

#include "format/version.h"

#include <string.h>

enum { MAX_RANGE_BYTES = 1000 };

/* ^1.2.3 keeps the fields up to the first that is not 0, and ~1.2.3 keeps two. */
static const char *ceiling_of(struct pool *pool, char sign, const char *version)
{
    size_t length = strspn(version, TEXT_DIGITS ".");
    const char *numbers = text_slice(pool, version, length - (version[length - 1] == '.'));
    unsigned last = version_field_count(numbers) - 1;
    unsigned raised = sign == '~' && last > 0;
    while (sign == '^' && raised < last && !version_field(numbers, raised))
        raised++;
    struct text ceiling = {.pool = pool};
    for (unsigned i = 0; i < raised; i++)
        text_addf(&ceiling, "%u.", version_field(numbers, i));
    text_addf(&ceiling, "%u", version_field(numbers, raised) + 1);
    return text_string(&ceiling);
}

/* Commas or spaces stand between the bounds of one alternative. */
static bool parse_bounds(struct pool *pool, const char *at, struct strings *bounds)
{
    while (*(at += strspn(at, ", "))) {
        const char *sign = text_slice(pool, at, strspn(at, "^~<>=!"));
        at += strlen(sign);
        at += strspn(at, " v");
        const char *version = text_slice(pool, at, strspn(at, TEXT_LETTERS TEXT_DIGITS ".*+-"));
        at += strlen(version);
        if (text_equal(version, "*"))
            continue;
        if (!strspn(version, TEXT_DIGITS))
            return false;
        version = text_replace(pool, version, ".x", ".*");
        const char *plain = text_replace(pool, version, ".*", "");
        if (TEXT_MATCHES_ANY(sign, "^", "~"))
            STRINGS_ADD(pool, bounds, text_format(pool, ">=%s", plain),
                        text_format(pool, "<%s", ceiling_of(pool, *sign, plain)));
        else if (TEXT_MATCHES_ANY(sign, "", "=", "==", "===", "!="))
            STRINGS_ADD(pool, bounds,
                        text_format(pool, "%c=%s", *sign == '!' ? '!' : '=', version));
        else if (TEXT_MATCHES_ANY(sign, "<", "<=", ">", ">=", "~="))
            STRINGS_ADD(pool, bounds, text_format(pool, "%s%s", sign, plain));
        else
            return false;
    }
    return true;
}

static const char *floor_of(struct strings bounds)
{
    EACH (bound, bounds)
        if (strchr(">=~", **bound))
            return *bound + strspn(*bound, ">=~");
    return "0";
}

const char *poetry_specifiers(struct pool *pool, const char *range)
{
    struct strings highest = {0};
    if (strlen(range) > MAX_RANGE_BYTES)
        return NULL;
    EACH (alternative, text_split(pool, range, "|")) {
        struct strings bounds = {0};
        if (!parse_bounds(pool, *alternative, &bounds))
            return NULL;
        if (version_compare(floor_of(bounds), floor_of(highest)) >= 0)
            highest = bounds;
    }
    return text_join(pool, highest, ",");
}

static const char *python_comparison(struct pool *pool, const char *bound)
{
    int length = (int)strspn(bound, "~<>=!");
    const char *version = bound + length;
    if (version_field_count(version) == 3 && text_ends_with(version, ".*"))
        version = version_minor(pool, version);
    return text_format(pool, "python_%sversion %.*s \"%s\"",
                       version_field_count(version) > 2 ? "full_" : "", length, bound, version);
}

const char *poetry_python_marker(struct pool *pool, const char *range)
{
    struct strings alternatives = {0};
    if (strlen(range) > MAX_RANGE_BYTES)
        return NULL;
    EACH (alternative, text_split(pool, range, "|")) {
        struct strings bounds = {0};
        if (!parse_bounds(pool, *alternative, &bounds))
            return NULL;
        if (!bounds.count)
            return "";
        EACH (bound, bounds)
            *bound = python_comparison(pool, *bound);
        STRINGS_ADD(pool, &alternatives, text_join(pool, bounds, " and "));
    }
    return text_join(pool, alternatives, " or ");
}
