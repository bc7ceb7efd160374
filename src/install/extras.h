/* The text files that envfix adds to a new prefix: its settings, and guards against pip and conda.
 */
#pragma once

#include "install/staging.h"
#include "matrix/lock.h"

bool extras_add(struct staging *staging, const struct lock *lock, struct error *err);
