/* The day as of which a project's loose dependencies are resolved. */
#pragma once

#include <stdbool.h>

struct project_date {
    const char *day;      /* "2021-09-01" */
    const char *evidence; /* where it comes from, as the plan shows it */
};

/* Whether it is a day of the calendar, written as YYYY-MM-DD. */
bool date_is_valid(const char *day);
