/* Which TensorFlow and which Python a project gets. */
#pragma once

#include "project/choice.h"

/* Fills in the release, Python, Keras and `written_for` where the request has none, and the date
 * where the choice has none; for that it may run git. Fails for a project that has nothing to do
 * with TensorFlow. */
bool choose_stack(const struct project *project, const struct matrix *matrix,
                  const struct machine *machine, struct plan_request *request,
                  struct choice *choice, struct error *err);
