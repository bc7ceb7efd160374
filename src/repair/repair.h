/* Carries out a remedy. All is fetched and laid out first, so a failure changes nothing. */
#pragma once

#include "fetch/sources.h"
#include "repair/repair_plan.h"

bool repair_apply(const struct remedy *remedy, const char *home, const struct sources *sources,
                  struct error *err);
