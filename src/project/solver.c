#include "project/solver.h"

#include "format/day.h"
#include "format/simple_index.h"
#include "format/version.h"
#include "project/date.h"
#include "project/stack_limits.h"
#include "util/log.h"

#include <string.h>

/* The tools that build from source knew no pyproject.toml before this day. */
#define FIRST_BUILD_DAY "2020-06-01"
#define COMPLAINT_SEPARATORS TEXT_SPACE "`'\",()[]{}<>=!~;:"

struct solver {
    struct pool *pool;
    const struct solver_job *job;
    struct solution *solution; /* for the lines that are accepted so far */
    struct stack_limits stack;
    bool has_dates; /* otherwise the index gives none, and limits on versions stand for them */
    struct strings compiled;
    struct strings constraints; /* those of the project's that still hold */
    setting_list days;          /* of the packages that may be later than the solution's */
    struct strings accepted;
    struct strings unbuilt; /* packages whose setup.py has failed, so that a wheel is tried first */
};

/* One question, on top of what is accepted. */
struct attempt {
    struct strings lines;
    const char *day; /* a later one than the solution's, or NULL */
    bool drops_constraints;
    bool builds_again; /* packages that have failed to */
};

static const char *later_of(const char *a, const char *b)
{
    return a && (!b || strcmp(a, b) > 0) ? a : b;
}

static void allow_until(struct solver *solver, const char *name, const char *day)
{
    EACH (each, solver->days)
        if (text_equal(each->key, name)) {
            each->value = later_of(each->value, day);
            return;
        }
    LIST_ADD(solver->pool, &solver->days, {.key = name, .value = day});
}

/* An exact version needs no date, and a bot may have raised it long after the project's. Of an
 * exact series, the last patch has the fewest faults. */
static setting_list days_for(struct pool *pool, const struct solver *solver,
                             const struct uv_question *question, const char *day)
{
    setting_list days = {0};
    struct strings lines = {0};
    strings_add_all(pool, &lines, question->requirements);
    strings_add_all(pool, &lines, question->constraints);
    EACH (line, lines) {
        struct dependency pin = requirement_parse(pool, *line);
        const char *version = text_after(pin.specifiers, "==");
        if (version && !text_matches(version, "*,*") && text_split(pool, version, ".*").count > 1 &&
            !settings_last(days, pin.project))
            LIST_ADD(pool, &days, {.key = pin.project, .value = UV_ANY_DAY});
    }
    EACH (each, solver->days)
        if (strcmp(each->value, day) > 0 && !settings_last(days, each->key))
            LIST_ADD(pool, &days, *each);
    return days;
}

static void add_caps(struct pool *pool, const struct knowledge *knowledge, const char *day,
                     setting_list later_days, struct strings *constraints)
{
    struct strings days = {0};
    STRINGS_ADD(pool, &days, day);
    EACH (each, later_days)
        if (!text_equal(each->value, UV_ANY_DAY))
            strings_add_once(pool, &days, each->value);
    EACH (each, days)
        EACH (cap, knowledge_caps_on(knowledge, *each)) {
            const char *own = settings_last(later_days, requirement_parse(pool, *cap).project);
            if (text_equal(own ? own : day, *each))
                STRINGS_ADD(pool, constraints, *cap);
        }
}

/* uv runs a setup.py anew for each question, and gives up when one fails. */
static void note_failed_build(struct solver *solver, const char *complaint)
{
    static const char marker[] = "Failed to build `";
    const char *found = complaint ? strstr(complaint, marker) : NULL;
    if (!found)
        return;
    found += strlen(marker);
    struct dependency failed =
        requirement_parse(solver->pool, text_slice(solver->pool, found, strcspn(found, "`")));
    if (text_after(failed.specifiers, "=="))
        strings_add_once(solver->pool, &solver->unbuilt, failed.project);
}

