#include "format/requirements_file.h"

#include "base/human.h"
#include "base/path.h"
#include "base/unicode.h"
#include "format/simple_index.h"
#include "format/url.h"
#include "util/file.h"

#include <string.h>

#define NAME_CHARACTERS TEXT_LETTERS TEXT_DIGITS "._-"

struct reader {
    struct pool *pool;
    requirement_list *requirements;
    struct strings files;   /* those already read, so that includes cannot loop */
    struct strings *errors; /* or NULL, to stop at the first */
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
    if (strstr(value, "://"))
        return NULL;
    return fs_resolve(
        pool, path_is_absolute(value) ? value : path_join(pool, path_parent(pool, path), value));
}

static bool names_server(const char *line)
{
    return (strstr(line, "://") || strstr(line, "git+git@")) && !strstr(line, "file:");
}

static bool read_option(struct reader *reader, struct requirement requirement, const char *path,
                        struct error *err)
{
    struct pool *pool = reader->pool;
    const char *line = requirement.text;
    const char *included = file_option(pool, line, "-r", "--requirement", path);
    const char *constraints = file_option(pool, line, "-c", "--constraint", path);
    const char *links = file_option(pool, line, "-f", "--find-links", path);
    if (included)
        return read_file(reader, included, err) ? true : error_wrap(err, "%s", requirement.place);
    if (constraints)
        requirement.text = text_format(pool, "-c %s", human_quote(pool, constraints));
    else if (fs_is_folder(links))
        requirement.text = text_format(pool, "-f %s", human_quote(pool, links));
    /* An editable project, or another file on a server, does ask for packages. */
    requirement.is_option = !text_after(line, "-e") && !text_after(line, "--editable") &&
                            !text_after(line, "-r") && !text_after(line, "--requirement");
    requirement.constraints = constraints;
    requirement.is_local = links || (!requirement.is_option && !names_server(line));
    LIST_ADD(pool, reader->requirements, requirement);
    return true;
}

static bool read_requirement(struct reader *reader, struct requirement requirement,
                             struct error *err)
{
    struct pool *pool = reader->pool;
    const char *line = requirement.text;
    const char *name = text_slice(pool, line, strspn(line, NAME_CHARACTERS));
    const char *rest = line + strlen(name) + strspn(line + strlen(name), " \t");
    bool is_location = *line == '.' || text_ends_with(line, ".whl") || strspn(rest, "/:+") > 0;
    if (*name && !is_location)
        requirement.project = simple_index_project(pool, name);
    if (!is_location && (!*name || (*rest && !strchr("<>=!~[(;@-", *rest)))) {
        error_set(err, ERROR_BAD_FILE, "%s: \"%s\" is not a requirement", requirement.place, line);
        return error_hint(err, "Write one a line, as in keras==2.2.4, and start comments with #.");
    }

    /* `pip freeze` in a conda environment names folders on the machine that built each package. */
    const char *source = *rest == '@' ? text_trim(pool, rest + 1) : "";
    if (text_after(source, "file:") &&
        fs_inspect(url_to_path(pool, text_slice(pool, source, strcspn(source, " #")))).kind ==
            FS_MISSING)
        requirement.text = name;
    else
        requirement.is_local = (is_location || *source) && !names_server(line);
    LIST_ADD(pool, reader->requirements, requirement);
    return true;
}

static bool read_file(struct reader *reader, const char *path, struct error *err)
{
    struct pool *pool = reader->pool;
    if (strings_contain(reader->files, fs_resolve(pool, path)))
        return true;
    LIST_ADD(pool, &reader->files, fs_resolve(pool, path));
    const char *text = file_read_text(pool, path, err);
    if (!text) {
        err->code = ERROR_BAD_FILE;
        return false;
    }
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
        struct requirement requirement = {.text = text_trim(pool, joined.data),
                                          .place = text_format(pool, "%s:%zu", path, number)};
        joined = (struct text){.pool = pool};
        if (!*requirement.text)
            continue;
        bool ok = *requirement.text == '-' ? read_option(reader, requirement, path, err)
                                           : read_requirement(reader, requirement, err);
        if (ok)
            continue;
        if (!reader->errors)
            return false;
        STRINGS_ADD(pool, reader->errors, text_copy(pool, err->message));
    }
    return true;
}

bool requirements_file_read(struct pool *pool, const char *path, requirement_list *requirements,
                            struct error *err)
{
    return read_file(&(struct reader){.pool = pool, .requirements = requirements}, path, err);
}

void requirements_file_read_lenient(struct pool *pool, const char *path,
                                    requirement_list *requirements, struct strings *errors)
{
    struct error err;
    if (!read_file(&(struct reader){.pool = pool, .requirements = requirements, .errors = errors},
                   path, &err))
        STRINGS_ADD(pool, errors, text_copy(pool, err.message));
}
