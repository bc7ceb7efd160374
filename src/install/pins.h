/* Brings an environment's Python packages in line with a list of pins. */
#pragma once

#include "env/record.h"
#include "env/site_packages.h"
#include "install/uv.h"

struct package_change {
    const char *name;
    const char *from; /* NULL when it was added */
    const char *to;   /* NULL when it was removed */
};

typedef LIST(struct package_change) change_list;

/* How the packages differ between two readings of one environment, sorted by name. */
change_list pins_compare(struct pool *pool, const struct site_packages *before,
                         const struct site_packages *after);

struct pins_job {
    pin_list wanted;
    const struct record *earlier;
    setting_list direct; /* the text of each requirement with an address or path, by its digest */
    bool takes_spares;
};

/* What is left to do. Both lists are empty when the environment is in line. */
struct pins_work {
    pin_list to_install;
    struct strings to_remove; /* envfix added them, and nothing needs them any more */
};

struct pins_work pins_plan(struct pool *pool, const struct site_packages *sites,
                           const struct pins_job *job);

/* If one package would not build, `unbuilt` is set to its name. */
bool pins_apply(const struct uv *uv, const struct pins_job *job, struct pins_work work,
                const char **unbuilt, struct error *err);

/* A requirement with an address or a path, as uv takes it. A repository is held at the commit that
 * one of the pins has for that `line`. */
const char *pin_address(struct pool *pool, const char *text, pin_list pins, const char *line);

/* The line for pip or uv that takes these very bytes. NULL if `direct` lacks the address. */
const char *pin_requirement(struct pool *pool, const struct pin *pin, setting_list direct);
