/* After an installation: whether the project's imports of other packages work. */
#pragma once

#include "cause/finding.h"
#include "env/environment.h"
#include "fetch/sources.h"
#include "project/dependencies.h"

/* Appends a finding for each that fails: an error if its package should be there. Where OpenCV
 * fails for want of a desktop's libraries, it first installs the build that needs none. */
bool import_check(struct pool *pool, const struct environment *environment,
                  const struct sources *sources, const struct dependencies *dependencies,
                  finding_list *findings, struct error *err);
