/* Keeps what a project's envfix.lock or an existing environment has settled: the date, the versions
 * and the very archives. Only the user's options, the project's pins or another card move them. */
#pragma once

#include "setup/planning.h"

/* Call it once the project is read, and before the release is chosen. */
bool earlier_recall(struct planning *planning, struct error *err);

/* The release that --tf named against the project's files, for later installs to keep. Or NULL. */
const char *earlier_given_release(const struct planning *planning);

/* Gives the plan the archives of envfix.lock, or else of the environment in `planning->prefix`, if
 * they were for the same request and still suit the machine. */
void earlier_keep_archives(struct planning *planning);