static bool ask(struct solver *solver, struct attempt attempt, struct uv_answer *answer,
                struct error *err)
{
    SCOPED_POOL(scratch);
    const char *day = later_of(attempt.day, solver->solution->day);
    struct uv_question question = {.excluded = solver->stack.fixed};
    strings_add_all(scratch, &question.compiled, solver->compiled);
    EACH (name, solver->unbuilt)
        if (!attempt.builds_again && !pin_is_source(pin_find(solver->solution->pins, *name)))
            STRINGS_ADD(scratch, &question.compiled, *name);
    strings_add_all(scratch, &question.requirements, solver->accepted);
    strings_add_all(scratch, &question.requirements, attempt.lines);
    strings_add_all(scratch, &question.constraints, solver->stack.constraints);
    if (!attempt.drops_constraints)
        strings_add_all(scratch, &question.constraints, solver->constraints);
    LIST_ADD_ALL(scratch, &question.preferred, solver->job->earlier);
    LIST_ADD_ALL(scratch, &question.preferred, solver->stack.preferred);
    LIST_ADD_ALL(scratch, &question.preferred, solver->solution->pins);
    if (!text_equal(day, UV_ANY_DAY)) {
        setting_list days = days_for(scratch, solver, &question, day);
        if (solver->has_dates) {
            question.day = day;
            question.days = days;
        } else {
            add_caps(scratch, solver->job->knowledge, day, days, &question.constraints);
        }
    }
    log_detail("solving as of %s for %s", day, text_join(scratch, attempt.lines, ", "));
    if (!uv_resolve(solver->job->uv, &question, answer, err))
        return false;
    note_failed_build(solver, answer->complaint);
    return true;
}

static void depart(struct solver *solver, struct departure departure)
{
    LIST_ADD(solver->pool, &solver->solution->departures, departure);
}

static void drop_broken_constraints(struct solver *solver)
{
    struct strings kept = {0};
    EACH (line, solver->constraints) {
        struct dependency limit = requirement_parse(solver->pool, *line);
        const struct pin *pin = pin_find(solver->solution->pins, limit.project);
        if (pin && pin->version && !requirement_allows(limit.specifiers, pin->version))
            depart(solver, (struct departure){.asked = *line,
                                              .name = pin->name,
                                              .reason = "it conflicts with a requirement"});
        else
            STRINGS_ADD(solver->pool, &kept, *line);
    }
    solver->constraints = kept;
}

/* `line` stands for the address of any package that the attempt brings in without a file. */
static void accept(struct solver *solver, struct attempt attempt, pin_list pins, const char *line)
{
    EACH (pin, pins) {
        const struct pin *before = pin_find(solver->solution->pins, pin->name);
        if (!pin->file)
            pin->line = before && before->line ? before->line : line;
        if (attempt.day && (!before || !text_equal(before->version, pin->version)))
            allow_until(solver, pin->name, attempt.day);
    }
    solver->solution->pins = pins;
    strings_add_all(solver->pool, &solver->accepted, attempt.lines);
    if (attempt.drops_constraints)
        drop_broken_constraints(solver);
}

/* The project's constraints hold where they can. */
static bool ask_leniently(struct solver *solver, struct attempt *attempt, struct uv_answer *answer,
                          struct error *err)
{
    if (!ask(solver, *attempt, answer, err))
        return false;
    attempt->drops_constraints = answer->complaint && solver->constraints.count;
    return attempt->drops_constraints ? ask(solver, *attempt, answer, err) : true;
}

/* Accepts `text` as of the first day that will do. `complaint` is NULL if one does. */
static bool add_by_any_day(struct solver *solver, const char *text, const char *line,
                           const char **complaint, struct error *err)
{
    static const int months[] = {3, 6, 12, 24, 48};
    struct attempt attempt = {.lines = STRINGS(text)};
    struct uv_answer answer;
    if (!ask_leniently(solver, &attempt, &answer, err))
        return false;
    /* Most that fail once cannot be had on any day, which one question shows. */
    bool needs_later_day = answer.complaint;
    attempt =
        needs_later_day ? (struct attempt){.lines = attempt.lines, .day = UV_ANY_DAY} : attempt;
    if (needs_later_day && !ask_leniently(solver, &attempt, &answer, err))
        return false;
    attempt.builds_again = answer.complaint && solver->unbuilt.count;
    if (attempt.builds_again && !ask(solver, attempt, &answer, err))
        return false;
    *complaint = answer.complaint;
    if (answer.complaint)
        return true;

    for (size_t i = 0; needs_later_day && !attempt.builds_again && i < COUNT_OF(months); i++) {
        struct uv_answer sooner_answer;
        struct attempt sooner = attempt;
        sooner.day = day_add_months(solver->pool, solver->solution->day, months[i]);
        if (!ask(solver, sooner, &sooner_answer, err))
            return false;
        needs_later_day = sooner_answer.complaint;
        attempt = needs_later_day ? attempt : sooner;
        answer = needs_later_day ? answer : sooner_answer;
    }
    accept(solver, attempt, answer.lock.pins, line);
    return true;
}

