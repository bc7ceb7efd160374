/* Digests that tell whether a project has changed. The planning's pool owns them. */
#pragma once

#include "env/environment.h"
#include "setup/planning.h"

/* Of its files of dependencies and its imports. It is the same for every checkout, however its
 * lines end. NULL for a lock alone. */
const char *digest_inputs(const struct planning *planning);

/* For a record: of each file that was read, and of the usual ones, in case they are made later. */
setting_list digest_files(const struct planning *planning);

/* Of all that a proof depends on: the project's files, and the environment's packages. */
const char *digest_state(const struct planning *planning, const struct environment *environment);
