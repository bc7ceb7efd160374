#include "format/requirements_file.h"

#include "base/human.h"
#include "base/path.h"
#include "base/unicode.h"
#include "format/simple_index.h"
#include "format/url.h"
#include "util/file.h"

#include <string.h>

#define NAME_CHARACTERS TEXT_LETTERS TEXT_DIGITS "._-"

enum { MAX_FILE_MIB = 16, MAX_LINES = 100000, MAX_INCLUDE_DEPTH = 16 };

struct reader {
    struct pool *pool;
    requirement_list *requirements;
    struct strings *files;  /* those already read, so that includes cannot loop */
    struct strings *errors; /* or NULL, to stop at the first and to leave -c to pip */
    size_t lines;           /* in those files */
    unsigned depth;
    bool is_in_constraints;
};

static bool read_file(struct reader *reader, const char *path, struct error *err);

/* A comment starts at a '#' that begins the line or follows a space. */
static char *without_comment(struct pool *pool, const char *line)
{
    size_t length = 0;
    while (line[length] && !(line[length] == '#' && (!length || strchr(" \t", line[length - 1]))))
        length++;
    return text_trim(pool, text_slice(pool, line, length));
}

/* The file that "-r FILE", "-rFILE" or "--requirement=FILE" names, from the folder of `path`. */
static const char *file_option(struct pool *pool, const char *line, const char *letter,
                               const char *name, const char *path)
{
    const char *value = text_after(line, name) ? text_after(line, name) : text_after(line, letter);
    if (!value)
        return NULL;
    value += strspn(value, "= \t\"'");
    value = text_slice(pool, value, strcspn(value, "\"'"));
    if (text_after(value, "file:") && !strstr(value, "://")) /* as conda's files have it */
        value += strlen("file:");
    if (strstr(value, "://"))
        return NULL;
    return fs_resolve(
        pool, path_is_absolute(value) ? value : path_join(pool, path_parent(pool, path), value));
}

static bool names_server(const char *line)
{
    return (strstr(line, "://") || strstr(line, "git+git@")) && !strstr(line, "file:");
}

/* The name of the wheel that the text ends with or points to, or NULL. */
static const char *wheel_name(struct pool *pool, const char *text)
{
    const char *end = strstr(text, ".whl");
    if (!end || !strchr("#?;[ ", end[strlen(".whl")]))
        return NULL;
    const char *start = end;
    while (start > text && !strchr("/\\ @", start[-1]))
        start--;
    return url_decode(pool, text_slice(pool, start, (size_t)(end - start)));
}

const char *requirements_wheel_version(struct pool *pool, const char *text)
{
    struct strings parts = text_split(pool, wheel_name(pool, text), "-");
    return parts.count > 1 && strspn(parts.items[1], TEXT_DIGITS) ? parts.items[1] : NULL;
}

/* The package that an address or a path gives, or NULL. */
static const char *project_at(struct pool *pool, const char *target)
{
    const char *egg = strstr(target, "#egg=");
    const char *name = egg ? egg + strlen("#egg=") : wheel_name(pool, target);
    return name ? simple_index_project(pool,
                                       text_slice(pool, name, strcspn(name, egg ? "&[=; " : "-")))
                : NULL;
}

static bool include(struct reader *reader, const char *path, bool is_constraints, const char *place,
                    struct error *err)
{
    if (reader->depth == MAX_INCLUDE_DEPTH)
        return error_set(err, ERROR_BAD_FILE, "%s: files include each other more than %d deep",
                         place, MAX_INCLUDE_DEPTH);
    /* Reading a pipe in somebody else's folder could take for ever. */
    if (reader->errors && !fs_is_file(path))
        return error_set(err, ERROR_BAD_FILE, "%s: there is no file %s", place, path);
    bool was_in_constraints = reader->is_in_constraints;
    reader->is_in_constraints |= is_constraints;
    reader->depth++;
    bool ok = read_file(reader, path, err);
    reader->depth--;
    reader->is_in_constraints = was_in_constraints;
    return ok ? true : error_wrap(err, "%s", place);
}

static bool read_option(struct reader *reader, struct requirement requirement, const char *path,
                        struct error *err)
{
    struct pool *pool = reader->pool;
    const char *line = requirement.text;
    const char *included = file_option(pool, line, "-r", "--requirement", path);
    const char *constraints = file_option(pool, line, "-c", "--constraint", path);
    const char *links = file_option(pool, line, "-f", "--find-links", path);
    if (included || (constraints && reader->errors))
        return include(reader, included ? included : constraints, !included, requirement.place,
                       err);
    if (constraints)
        requirement.text = text_format(pool, "-c %s", human_quote(pool, constraints));
    else if (fs_is_folder(links))
        requirement.text = text_format(pool, "-f %s", human_quote(pool, links));
    /* An editable project, or another file on a server, does ask for packages. */
    requirement.is_option = !text_after(line, "-e") && !text_after(line, "--editable") &&
                            !text_after(line, "-r") && !text_after(line, "--requirement");
    if (!requirement.is_option && reader->errors && TEXT_MATCHES_ANY(line, "-r*", "--r*"))
        return error_set(err, ERROR_BAD_FILE, "%s: a file on a server is not read",
                         requirement.place);
    if (TEXT_MATCHES_ANY(line, "-e*", "--editable*")) {
        const char *value = line + strlen(line[1] == 'e' ? "-e" : "--editable");
        requirement.target = value + strspn(value, "= \t");
        requirement.project = project_at(pool, requirement.target);
    }
    requirement.constraints = constraints;
    requirement.is_local = links || (!requirement.is_option && !names_server(line));
    LIST_ADD(pool, reader->requirements, requirement);
    return true;
}

