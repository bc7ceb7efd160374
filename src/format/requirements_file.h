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
};

typedef LIST(struct requirement) requirement_list;

/* Appends the file's lines, with those of the files that it includes. */
bool requirements_file_read(struct pool *pool, const char *path, requirement_list *requirements,
                            struct error *err);
/* For somebody else's file: a line that is wrong adds to `errors`, and the rest is read. */
void requirements_file_read_lenient(struct pool *pool, const char *path,
                                    requirement_list *requirements, struct strings *errors);
