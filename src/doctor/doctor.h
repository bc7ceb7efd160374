/* Examines an environment by reading its files, and by importing its TensorFlow in a child. It
 * changes nothing there. */
#pragma once

#include "doctor/result.h"

/* The caller sets the first four members, and zeroes the rest. */
bool doctor_examine(struct pool *pool, struct doctor_result *result, struct error *err);