/* Whether a word follows the version, as in "tensorflow==1.14 tqdm". */
static bool has_second_word(const char *rest)
{
    const char *extras_end = *rest == '[' ? strchr(rest, ']') : NULL;
    for (const char *at = extras_end ? extras_end : rest; *at && !strchr(";@", *at); at++)
        if (strchr(TEXT_DIGITS "*", *at) && strspn(at + 1, " \t") &&
            strspn(at + 1 + strspn(at + 1, " \t"), TEXT_LETTERS))
            return true;
    return false;
}

static bool read_requirement(struct reader *reader, struct requirement requirement,
                             struct error *err)
{
    struct pool *pool = reader->pool;
    const char *line = requirement.text;
    const char *name = text_slice(pool, line, strspn(line, NAME_CHARACTERS));
    const char *rest = line + strlen(name) + strspn(line + strlen(name), " \t");
    bool is_location = *line == '.' || strspn(rest, "/\\:+") > 0 ||
                       (text_ends_with(line, ".whl") && !strchr(line, '@'));
    requirement.target = is_location ? line : NULL;
    requirement.project = is_location ? project_at(pool, line) : simple_index_project(pool, name);
    if (!is_location && (!*name || !strchr("<>=!~[(;@-", *rest) || has_second_word(rest))) {
        error_set(err, ERROR_BAD_FILE, "%s: \"%s\" is not a requirement", requirement.place, line);
        return error_hint(err, "Write one a line, as in keras==2.2.4, and start comments with #.");
    }

    /* `pip freeze` in a conda environment names folders on the machine that built each package. */
    const char *source = *rest == '@' ? text_trim(pool, rest + 1) : "";
    if (text_after(source, "file:") &&
        fs_inspect(url_to_path(pool, text_slice(pool, source, strcspn(source, " #")))).kind ==
            FS_MISSING) {
        requirement.text = name;
        requirement.built_from = source;
    } else {
        requirement.is_local = (is_location || *source) && !names_server(line);
    }
    LIST_ADD(pool, reader->requirements, requirement);
    return true;
}

static bool read_line(struct reader *reader, const char *line, const char *path, size_t number,
                      struct error *err)
{
    struct pool *pool = reader->pool;
    struct requirement requirement = {.text = text_trim(pool, line),
                                      .place = text_format(pool, "%s:%zu", path, number),
                                      .is_constraint = reader->is_in_constraints};
    if (!*requirement.text)
        return true;
    bool ok = *requirement.text == '-' ? read_option(reader, requirement, path, err)
                                       : read_requirement(reader, requirement, err);
    if (!ok && reader->errors)
        STRINGS_ADD(pool, reader->errors, text_copy(pool, err->message));
    return ok || reader->errors;
}

static bool read_file(struct reader *reader, const char *path, struct error *err)
{
    struct pool *pool = reader->pool;
    if (strings_contain(*reader->files, fs_resolve(pool, path)))
        return true;
    LIST_ADD(pool, reader->files, fs_resolve(pool, path));
    const char *text = file_read_text_up_to(pool, path, MAX_FILE_MIB, err);
    if (!text) {
        err->code = ERROR_BAD_FILE;
        return false;
    }
    reader->lines += text_line_number(text, strchr(text, '\0'));
    if (reader->lines > MAX_LINES)
        return error_set(err, ERROR_BAD_FILE, "%s brings the lines to over %d", path, MAX_LINES);
    /* Text from a web page brings no-break spaces. Comments in a legacy encoding do no harm. */
    text = text_replace(pool, unicode_repair(pool, text), "\u00a0", " ");

    struct text joined = {.pool = pool};
    for (size_t number = 1; *text; number++) {
        size_t length = strcspn(text, "\n");
        const char *line = without_comment(pool, text_slice(pool, text, length));
        text += length + (text[length] == '\n');
        bool continues = text_ends_with(line, "\\");
        text_addf(&joined, "%.*s ", (int)strlen(line) - continues, line);
        if (continues && *text)
            continue;
        if (!read_line(reader, joined.data, path, number, err))
            return false;
        joined = (struct text){.pool = pool};
    }
    return true;
}

bool requirements_file_read(struct pool *pool, const char *path, requirement_list *requirements,
                            struct error *err)
{
    struct strings files = {0};
    return read_file(&(struct reader){.pool = pool, .requirements = requirements, .files = &files},
                     path, err);
}

static struct reader lenient_reader(struct requirements_found *found)
{
    return (struct reader){.pool = found->pool,
                           .requirements = &found->lines,
                           .files = &found->files,
                           .errors = &found->errors};
}

void requirements_file_gather(struct requirements_found *found, const char *path)
{
    struct reader reader = lenient_reader(found);
    struct error err;
    if (!read_file(&reader, path, &err))
        STRINGS_ADD(found->pool, &found->errors, text_copy(found->pool, err.message));
}

void requirements_file_gather_line(struct requirements_found *found, const char *line,
                                   const char *path, size_t number)
{
    struct reader reader = lenient_reader(found);
    struct error err;
    read_line(&reader, without_comment(found->pool, line), path, number, &err);
}
