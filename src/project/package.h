/* Makes a project's own code importable in its environment. */
#pragma once

#include "env/environment.h"
#include "env/site_packages.h"
#include "fetch/sources.h"
#include "project/project.h"

/* A project that is a package is used from its own folder. Its dependencies must be there. A setup
 * that fails is only logged, since the code may import all the same: proof_make tells. */
bool project_install(const struct project *project, const struct environment *environment,
                     const struct sources *sources, struct error *err);

/* Puts these folders of the project, and no others, on the environment's path. They come after the
 * installed packages, and so hide none. */
bool project_set_paths(const struct project *project, const struct environment *environment,
                       struct strings folders, struct error *err);

/* Compiles the extensions of a setup.py, which is named from the project's folder, beside their
 * sources. `failure` becomes NULL, or the line that says why the build failed. */
bool project_build(struct pool *pool, const struct project *project,
                   const struct environment *environment, const char *setup, const char **failure,
                   struct error *err);

/* What the installed project says that it requires. Empty if pip could not install it. */
dependency_list project_own_requirements(struct pool *pool, const struct project *project,
                                         const struct environment *environment);
