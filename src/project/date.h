/* The day as of which a project's loose dependencies are resolved. */
#pragma once

struct project_date {
    const char *day;      /* "2021-09-01" */
    const char *evidence; /* where it comes from, as the plan shows it */
};
