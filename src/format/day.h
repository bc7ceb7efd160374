/* Days of the calendar. They are written as "2021-09-01", so strcmp orders them. */
#pragma once

#include "base/pool.h"

#include <stdbool.h>

bool day_is_valid(const char *day);
/* The first of the month that comes that many after the day's, or before it. */
const char *day_add_months(struct pool *pool, const char *day, int months);
/* In UTC. */
const char *day_today(struct pool *pool);
