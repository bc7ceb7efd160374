/* Which of a project's files are its main code, judged by their names and a glance at their text.
 * Paths start at the project's folder, and the project's pool owns the results. */
#pragma once

#include "project/project.h"

/* Its likeliest training script, or NULL. */
const char *roles_training_script(const struct project *project);

/* That script and those that are as likely. Empty when the likeliest is only an example. */
struct strings roles_main_scripts(const struct project *project);

/* The top modules of a project that is a package, by name. */
struct strings roles_packages(const struct project *project);

/* Whether the file, or a place in it, is a test, a notebook, or part of the docs or the build. */
bool roles_is_aside(const char *path);
