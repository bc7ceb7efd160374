#include "project/date.h"

#include "format/day.h"
#include "format/version.h"
#include "project/history.h"

#include <string.h>

enum { MONTHS_TO_SETTLE = 2, MONTHS_TO_WHEELS = 6 };

/* Today, where `day` is NULL or the result has not come yet. */
static const char *months_after(struct pool *pool, const char *day, int months)
{
    const char *now = day_today(pool);
    const char *then = day ? day_add_months(pool, day, months) : now;
    return strcmp(then, now) < 0 ? then : now;
}

const char *date_of_release(const struct knowledge *knowledge, const char *minor)
{
    return months_after(knowledge->pool, knowledge_began(knowledge, "tensorflow", minor),
                        MONTHS_TO_SETTLE);
}

const char *date_of_wheels(const struct knowledge *knowledge, const char *python)
{
    return months_after(knowledge->pool, knowledge_python_began(knowledge, python),
                        MONTHS_TO_WHEELS);
}

struct project_date date_of_project(const struct project *project)
{
    struct pool *pool = project->pool;
    if (project->locked_on && day_is_valid(project->locked_on))
        return (struct project_date){
            .day = project->locked_on,
            .evidence =
                text_format(pool, "the last day in the lock, at %s", project->locked_on_place)};
    struct commit commit = history_last_change(project);
    if (!commit.day)
        return (struct project_date){0};
    return (struct project_date){
        .day = commit.day,
        .evidence = text_format(pool, "commit %s, %s%s", commit.id,
                                commit.is_cut_off ? "where this shallow clone's history ends"
                                                  : "the last to change code or requirements",
                                commit.has_later_fixes ? ", apart from small fixes" : ""),
        .is_upper_bound = commit.is_cut_off};
}

/* A release that was replaced within weeks gets the time to settle all the same. */
static struct project_date time_of_release(const struct knowledge *knowledge, const char *minor)
{
    struct pool *pool = knowledge->pool;
    const char *settled = date_of_release(knowledge, minor);
    EACH (series, knowledge_series(knowledge, "tensorflow"))
        if (version_compare(series->version, minor) > 0 && strcmp(series->began, settled) >= 0)
            return (struct project_date){
                .day = series->began,
                .evidence = text_format(pool, "the time of TensorFlow %s, until %s came out", minor,
                                        series->version)};
    return (struct project_date){
        .day = day_today(pool),
        .evidence = text_format(pool, "today, since TensorFlow %s is still current", minor)};
}

struct project_date date_settle(const struct knowledge *knowledge, struct project_date date,
                                const char *minor, const char *python)
{
    struct pool *pool = knowledge->pool;
    struct project_date usual = time_of_release(knowledge, minor);
    if (!date.day || (date.is_upper_bound && strcmp(usual.day, date.day) < 0))
        date = usual;

    const char *first = date_of_wheels(knowledge, python);
    const char *why = text_format(pool, "common packages had wheels for Python %s", python);
    /* Bots raise pins. TensorFlow 1 is content with older packages, and 2 brings a newer numpy. */
    const char *released = knowledge_began(knowledge, "tensorflow", minor);
    if (version_field(minor, 0) >= 2 && released && strcmp(released, first) > 0) {
        first = released;
        why = text_format(pool, "TensorFlow %s came out", minor);
    }
    if (strcmp(date.day, first) >= 0)
        return date;
    return (struct project_date){.day = first,
                                 .evidence =
                                     text_format(pool, "when %s; the project dates from %s: %s",
                                                 why, date.day, date.evidence)};
}
