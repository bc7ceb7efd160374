/* Has uv choose the exact packages for a project's requirements, as of the project's date. uv takes
 * or refuses them as a whole, so this finds the one that is in the way, and gives only that one a
 * later date, another version, or no place at all. */
#pragma once

#include "env/site_packages.h"
#include "install/uv.h"
#include "project/knowledge.h"

struct solver_need {
    const char *text; /* for uv */
    const char *line; /* as a solution records it */
    const char *name; /* or NULL */
    bool is_direct;
    bool is_strict; /* the user asked for it, so it is met as written, or the solver fails */
};

typedef LIST(struct solver_need) solver_need_list;

struct solver_job {
    const struct uv *uv;
    const struct knowledge *knowledge;
    const struct lock *lock; /* of the environment */
    solver_need_list needs;
    struct strings constraints; /* the project's own, which give way to a need */
    pin_list earlier;           /* versions to keep where they will do */
    struct strings unbuilt;     /* packages that would not build from their source here */
};

/* Sets the solution's pins and departures, as of its day. uv's pool owns them. */
bool solver_run(const struct solver_job *job, struct solution *solution, struct error *err);
