/* Why a project gets its TensorFlow, its Python and its date. */
#pragma once

#include "matrix/plan.h"
#include "project/date.h"
#include "project/project.h"

struct evidence {
    const struct claim *claim;
    bool is_overruled;
};

/* The project's pool owns it. */
struct choice {
    LIST(struct evidence) evidence; /* the claims that made a difference, or would have */
    bool is_moved;                  /* from the TensorFlow 2 that it asks for to another */
    claim_list obstacles;           /* code that cannot work, because the project has been moved */
    struct strings reasons;
    const char *kept_release;    /* that of the request's earlier stack, if it decided; or NULL */
    const char *release_of_date; /* the one that the date picked out, or NULL */
    struct strings candidates;   /* releases that run here and suit most code, oldest first */
    bool is_retry; /* the caller sets it, if envfix and not the user has given the release */
    struct project_date date; /* the caller sets it, if the user, a lock or an environment does */
};
