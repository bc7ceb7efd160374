#include "project/limits.h"

#include "format/day.h"
#include "format/simple_index.h"
#include "format/version.h"
#include "project/date.h"

#include <string.h>

/* For a compiled package whose wheels are not on record: even slow ones have them by then. */
enum { MONTHS_FOR_LATE_WHEELS = 12 };

struct need *limits_find_need(need_list needs, struct strings patterns)
{
    EACH (need, needs)
        if (text_matches_any(need->package, patterns))
            return need;
    return NULL;
}

bool limits_is_location_of(const char *location, const char *name)
{
    SCOPED_POOL(scratch);
    const char *text = simple_index_project(scratch, location);
    const char *end = text_format(scratch, "*/%s", simple_index_project(scratch, name));
    return TEXT_MATCHES_ANY(text, end, text_format(scratch, "%s-git*", end),
                            text_format(scratch, "%s@*", end));
}

const struct requirement *limits_find_line(requirement_list lines, struct strings patterns)
{
    EACH (line, lines)
        if (text_matches_any(line->project, patterns))
            return line;
    return NULL;
}

const struct package *limits_find_locked(const struct lock *lock, struct strings patterns)
{
    SCOPED_POOL(scratch);
    EACH (package, lock->packages)
        if (text_matches_any(simple_index_project(scratch, package->name), patterns))
            return package;
    return NULL;
}

static const char *narrowed(struct pool *pool, const char *specifiers, const char *limit)
{
    bool changes = !strstr(specifiers, "==") && !strstr(specifiers, limit) &&
                   requirement_overlap(specifiers, limit);
    return changes ? requirement_join(pool, specifiers, limit) : specifiers;
}

void limits_narrow(struct pool *pool, struct need *need, const char *limit)
{
    need->specifiers = narrowed(pool, need->specifiers, limit);
}

void limits_add_reason(struct pool *pool, struct strings *reasons, const char *sentence,
                       const struct need *need, struct facts facts)
{
    facts.pool = pool;
    facts_set(&facts, "place", need->place);
    facts_set(&facts, "package", need->package);
    facts_set(&facts, "specifiers", need->specifiers);
    strings_add_once(pool, reasons, advice_sentence(pool, sentence, facts));
}

static const struct package *locked(const struct limiter *limiter, const char *package)
{
    return limits_find_locked(limiter->target.lock, STRINGS(package));
}

static const char *held_by_stack(const struct limiter *limiter, const char *package)
{
    return requirement_join(
        limiter->pool, requirement_find(limiter->pool, limiter->target.lock->constraints, package),
        knowledge_tensorflow_requires(limiter->knowledge, package, limiter->target.minor));
}

static bool has_wheel(const struct limiter *limiter, const char *package, const char *specifiers)
{
    return !knowledge_nearest_wheel(limiter->knowledge, package, specifiers,
                                    limiter->target.lock->stack.python);
}

/* Some versions have a wheel for the Python, and refuse the stack's numpy. NULL if none is known.
 */
static const char *first_for_numpy(const struct limiter *limiter, const char *package)
{
    const struct package *numpy = locked(limiter, "numpy");
    return numpy ? knowledge_first_for_numpy(limiter->knowledge, package, numpy->version) : NULL;
}

/* A README gives commands for earlier releases too. */
static bool is_for_another_release(const struct limiter *limiter, const struct need *need)
{
    return need->place && text_after(text_lower(limiter->pool, need->place), "readme") &&
           !requirement_overlap(
               need->specifiers,
               knowledge_add_on(limiter->knowledge, need->package, limiter->target.minor));
}

static bool moves_with_tensorflow(const struct limiter *limiter, const char *package)
{
    return limiter->target.is_moved &&
           strings_contain(knowledge_list(limiter->knowledge, "tied"), package);
}

/* A stack holds Keras to the safest version, and a project may know that a later one works. */
static const char *limit_on_keras(const struct limiter *limiter, const struct need *need)
{
    struct pool *pool = limiter->pool;
    const char *minor = limiter->target.minor;
    const char *held = requirement_find(pool, limiter->target.lock->constraints, "keras");
    const char *works = knowledge_keras(limiter->knowledge, minor);
    if (limiter->target.is_moved)
        works = requirement_join(pool, works,
                                 knowledge_tensorflow_requires(limiter->knowledge, "keras", minor));
    if (!requirement_overlap(need->specifiers, works) ||
        requirement_overlap(need->specifiers, held))
        return requirement_join(pool, held, works);
    EACH (constraint, limiter->target.lock->constraints)
        if (text_equal(requirement_parse(pool, *constraint).project, "keras")) {
            limiter->result->keras_limit = *constraint;
            limiter->result->wider_keras_limit = text_format(pool, "keras%s", works);
        }
    return works;
}

