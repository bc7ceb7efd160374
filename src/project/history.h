/* What git knows of a project's age. */
#pragma once

#include "project/project.h"

struct commit {
    const char *id; /* abbreviated */
    const char *day;
    bool is_cut_off; /* a shallow clone lacks its parents, so it seems to have added every file */
    bool has_later_fixes;
};

/* The last commit by a person that changed the project's code or requirements, apart from small
 * fixes after a long pause. All is NULL if git is missing, slow or refuses, or does not track the
 * folder. It contacts nobody, and runs no program that the repository's settings name. */
struct commit history_last_change(const struct project *project);
