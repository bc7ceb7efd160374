/* Which TensorFlow and which Python a project gets. Like planning, this does no input or output. */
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
    struct project_date date; /* the caller sets it, if the user, a lock or an environment does */
};

/* Fills in the release, Python, Keras and `written_for` where the request has none. Fails for a
 * project that has nothing to do with TensorFlow. */
bool choice_make(const struct project *project, const struct matrix *matrix,
                 const struct machine *machine, struct plan_request *request, struct choice *choice,
                 struct error *err);
