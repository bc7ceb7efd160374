/* pip's requirements files, as people save them. */
#pragma once

#include "base/error.h"

struct requirement {
    const char *text;        /* one line for pip, which means the same from any folder's file */
    const char *project;     /* in its normal form, or NULL when the line names none */
    bool is_option;          /* such as --index-url, which asks for no package */
    bool is_local;           /* it needs a file or folder of this machine */
    const char *constraints; /* the file that -c names, or NULL */
    const char *place;       /* "requirements.txt:3" */
    const char *target;      /* the address or path, where the line starts with that or with -e */
    const char *built_from;  /* the address that `pip freeze` gave on another machine, or NULL */
    bool is_constraint;      /* it is a line of a file that -c names */
};

typedef LIST(struct requirement) requirement_list;

/* Appends the file's lines, with those of the files that it includes with -r. */
bool requirements_file_read(struct pool *pool, const char *path, requirement_list *requirements,
                            struct error *err);

/* What somebody else's files hold. Start from `{.pool = pool}`. */
struct requirements_found {
    struct pool *pool;
    requirement_list lines;
    struct strings files;  /* absolute */
    struct strings errors; /* one for each line that is wrong; the rest is read */
};

/* These two follow -c as well as -r. */
void requirements_file_gather(struct requirements_found *found, const char *path);
/* For one line that stands in another kind of file, at `path`. */
void requirements_file_gather_line(struct requirements_found *found, const char *line,
                                   const char *path, size_t number);

/* The version in the name of the wheel that the text ends with or points to, or NULL. */
const char *requirements_wheel_version(struct pool *pool, const char *text);
