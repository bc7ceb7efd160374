#include "format/package_list.h"

#include "base/path.h"
#include "format/poetry.h"

#include <string.h>

#define NAME_CHARACTERS TEXT_LETTERS TEXT_DIGITS "._-"

/* "=1.16" and "1.16" mean every version that starts so. conda's own suffixes, as in 1.1.1k and
 * 2020a, mean nothing to pip. */
static const char *specifiers_for_pip(struct pool *pool, const char *range)
{
    const char *version = range + strspn(range, "=");
    int length = (int)strspn(version, TEXT_DIGITS ".");
    if (length && !strpbrk(version, ",|") && (!text_after(range, "==") || version[length]))
        return text_format(pool, "==%.*s.*", length - (version[length - 1] == '.'), version);
    const char *specifiers = poetry_specifiers(pool, range);
    return specifiers ? specifiers : "";
}

struct listed_package package_list_parse_conda(struct pool *pool, const char *spec)
{
    const char *channel_end = strstr(spec, "::");
    spec = channel_end ? channel_end + 2 : spec;
    const char *name = text_slice(pool, spec, strspn(spec, NAME_CHARACTERS));
    const char *range = spec + strlen(name);
    if (!strchr(" \t<>=!~[", *range) || *name == '.' || *name == '-')
        name = "";
    range = text_trim(pool, text_slice(pool, range, strcspn(range, "[#")));

    /* The build follows a space or a '=' that comes right after a version. */
    const char *end = range + (*range != '\0');
    while (*end && !(strchr(" =", *end) && !strchr("<>=!~,| ", end[-1]) &&
                     !strchr("<>,|", end[strspn(end, " ")])))
        end++;
    const char *build = end + strspn(end, " =");
    return (struct listed_package){
        .name = name,
        .specifiers = specifiers_for_pip(pool, text_slice(pool, range, (size_t)(end - range))),
        .build = *build ? build : NULL,
        .is_from_conda = true,
    };
}

/* conda lists what pip installed too, under a build that says so. */
static struct listed_package make_row(struct pool *pool, const char *name, const char *version,
                                      const char *build)
{
    if (!text_consists_of(name, NAME_CHARACTERS) || !strspn(version, TEXT_DIGITS))
        return (struct listed_package){0};
    if (!build || TEXT_MATCHES_ANY(build, "pypi_0", "<pip>", "dev_0"))
        return (struct listed_package){.name = name,
                                       .specifiers = text_format(pool, "==%s", version)};
    return (struct listed_package){.name = name,
                                   .specifiers = specifiers_for_pip(pool, version),
                                   .build = build,
                                   .is_from_conda = true};
}

/* ".../zlib-1.2.11-h0_3.conda#md5" */
static struct listed_package parse_address(struct pool *pool, const char *line)
{
    char *name = text_copy(pool, path_name(text_slice(pool, line, strcspn(line, "#"))));
    char *build = strrchr(name, '-');
    if (!build || !TEXT_MATCHES_ANY(build, "*.conda", "*.tar.bz2"))
        return (struct listed_package){0};
    *build++ = '\0';
    build[strlen(build) - strlen(text_ends_with(build, ".conda") ? ".conda" : ".tar.bz2")] = '\0';
    char *version = strrchr(name, '-');
    if (!version)
        return (struct listed_package){0};
    *version++ = '\0';
    return make_row(pool, name, version, build);
}

/* Its `name` is NULL for a line that is no row. Sets `is_proof` for one that only a list has. */
static struct listed_package parse_row(struct pool *pool, const char *line, bool *is_proof)
{
    struct strings words = text_split(pool, line, " \t");
    struct strings parts = text_split(pool, words.items[0], "=");
    if (strstr(words.items[0], "://")) {
        struct listed_package row = parse_address(pool, words.items[0]);
        *is_proof |= row.name != NULL;
        return row;
    }
    if (parts.count == 3 && !strpbrk(words.items[0], "<>!~,;")) {
        struct listed_package row = make_row(pool, parts.items[0], parts.items[1], parts.items[2]);
        *is_proof |= row.name != NULL;
        return row;
    }
    if (words.count > 1 && strspn(words.items[1], TEXT_DIGITS)) {
        /* pip's third column is the folder of an editable package. */
        bool has_build = words.count > 2 && !strpbrk(words.items[2], "/\\");
        struct listed_package row =
            make_row(pool, words.items[0], words.items[1], has_build ? words.items[2] : NULL);
        /* The heading may have been left behind, but prose names no setuptools. */
        *is_proof |= text_equal(row.name, "setuptools");
        return row;
    }
    return (struct listed_package){0};
}

package_listing package_list_parse(struct pool *pool, const char *text)
{
    package_listing rows = {0};
    bool is_list = false;
    bool is_export = false;
    for (size_t number = 1; *text; number++) {
        size_t length = strcspn(text, "\n");
        const char *line = text_trim(pool, text_slice(pool, text, length));
        text += length + (text[length] == '\n');
        is_list |= TEXT_MATCHES_ANY(text_replace(pool, line, "\t", " "), "Package *Version*",
                                    "# Name *Version *Build*", "# packages in environment at*");
        if (!*line || *line == '#')
            continue;
        struct listed_package row = parse_row(pool, line, &is_list);
        is_export |= row.build && strchr(line, '=');
        /* People add lines to an export by hand. */
        if (!row.name && is_export)
            row = package_list_parse_conda(pool, line);
        row.line = number;
        if (row.name && *row.name)
            LIST_ADD(pool, &rows, row);
    }
    return is_list ? rows : (package_listing){0};
}
