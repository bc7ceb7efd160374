/* Reads a script or notebook for its imports, the versions its calls need, and its hazards. */
#pragma once

#include "project/project.h"

/* Adds to the project's claims and hazards, and appends every import to `imports`. */
void code_read(struct project *project, const char *file, import_list *imports);
