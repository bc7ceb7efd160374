#include "project/date.h"

#include "format/version.h"
#include "project/history.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MONTHS_TO_SETTLE = 2, MONTHS_TO_WHEELS = 6 };

bool date_is_valid(const char *day)
{
    static const char form[] = "0000-00-00";
    static const long lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    for (size_t i = 0; i < sizeof form; i++)
        if (form[i] == '0' ? day[i] < '0' || day[i] > '9' : day[i] != form[i])
            return false;
    long year = strtol(day, NULL, 10);
    long month = strtol(day + strlen("0000-"), NULL, 10);
    long number = strtol(day + strlen("0000-00-"), NULL, 10);
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return year && month >= 1 && month <= 12 && number >= 1 &&
           number <= lengths[month - 1] + (month == 2 && is_leap);
}

const char *date_add_months(struct pool *pool, const char *day, int months)
{
    char *rest;
    long year = strtol(day, &rest, 10);
    long month = year * 12 + strtol(rest + (*rest == '-'), NULL, 10) - 1 + months;
    return text_format(pool, "%04ld-%02ld-01", month / 12, month % 12 + 1);
}

static const char *today(struct pool *pool)
{
    char day[sizeof "0000-00-00"] = "";
    time_t now = time(NULL);
    strftime(day, sizeof day, "%Y-%m-%d", gmtime(&now));
    return text_copy(pool, day);
}

/* Today, where `day` is NULL or the result has not come yet. */
static const char *months_after(struct pool *pool, const char *day, int months)
{
    const char *now = today(pool);
    const char *then = day ? date_add_months(pool, day, months) : now;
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
    if (project->locked_on && date_is_valid(project->locked_on))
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
        .day = today(pool),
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