static void relax(const struct limiter *limiter, struct need *need, const char *to,
                  struct facts why)
{
    facts_set(&why, "relaxed", to);
    limits_add_reason(limiter->pool, &limiter->result->reasons, SENTENCE("relaxed"), need, why);
    need->specifiers = to;
}

static const char *made_for(const struct limiter *limiter, const char *package, const char *minor)
{
    return requirement_join(limiter->pool, knowledge_add_on(limiter->knowledge, package, minor),
                            knowledge_cap(limiter->knowledge, package, minor));
}

/* A package that is made for one TensorFlow takes the version for the new one. */
static void move_with_tensorflow(const struct limiter *limiter, struct need *need)
{
    const char *minor = limiter->target.minor;
    const struct package *present = locked(limiter, need->package);
    if (*need->specifiers && !(present && requirement_allows(need->specifiers, present->version)))
        limits_add_reason(limiter->pool, &limiter->result->reasons,
                          SENTENCE("moves-with-tensorflow"), need,
                          FACTS(limiter->pool, {"tf", minor}));
    need->specifiers = present ? text_format(limiter->pool, "==%s", present->version)
                               : made_for(limiter, need->package, minor);
}

static void raise_for_numpy(const struct limiter *limiter, struct need *need)
{
    struct pool *pool = limiter->pool;
    const char *first = first_for_numpy(limiter, need->package);
    if (first && !requirement_overlap(need->specifiers, text_format(pool, ">=%s", first)))
        relax(limiter, need, text_format(pool, "~=%s", first),
              FACTS(pool, {"numpy", locked(limiter, "numpy")->version}));
}

/* Packages as old as a pin on numpy break on much later ones, so one that is too low rises only to
 * the first series that the limit allows. NULL for any other need. */
static const char *lowest_numpy(const struct limiter *limiter, const struct need *need,
                                const char *limit)
{
    struct pool *pool = limiter->pool;
    const char *floor = strstr(limit, ">=");
    if (!floor || !text_equal(need->package, "numpy") || limiter->target.is_moved)
        return NULL;
    const char *first = text_slice(pool, floor + 2, strcspn(floor + 2, ","));
    const char *series = text_format(pool, "==%s.*", version_minor(pool, first));
    bool is_too_low = requirement_overlap(need->specifiers, text_format(pool, "<%s", first));
    return is_too_low && has_wheel(limiter, "numpy", series) ? series : NULL;
}

/* The machines that get this plan or its lock may lack the library. */
static void raise_for_library(const struct limiter *limiter, struct need *need)
{
    const char *library = knowledge_bundled_library(limiter->knowledge, need->package);
    const char *floor = knowledge_floor(limiter->knowledge, need->package);
    if (library && !python_target_is_windows(limiter->target.lock->target) &&
        !requirement_overlap(need->specifiers, floor))
        relax(limiter, need, floor, FACTS(limiter->pool, {"library", library}));
}

void limits_fit_stack(const struct limiter *limiter, struct need *need)
{
    struct pool *pool = limiter->pool;
    const char *minor = limiter->target.minor;
    const char *python = limiter->target.lock->stack.python;
    if (moves_with_tensorflow(limiter, need->package) || is_for_another_release(limiter, need)) {
        move_with_tensorflow(limiter, need);
        return;
    }
    const char *sound = knowledge_in_place_of(limiter->knowledge, need->package, need->specifiers);
    if (*sound)
        relax(limiter, need, sound,
              FACTS(pool, {"tf", minor},
                    {"limit", text_replace(pool, need->specifiers, "==", "!=")}));
    raise_for_library(limiter, need);
    const struct package *present = locked(limiter, need->package);
    /* The stack's own version may be years from a moved project's. */
    bool is_moved = limiter->target.is_moved;
    const char *as_locked =
        present && !is_moved ? text_format(pool, "==%s", present->version) : NULL;
    const char *limit = text_equal(need->package, "keras") ? limit_on_keras(limiter, need)
                                                           : held_by_stack(limiter, need->package);
    if (present && requirement_allows(need->specifiers, present->version))
        return;
    if (is_moved)
        raise_for_numpy(limiter, need);
    const char *lowest = lowest_numpy(limiter, need, limit);
    if (!requirement_overlap(need->specifiers, limit))
        relax(limiter, need,
              lowest      ? lowest
              : as_locked ? as_locked
                          : limit,
              FACTS(pool, {"tf", minor}, {"limit", limit}));
    limits_narrow(pool, need, limit);

    const char *nearest =
        knowledge_nearest_wheel(limiter->knowledge, need->package, need->specifiers, python);
    if (nearest)
        relax(limiter, need, as_locked ? as_locked : nearest, FACTS(pool, {"python", python}));
    const char *cap = made_for(limiter, need->package, limiter->target.era);
    if (has_wheel(limiter, need->package, requirement_join(pool, need->specifiers, cap)))
        limits_narrow(pool, need, cap);
}

