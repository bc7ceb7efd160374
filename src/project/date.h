/* The day as of which a project's loose dependencies are resolved. */
#pragma once

#include "project/project.h"

struct project_date {
    const char *day;
    const char *evidence; /* where it comes from, as the plan shows it */
    bool is_upper_bound;  /* the project may be older */
};

/* A day by which that TensorFlow and all that it requires had come out. Today, if it is unknown. */
const char *date_of_release(const struct knowledge *knowledge, const char *minor);
/* The day by which common packages had wheels for that Python. Today, if it is unknown. */
const char *date_of_wheels(const struct knowledge *knowledge, const char *python);

/* From the project's own lock, or else its history, for which it runs git. `day` may be NULL. */
struct project_date date_of_project(const struct project *project);

/* Completes what date_of_project gave, once the stack is chosen. `minor` is the TensorFlow that the
 * code is for. The result always has a day. */
struct project_date date_settle(const struct knowledge *knowledge, struct project_date date,
                                const char *minor, const char *python);