static const char *reason_for(const char *complaint)
{
    static const struct setting reasons[] = {
        {"*Git executable not found*", "it needs git, which is not installed"},
        {"*Git operation failed*", "its repository cannot be fetched"},
        {"*Failed to build*", "it does not build from its source here"},
        {"*Failed to download*", "it cannot be downloaded"},
        {"*has invalid metadata*", "the solver cannot read its list of requirements"},
        {"*was not found in the*", "the index does not have it, or a package that it needs"},
        {"*there is no version of*", "the index has no such version"},
        {"*Because only * available*", "the index has no such version"},
        {"*no usable wheels*", "it has no wheel for this Python, and will not be built"},
        {"*no wheels with a matching*", "it has no wheel for this Python and system"},
        {"*depends on Python*", "it needs another Python"},
        {"*requires Python*", "it needs another Python"},
        {"*No solution found*", "it conflicts with TensorFlow or another requirement"},
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (text_matches(complaint, reasons[i].key))
            return reasons[i].value;
    return "the solver cannot read it; -v shows why";
}

static const char *without_versions(struct pool *pool, const char *text)
{
    return text_slice(pool, text, strcspn(text, "<>=!~;"));
}

/* Takes the versions off each accepted need that the complaint shows to be another's dependency.
 * Returns whether there was any. */
static bool loosen_dependencies(struct solver *solver, const char *complaint,
                                solver_need_list *loosened)
{
    struct pool *pool = solver->pool;
    const char *words = text_join(pool, text_split(pool, complaint, COMPLAINT_SEPARATORS), " ");
    size_t before = loosened->count;
    EACH (line, solver->accepted)
        EACH (need, solver->job->needs) {
            if (need->is_strict || need->is_direct || !text_equal(need->text, *line) ||
                text_equal(without_versions(pool, *line), *line) ||
                !strstr(words, text_format(pool, " depends on %s ", need->name)))
                continue;
            *line = without_versions(pool, *line);
            LIST_ADD(pool, loosened, *need);
        }
    return loosened->count > before;
}

/* pip let pins conflict until 2020, and bots raise them one at a time. To move a dependency does
 * less harm than to move, or lose, what needs it. `complaint` becomes NULL if that helps. */
static bool add_over_dependencies(struct solver *solver, const struct solver_need *need,
                                  const char **complaint, struct error *err)
{
    struct strings before = {0};
    solver_need_list loosened = {0};
    const char *latest = *complaint;
    strings_add_all(solver->pool, &before, solver->accepted);
    while (latest && loosen_dependencies(solver, latest, &loosened))
        if (!add_by_any_day(solver, need->text, need->line, &latest, err))
            return false;
    if (latest) {
        solver->accepted = before;
        return true;
    }
    EACH (each, loosened)
        depart(solver, (struct departure){
                           .asked = each->line,
                           .name = each->name,
                           .reason = text_format(solver->pool, "%s needs another", need->line)});
    *complaint = NULL;
    return true;
}

static bool add_one(struct solver *solver, const struct solver_need *need, struct error *err)
{
    const char *complaint;
    if (!add_by_any_day(solver, need->text, need->line, &complaint, err)) {
        /* The index has answered before, so it is the address that has gone. */
        if (!need->is_direct || need->is_strict || err->code != ERROR_NETWORK)
            return false;
        complaint = "Failed to download";
    }
    if (complaint && !need->is_direct && !add_over_dependencies(solver, need, &complaint, err))
        return false;
    if (!complaint)
        return true;
    if (need->is_strict) {
        error_set(err, ERROR_CLIENT, "cannot install %s: %s",
                  need->is_direct ? "a -r line" : need->text, text_trim(solver->pool, complaint));
        return error_hint(err, "The stack itself is installed. Change that line of your -r file.");
    }
    bool is_unbuilt = strings_contain(solver->job->unbuilt, need->name);
    const char *reason = reason_for(is_unbuilt ? "Failed to build" : complaint);
    const char *bare = without_versions(solver->pool, need->text);
    const char *minor = version_minor(solver->pool, solver->job->lock->stack.tensorflow);
    const char *loose =
        need->is_direct ? NULL
                        : text_format(solver->pool, "%s%s", bare,
                                      knowledge_add_on(solver->job->knowledge, need->name, minor));
    if (loose && !text_equal(bare, need->text) &&
        !add_by_any_day(solver, loose, need->line, &complaint, err))
        return false;
    depart(solver, (struct departure){.asked = need->line,
                                      .name = complaint ? NULL : need->name,
                                      .reason = reason});
    return true;
}

/* The needs that uv's complaint names are put off, so that the others get their way first. */
static bool add_all(struct solver *solver, solver_need_list needs, solver_need_list *put_off,
                    struct error *err)
{
    struct pool *pool = solver->pool;
    struct attempt attempt = {0};
    struct uv_answer answer;
    if (!needs.count)
        return true;
    EACH (need, needs)
        STRINGS_ADD(pool, &attempt.lines, need->text);
    if (!ask(solver, attempt, &answer, err))
        return false;
    if (!answer.complaint) {
        accept(solver, attempt, answer.lock.pins, NULL);
        return true;
    }
    struct strings words = text_split(pool, answer.complaint, COMPLAINT_SEPARATORS);
    solver_need_list rest = {0};
    EACH (need, needs) {
        bool is_suspect = needs.count == 1 || strings_contain(words, need->name);
        LIST_ADD(pool, is_suspect ? put_off : &rest, *need);
    }
    if (rest.count < needs.count)
        return add_all(solver, rest, put_off, err);
    solver_need_list first = {.items = rest.items, .count = rest.count / 2};
    solver_need_list second = {.items = rest.items + first.count,
                               .count = rest.count - first.count};
    return add_all(solver, first, put_off, err) && add_all(solver, second, put_off, err);
}

/* Nearly every package needs numpy, and the project's day may have none that TensorFlow accepts.
 * This finds the nearest day that does, before the others would each move to it. */
static bool find_day_for_numpy(struct solver *solver, struct error *err)
{
    const char *complaint;
    if (!solver->has_dates || !stack_limits_package(solver->job->lock, "numpy"))
        return true;
    if (!add_by_any_day(solver, "numpy", NULL, &complaint, err))
        return false;
    solver->accepted = (struct strings){0};
    solver->solution->pins = (pin_list){0};
    return true;
}

static bool add_needs(struct solver *solver, struct error *err)
{
    solver_need_list plain = {0};
    solver_need_list put_off = {0};
    EACH (need, solver->job->needs)
        if (need->is_strict && !add_one(solver, need, err))
            return false;
    EACH (need, solver->job->needs)
        if (!need->is_strict)
            LIST_ADD(solver->pool, need->is_direct ? &put_off : &plain, *need);
    if (!add_all(solver, plain, &put_off, err))
        return false;
    EACH (need, put_off)
        if (!add_one(solver, need, err))
            return false;
    return true;
}

/* A package of the stack that cannot work with the chosen ones goes back in time with them. */
static bool add_displaced(struct solver *solver, struct error *err)
{
    struct strings tried = {0};
    for (const char *name, *complaint;
         (name = stack_limits_displaced(&solver->stack, solver->solution->pins, tried));) {
        STRINGS_ADD(solver->pool, &tried, name);
        if (!add_by_any_day(solver, name, NULL, &complaint, err))
            return false;
    }
    return true;
}

/* OpenCV's four packages overwrite each other, so the fullest stands for all that are asked for. */
static bool keep_one_opencv(struct solver *solver, struct error *err)
{
    struct pool *pool = solver->pool;
    pin_list pins = {0};
    const struct pin *best = NULL;
    /* By name, "contrib" comes first, and "headless" last. */
    EACH (pin, solver->solution->pins) {
        bool is_opencv = pin->file && text_matches(pin->name, "opencv*-python*");
        if (!is_opencv || !best)
            LIST_ADD(pool, &pins, *pin);
        best = is_opencv && !best ? pin : best;
    }
    if (best && !text_ends_with(best->name, "-headless")) {
        struct uv_answer answer;
        const char *twin = text_format(pool, "%s-headless", best->name);
        struct uv_question question = {
            .requirements = STRINGS(text_format(pool, "%s==%s", twin, best->version)),
            .compiled = STRINGS(twin),
            .is_shallow = true};
        if (!uv_resolve(solver->job->uv, &question, &answer, err))
            return false;
        EACH (spare, answer.lock.pins) {
            spare->is_spare = true;
            LIST_ADD(pool, &pins, *spare);
        }
    }
    pin_sort(pins);
    solver->solution->pins = pins;
    return true;
}

/* From version 71, setuptools imports these packages in place of its own copies, and fails with
 * their old versions. */
static bool add_older_setuptools(struct solver *solver, struct error *err)
{
    static const struct setting needs[] = {
        {"packaging", ">=24"}, {"importlib-metadata", ">=6"}, {"more-itertools", ">=8.8"}};
    const struct package *own = stack_limits_package(solver->job->lock, "setuptools");
    bool is_broken = false;
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        const struct pin *pin = pin_find(solver->solution->pins, needs[i].key);
        is_broken |= pin && pin->version && !requirement_allows(needs[i].value, pin->version);
    }
    if (!is_broken || !own || version_field(own->version, 0) < 71)
        return true;
    struct uv_answer answer;
    struct uv_question question = {.requirements = STRINGS("setuptools>=64,<70"),
                                   .preferred = solver->job->earlier,
                                   .is_shallow = true};
    if (!uv_resolve(solver->job->uv, &question, &answer, err))
        return false;
    LIST_ADD_ALL(solver->pool, &solver->solution->pins, answer.lock.pins);
    return true;
}