/* Below it, a version lacks a library that later ones bundle, or refuses the stack's numpy. */
static const char *floor_of(const struct limiter *limiter, const char *package)
{
    const char *first = first_for_numpy(limiter, package);
    return requirement_join(limiter->pool, knowledge_floor(limiter->knowledge, package),
                            first ? text_format(limiter->pool, ">=%s", first) : "");
}

bool limits_can_meet(const struct limiter *limiter, const struct need *need)
{
    const struct package *present = locked(limiter, need->package);
    if (present)
        return requirement_allows(need->specifiers, present->version);
    const char *limit = requirement_join(limiter->pool, held_by_stack(limiter, need->package),
                                         floor_of(limiter, need->package));
    return !moves_with_tensorflow(limiter, need->package) &&
           requirement_overlap(need->specifiers, limit) &&
           has_wheel(limiter, need->package, need->specifiers);
}

/* A solver that kept to the project's date would find none for the new TensorFlow. */
static const char *floor_after_move(const struct limiter *limiter, const char *package)
{
    const char *day = date_of_release(limiter->knowledge, limiter->target.minor);
    series_list series = knowledge_series(limiter->knowledge, package);
    size_t count = knowledge_series_begun(series, day);
    return count ? text_format(limiter->pool, ">=%s", series.items[count - 1].version) : "";
}

static bool is_compiled(const struct limiter *limiter, const char *package)
{
    return strings_contain(knowledge_compiled(limiter->knowledge), package);
}

/* The stack's version stands, but for a moved project's own, such as Pillow for TensorBoard. */
static bool keeps_locked_version(const struct limiter *limiter, const struct need *need)
{
    const struct package *present = locked(limiter, need->package);
    return present && requirement_allows(need->specifiers, present->version) &&
           !(limiter->target.is_moved && knowledge_has_wheels(limiter->knowledge, need->package) &&
             !*held_by_stack(limiter, need->package));
}

/* The first day whose version of the package is sure to have a wheel. */
static const char *day_for_pip(const struct limiter *limiter, const char *package)
{
    const char *day = limiter->target.day;
    if (!is_compiled(limiter, package) || knowledge_has_wheels(limiter->knowledge, package))
        return day;
    const char *usual = date_of_wheels(limiter->knowledge, limiter->target.lock->stack.python);
    const char *late = day_add_months(limiter->pool, usual, MONTHS_FOR_LATE_WHEELS);
    return strcmp(day, late) > 0 ? day : late;
}

/* The TensorFlow of the project's day, unless that is older than the stack can go with. */
static const char *era_of_day(const struct limiter *limiter)
{
    series_list series = knowledge_series(limiter->knowledge, "tensorflow");
    size_t begun = knowledge_series_begun(series, limiter->target.day);
    const char *era = limiter->target.era;
    const char *current = begun ? series.items[begun - 1].version : era;
    return version_compare(current, era) > 0 ? current : era;
}

static bool can_cap(const struct limiter *limiter, const char *package, const char *specifiers,
                    const char *cap)
{
    return requirement_overlap(specifiers, cap) &&
           has_wheel(limiter, package, requirement_join(limiter->pool, specifiers, cap));
}

struct dated_specifiers limits_for_date(const struct limiter *limiter, const struct need *need)
{
    struct pool *pool = limiter->pool;
    const char *package = need->package;
    const char *own = need->specifiers;
    if (keeps_locked_version(limiter, need) ||
        *knowledge_add_on(limiter->knowledge, package, limiter->target.minor))
        return (struct dated_specifiers){.for_pip = own, .for_solver = own};
    if (moves_with_tensorflow(limiter, package))
        return (struct dated_specifiers){
            .for_pip = own, .for_solver = narrowed(pool, own, floor_after_move(limiter, package))};

    const char *floored = narrowed(pool, own, floor_of(limiter, package));
    series_list series = knowledge_series(limiter->knowledge, package);
    if (!series.count) {
        const char *cap = knowledge_era_cap(limiter->knowledge, package, era_of_day(limiter));
        return (struct dated_specifiers){
            .for_pip = can_cap(limiter, package, floored, cap) ? narrowed(pool, own, cap) : own,
            .for_solver = floored};
    }
    /* The day's own series, or else the first after it that will do. */
    size_t begun = knowledge_series_begun(series, day_for_pip(limiter, package));
    for (size_t next = begun ? begun : 1; next < series.count; next++) {
        const char *cap = text_format(pool, "<%s", series.items[next].version);
        if (can_cap(limiter, package, floored, cap))
            return (struct dated_specifiers){
                .for_pip = narrowed(pool, own, cap),
                .for_solver = begun && next > begun ? narrowed(pool, floored, cap) : floored};
    }
    return (struct dated_specifiers){.for_pip = own, .for_solver = floored};
}
