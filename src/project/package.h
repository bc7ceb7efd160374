/* Makes a project's own code importable in its environment. */
#pragma once

#include "env/environment.h"
#include "fetch/sources.h"
#include "project/project.h"

/* A project that is a package is used from its own folder. Its dependencies must be there. */
bool project_install(const struct project *project, const struct environment *environment,
                     const struct sources *sources, struct error *err);