/* Any package would do, and every index has this one. */
static bool check_for_dates(struct solver *solver, struct error *err)
{
    struct uv_answer answer;
    struct uv_question question = {
        .requirements = STRINGS("six"), .compiled = STRINGS("six"), .is_shallow = true};
    if (!uv_resolve(solver->job->uv, &question, &answer, err))
        return false;
    solver->has_dates = answer.lock.has_dates;
    if (!solver->has_dates)
        log_info("The index gives no dates, so envfix's own table of releases stands in for them.");
    return true;
}

static void set_days(struct solver *solver)
{
    struct pool *pool = solver->pool;
    const struct solver_job *job = solver->job;
    /* What goes with TensorFlow is at least as new as TensorFlow. Old code breaks on a new numpy,
     * for which every package states its limits. */
    const char *stack_day =
        date_of_release(job->knowledge, version_minor(pool, job->lock->stack.tensorflow));
    EACH (package, job->lock->packages)
        if (package_is_wheel(package) && !text_equal(package->name, "numpy"))
            allow_until(solver, simple_index_project(pool, package->name), stack_day);
    EACH (name, knowledge_list(job->knowledge, "tied"))
        allow_until(solver, *name, stack_day);
    allow_until(solver, "setuptools", FIRST_BUILD_DAY);
    allow_until(solver, "wheel", FIRST_BUILD_DAY);
    EACH (pin, job->earlier)
        allow_until(solver, pin->name, UV_ANY_DAY);
    EACH (pin, solver->stack.preferred)
        allow_until(solver, pin->name, UV_ANY_DAY);
}

