#include "setup/retry.h"

#include "format/day.h"
#include "format/version.h"
#include "util/log.h"

#include <string.h>

/* Each try of another release may cost a download of gigabytes. */
enum { MAX_RELEASES_TRIED = 2, MONTHS_BACK = 12, MONTHS_ON = 6 };

/* What takes the place of --tf and --as-of. `day` may be NULL. */
struct retry {
    const char *minor;
    const char *day;
};

typedef LIST(struct retry) retry_list;

static const char *earlier_of(const char *a, const char *b)
{
    return strcmp(a, b) < 0 ? a : b;
}

static const char *day_of_release(const struct planning *planning, const char *minor)
{
    return date_of_release(&planning->project->knowledge, minor);
}

/* The newest of the candidates that had come out by the day, or else the oldest. It never
 * moves up to Keras 3, with which old code can be imported and then fails. */
static const char *release_on(const struct planning *planning, const char *day)
{
    const char *found = NULL;
    EACH (minor, planning->choice.candidates)
        if (!found || (strcmp(day_of_release(planning, *minor), day) <= 0 &&
                       stack_usual_keras(*minor) <= stack_usual_keras(planning->plan.build->minor)))
            found = *minor;
    return found;
}

/* From a message such as "requires TensorFlow version >= 2.15.0; Detected version 2.13.1". */
static const char *release_asked_for(const struct planning *planning, const char *message)
{
    const char *lower = text_lower(planning->pool, message);
    const char *rest = strstr(lower, "requires tensorflow");
    if (!rest)
        return NULL;
    const char *least = version_minor(planning->pool, rest + strcspn(rest, TEXT_DIGITS));
    EACH (minor, planning->choice.candidates)
        if (version_is_valid(least) && version_compare(*minor, least) >= 0)
            return *minor;
    return NULL;
}

static void add_releases(const struct planning *planning, const char *message, retry_list *retries)
{
    struct pool *pool = planning->pool;
    const char *own = planning->plan.build->minor;
    const char *day = planning->choice.date.day;
    const char *year_before =
        day_add_months(pool, earlier_of(day, day_of_release(planning, own)), -MONTHS_BACK);
    const char *const minors[] = {release_asked_for(planning, message), release_on(planning, day),
                                  release_on(planning, year_before)};
    struct strings taken = {0};
    for (size_t i = 0; i < COUNT_OF(minors) && taken.count < MAX_RELEASES_TRIED; i++)
        if (minors[i] && !text_equal(minors[i], own))
            strings_add_once(pool, &taken, minors[i]);
    EACH (minor, taken) {
        const char *its_time = day_add_months(pool, day_of_release(planning, *minor), MONTHS_ON);
        bool is_long_before = version_compare(*minor, own) < 0 && strcmp(its_time, day) < 0;
        LIST_ADD(pool, retries, {.minor = *minor, .day = is_long_before ? its_time : NULL});
    }
}

static retry_list list_retries(const struct planning *planning, const char *message)
{
    struct pool *pool = planning->pool;
    const char *minor = planning->plan.build->minor;
    const char *day = planning->choice.date.day;
    bool blames_tensorflow = TEXT_MATCHES_ANY(text_lower(pool, message), "*tensorflow*", "*keras*");
    retry_list retries = {0};
    if (planning->options->as_of)
        return retries;
    if (blames_tensorflow && !planning->is_release_given && !planning->plan.stack.written_for)
        add_releases(planning, message, &retries);
    /* No day changes what TensorFlow itself has. */
    if (TEXT_MATCHES_ANY(message, "*module 'tensorflow.*", "*module 'tensorflow'*",
                         "*module 'tensorflow_core*", "*: from tensorflow.*",
                         "*TypeError: tensorflow.*"))
        return retries;
    LIST_ADD(pool, &retries, {.minor = minor, .day = day_add_months(pool, day, -MONTHS_BACK)});
    if (!blames_tensorflow)
        LIST_ADD(pool, &retries, {.minor = minor, .day = day_add_months(pool, day, MONTHS_ON)});
    return retries;
}

static bool install_anew(const struct setup *first, const struct plan_options *options,
                         struct setup *next, struct error *err)
{
    const struct planning *planning = &first->planning;
    const struct install_job *job = &first->install;
    *next = (struct setup){.install = {.home = job->home, .sources = job->sources, .force = true},
                           .drops_packages = true};
    if (!planning_open(planning->pool, planning->matrix.folder, options, &next->planning, err))
        return false;
    if (!setup_plan(next, planning->project->folder, job->prefix, err))
        return false;
    const struct plan *plan = &next->planning.plan;
    if (!plan->lock || (plan->verdict == VERDICT_UNSUPPORTED && !options->allow_unsupported))
        return planning_refuse(&next->planning, err);
    log_info("Stack: %s", stack_describe(planning->pool, &plan->stack));
    if (!setup_install(next, err) || !setup_add_requirements(next, err))
        return false;
    next->result.kept = first->result.kept;
    return true;
}

static bool try_one(const struct setup *first, struct retry retry, struct setup *next,
                    struct error *err)
{
    const struct planning *planning = &first->planning;
    struct plan_options *options = POOL_NEW(planning->pool, struct plan_options);
    *options = *planning->options;
    options->tensorflow = retry.minor;
    options->as_of = retry.day;
    options->written_for = planning->plan.stack.written_for;
    options->is_retry = true;
    if (text_equal(retry.minor, planning->plan.build->minor))
        log_info("Trying the packages of %s instead.", retry.day);
    else
        log_info("Trying TensorFlow %s instead.", retry.minor);
    return install_anew(first, options, next, err);
}

bool retry_project(struct setup *setup, struct error *err)
{
    const struct planning *planning = &setup->planning;
    const char *fault = setup->synced.version_fault;
    if (!fault || planning->request.earlier || planning->is_guest ||
        setup->install.sources->options.offline || !setup->result.was_built)
        return true;
    retry_list retries = list_retries(planning, fault);
    if (!retries.count)
        return true;
    log_info("These versions do not suit the project: %s", fault);
    struct setup next;
    EACH (retry, retries) {
        bool is_installed = try_one(setup, *retry, &next, err);
        if (is_installed && !next.synced.version_fault &&
            !finding_has_error(next.synced.findings)) {
            *setup = next;
            return true;
        }
        if (!is_installed && err->code == ERROR_CANCELLED)
            return false;
        log_info("That fails too: %s",
                 is_installed ? next.synced.findings.items[0].evidence : err->message);
    }
    log_info("Going back to the first choice.");
    if (!install_anew(setup, planning->options, &next, err))
        return false;
    *setup = next;
    return true;
}
