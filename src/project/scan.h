/* Reads a project's folder. It runs none of the project's code. */
#pragma once

#include "project/project.h"

/* NULL on failure. A file that cannot be read only adds to the project's `skipped`. */
struct project *project_read(struct pool *pool, const struct matrix *matrix, const char *folder,
                             struct error *err);
