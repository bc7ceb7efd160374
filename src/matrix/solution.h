/* A solution names the exact packages that a project gets beside its stack, and what they were
 * chosen for. It holds no address and no path, since envfix.lock is shared. */
#pragma once

#include "format/requirements_file.h"
#include "matrix/package.h"

/* One Python package. */
struct pin {
    const char *name;    /* in its normal form */
    const char *version; /* NULL only for a folder whose version the solver did not need */
    const char *file;    /* NULL for a package that a line gives by its address or path */
    const char *sha256;  /* NULL for a repository or a folder */
    uint64_t size;       /* 0 when the index does not say */
    const char *line;    /* without a file: the requirement that gives it, as in `asked` */
    const char *commit;  /* of a repository, or NULL */
    bool is_spare;       /* OpenCV without windows, for machines that lack a desktop's libraries */
};

typedef LIST(struct pin) pin_list;

/* A requirement that could not be met as it is written. */
struct departure {
    const char *asked;
    const char *name;   /* of the package that stands in with another version, or NULL for none */
    const char *reason; /* a few words */
};

struct solution {
    const char *day;        /* as of which the loose requirements were resolved */
    const char *tensorflow; /* the release that --tf named, or NULL */
    const char *inputs;   /* a digest of the project's files of dependencies and imports, or NULL */
    struct strings asked; /* the project's requirements, as solution_line gives them */
    struct strings more;  /* those of -r, and those that its imports turned out to need */
    pin_list pins;        /* sorted by name */
    LIST(struct departure) departures;
    struct strings program_names;
    package_list programs; /* from conda-forge */
};

/* Whether the requirement gives an address or a path in place of versions. */
bool solution_is_direct(const struct requirement *requirement);
/* The requirement's text, or for an address, a path or an option, a digest that stands for it.
 * Paths below `folder`, which may be NULL, give the same digest in every checkout. */
const char *solution_line(struct pool *pool, const struct requirement *requirement,
                          const char *folder);

/* Whether it is a requirement by name, or a digest. An option could name another index. */
bool solution_is_plain_line(const char *line);

/* NULL when there is none. */
const struct pin *pin_find(pin_list pins, const char *name);
void pin_sort(pin_list pins);
/* Whether it is a source archive, which has to be built. NULL is not. */
bool pin_is_source(const struct pin *pin);

/* The pins that have a file, and the programs, as a mirror holds them. */
package_list solution_archives(struct pool *pool, const struct solution *solution,
                               const char *python);

/* A bad field is rejected in the object's document. */
struct solution solution_read(struct pool *pool, struct json object);
void solution_put(cJSON *object, const struct solution *solution);
/* Adds only "not_met". */
void solution_put_departures(cJSON *object, const struct solution *solution);
