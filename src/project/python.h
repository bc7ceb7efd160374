/* Which of a release's Pythons a project gets. */
#pragma once

#include "matrix/verdict.h"
#include "project/project.h"

struct python_evidence {
    claim_list claims;   /* those of the project's that hold on the plan's platform */
    const char *day;     /* the project's own date, or NULL */
    const char *earlier; /* the Python of its lock or environment, or NULL */
};

/* NULL where the plan's own will do. Adds to `reasons` where a pin decides. */
const char *python_choose(const struct project *project, struct python_evidence evidence,
                          const struct matrix *matrix, const struct plan *plan,
                          struct strings *reasons);