bool solver_run(const struct solver_job *job, struct solution *solution, struct error *err)
{
    struct pool *pool = job->uv->pool;
    struct solver solver = {
        .pool = pool, .job = job, .solution = solution, .constraints = job->constraints};
    struct strings asked = {0};
    EACH (need, job->needs)
        STRINGS_ADD(pool, &asked, need->is_direct ? NULL : need->text);
    solver.stack = stack_limits_read(pool, job->uv->job.environment, job->lock, asked);
    EACH (line, knowledge_faulty(job->knowledge)) {
        struct dependency sound = requirement_parse(pool, *line);
        if (requirement_overlap(requirement_find(pool, asked, sound.project), sound.specifiers))
            STRINGS_ADD(pool, &solver.stack.constraints, *line);
    }
    strings_add_all(pool, &solver.compiled, knowledge_compiled(job->knowledge));
    strings_add_all(pool, &solver.compiled, job->unbuilt);
    EACH (pin, job->earlier)
        if (pin->file && !pin_is_source(pin) && !text_ends_with(pin->file, "-any.whl") &&
            requirement_allows(requirement_find(pool, asked, pin->name), pin->version))
            STRINGS_ADD(pool, &solver.compiled, pin->name);
    solution->pins = (pin_list){0};
    solution->departures.count = 0;
    set_days(&solver);
    if (!check_for_dates(&solver, err) || !find_day_for_numpy(&solver, err))
        return false;
    if (!add_needs(&solver, err) || !add_displaced(&solver, err))
        return false;
    stack_limits_share_files(&solver.stack, solution->pins);
    return add_older_setuptools(&solver, err) && keep_one_opencv(&solver, err);
}
