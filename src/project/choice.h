/* Which TensorFlow and which Python a project gets. */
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
    struct project_date date; /* the caller sets it, if the user, a lock or an environment does */
};

/* Fills in the release, Python, Keras and `written_for` where the request has none, and the date
 * where the choice has none; for that it may run git. Fails for a project that has nothing to do
 * with TensorFlow. */
bool choice_make(const struct project *project, const struct matrix *matrix,
                 const struct machine *machine, struct plan_request *request, struct choice *choice,
                 struct error *err);
