#include "project/python.h"

#include "format/version.h"
#include "project/date.h"

#include <stdlib.h>
#include <string.h>

/* The project's statements that rule one Python out. */
struct conflicts {
    struct strings claims; /* on Python itself */
    struct strings wheels; /* on packages that have none for it */
};

static struct conflicts conflicts_with(const struct project *project, claim_list claims,
                                       const struct build *build, const char *python)
{
    const struct knowledge *knowledge = &project->knowledge;
    struct pool *pool = project->pool;
    struct python_target target = {.platform = build->platform, .python = python};
    struct conflicts against = {0};
    EACH (need, project->needs)
        if (need->package && !need->is_system && requirement_applies(need->marker, target) &&
            knowledge_nearest_wheel(knowledge, need->package, need->specifiers, python) &&
            requirement_overlap(need->specifiers, knowledge_tensorflow_requires(
                                                      knowledge, need->package, build->minor)))
            strings_add_once(pool, &against.wheels,
                             text_format(pool, "%s%s", need->package, need->specifiers));
    EACH (claim, claims) {
        bool is_python = text_equal(claim->package, "python");
        bool conflicts =
            is_python
                ? !requirement_overlap(claim->specifiers, text_format(pool, "==%s.*", python))
                : claim->rank == CLAIM_CODE &&
                      knowledge_nearest_wheel(knowledge, claim->package, claim->specifiers, python);
        if (conflicts)
            strings_add_once(
                pool, is_python && claim->rank <= CLAIM_PIN ? &against.claims : &against.wheels,
                text_format(pool, "%s%s", claim->package, claim->specifiers));
    }
    return against;
}

static int compare_conflicts(struct conflicts a, struct conflicts b)
{
    if (a.claims.count != b.claims.count)
        return a.claims.count < b.claims.count ? -1 : 1;
    return (a.wheels.count > b.wheels.count) - (a.wheels.count < b.wheels.count);
}

/* The newest, up to the plan's own, that packages had wheels for on the day; or else the oldest. */
static const char *python_of_day(const struct knowledge *knowledge, struct strings pythons,
                                 const char *usual, const char *day)
{
    const char *found = pythons.count ? pythons.items[0] : usual;
    EACH (python, pythons)
        if (version_compare(*python, usual) <= 0 &&
            strcmp(date_of_wheels(knowledge, *python), day) <= 0)
            found = *python;
    return found;
}

static int distance(const char *a, const char *b)
{
    return abs((int)version_field(a, 1) - (int)version_field(b, 1));
}

const char *python_choose(const struct project *project, struct python_evidence evidence,
                          const struct matrix *matrix, const struct plan *plan,
                          struct strings *reasons)
{
    struct pool *pool = project->pool;
    struct strings pythons = matrix_locked_pythons(pool, matrix, plan->build);
    bool is_kept = evidence.earlier && strings_contain(pythons, evidence.earlier);
    const char *preferred = is_kept ? evidence.earlier : plan->stack.python;
    if (!is_kept && evidence.day)
        preferred = python_of_day(&project->knowledge, pythons, preferred, evidence.day);

    struct conflicts against = conflicts_with(project, evidence.claims, plan->build, preferred);
    struct conflicts fewest = against;
    const char *best = preferred;
    for (size_t i = pythons.count; i-- > 0;) {
        const char *python = pythons.items[i];
        struct conflicts own = conflicts_with(project, evidence.claims, plan->build, python);
        int order = compare_conflicts(own, fewest);
        /* Wheels are no reason to leave a Python that has worked. */
        if (is_kept && own.claims.count >= against.claims.count)
            continue;
        if (order < 0 || (!order && distance(python, preferred) < distance(best, preferred))) {
            best = python;
            fewest = own;
        }
    }
    strings_add_all(pool, &against.claims, against.wheels);
    struct facts facts = FACTS(pool, {"python", best}, {"usual", preferred},
                               {"packages", text_join(pool, against.claims, ", ")});
    if (best != preferred)
        STRINGS_ADD(pool, reasons, advice_sentence(pool, SENTENCE("takes-other-python"), facts));
    return text_equal(best, plan->stack.python) ? NULL : best;
}
