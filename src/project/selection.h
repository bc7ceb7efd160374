/* Sorts what a project declares into what pip gets, what conda-forge gives, and what is left out.
 */
#pragma once

#include "project/dependencies.h"

/* Each list is in the project's order. */
struct selection {
    need_list needs;       /* each package once */
    need_list constraints; /* on other packages than those */
    struct strings unfit;  /* packages for another platform or Python */
};

/* Adds to the result's `left_out`, `programs` and `reasons`. */
struct selection selection_make(const struct project *project, struct dependency_target target,
                                struct dependencies *result);

/* Adds the programs without which these packages are useless, or names them as missing. */
void selection_add_programs(const struct project *project, need_list needs,
                            struct dependencies *result);

/* Patterns for the packages that may provide a module: the table's, then those named after it. */
struct strings selection_providers(const struct knowledge *knowledge, const char *module);
