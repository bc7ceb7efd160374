/* Carries out a repair plan. All is fetched and laid out first, so a failure changes nothing. */
#pragma once

#include "fetch/sources.h"
#include "repair/repair_plan.h"

bool repair_apply(const struct repair_plan *plan, const char *home, const struct sources *sources,
                  struct error *err);
