/* Writes a new prefix's settings: the start-up hook, pip's constraints and conda's pins. */
#pragma once

#include "install/staging.h"
#include "matrix/lock.h"

bool extras_add(struct staging *staging, const struct lock *lock, struct error *err);
