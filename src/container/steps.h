/* Fills in the templates of an image, and writes the shell commands that build its prefix. */
#pragma once

#include "format/requirements_file.h"
#include "matrix/plan.h"
#include "matrix/solution.h"

/* The text of an embedded file in images/templates. */
const char *template_find(const char *name);

/* Replaces each @NAME@, but none inside a value. Returns NULL when a name's value is NULL. */
char *template_fill(struct pool *pool, const char *template, setting_list values);

/* What an image has beside its stack. */
struct image_contents {
    requirement_list requirements;
    const struct solution *solution; /* from a lock, or NULL */
    setting_list addresses;          /* of its packages that have no file */
    struct strings programs;         /* by name, if there is no solution */
    bool expects_package;            /* one that is mounted at /work */
};

/* Each step is a comment and then commands, a line each unless a backslash continues it. Text from
 * outside appears only between single quotes, and never starts or ends a line. */
bool steps_write(struct pool *pool, const struct matrix *matrix, const struct lock *lock,
                 struct image_contents contents, struct strings *steps, struct error *err);
