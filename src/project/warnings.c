#include "project/warnings.h"

#include "format/version.h"
#include "platform/system.h"

enum { MAX_PLACES = 3, MAX_OBSTACLES = 10 };

static const struct {
    const char *cause;
    const char *fix;
} meanings[] = {
    [HAZARD_CUSTOM_OPS] = {CAUSE("custom-ops"), FIX("custom-ops")},
    [HAZARD_MEMORY_FRACTION] = {CAUSE("gpu-memory"), FIX("fixed-fraction")},
    [HAZARD_VISIBLE_DEVICES] = {CAUSE("no-device"), FIX("fixed-devices")},
    [HAZARD_PYTHON_2] = {CAUSE("python-2"), FIX("python-2")},
    [HAZARD_NAMES_GPU] = {CAUSE("no-device"), FIX("names-gpu")},
    [HAZARD_CHANNELS_FIRST] = {CAUSE("no-device"), FIX("channels-first")},
    [HAZARD_EAGER] = {CAUSE("not-relayed"), FIX("eager")},
};

static const char *describe(struct pool *pool, const struct hazard *hazard)
{
    struct strings places = hazard->places;
    struct text text = {.pool = pool};
    text_addf(&text, "%s: %s", places.items[0], hazard->quote);
    for (size_t i = 1; i < places.count && i < MAX_PLACES; i++)
        text_addf(&text, "%s %s", i == 1 ? "; also" : ",", places.items[i]);
    if (places.count > MAX_PLACES)
        text_addf(&text, " and %zu more", places.count - MAX_PLACES);
    return text.data;
}

static void add_warning(const struct project *project, enum hazard_kind kind, struct facts facts,
                        finding_list *findings)
{
    const struct hazard *hazard = &project->hazards[kind];
    if (hazard->places.count)
        LIST_ADD(project->pool, findings,
                 finding_warning(meanings[kind].cause, meanings[kind].fix,
                                 describe(project->pool, hazard), facts));
}

finding_list warnings_for(const struct project *project, const char *cuda)
{
    struct pool *pool = project->pool;
    const char *gcc = cuda ? knowledge_newest_gcc(&project->knowledge, cuda) : NULL;
    struct facts facts =
        FACTS(pool, {"toolkit", cuda}, {"gcc", gcc}, {"windows", FACT_IF(system_is_windows)});
    finding_list findings = {0};
    for (enum hazard_kind kind = HAZARD_CUSTOM_OPS; kind <= HAZARD_PYTHON_2; kind++)
        add_warning(project, kind, facts, &findings);
    return findings;
}

finding_list warnings_without_gpu(const struct project *project)
{
    finding_list findings = {0};
    add_warning(project, HAZARD_NAMES_GPU, NO_FACTS, &findings);
    if (!findings.count)
        add_warning(project, HAZARD_CHANNELS_FIRST, NO_FACTS, &findings);
    return findings;
}

/* CUDA code that TensorFlow never loads, such as a Cython module's, does not concern the relay. */
static struct finding judge_operations(const struct project *project, struct facts facts)
{
    struct pool *pool = project->pool;
    const struct hazard *cuda = &project->hazards[HAZARD_CUDA_CODE];
    const char *loads = describe(pool, &project->hazards[HAZARD_LOADS_OPS]);
    if (cuda->places.count)
        return finding_warning(CAUSE("not-relayed"), FIX("cuda-operation"),
                               text_format(pool, "%s; %s", loads, describe(pool, cuda)), facts);
    return (struct finding){.cause = CAUSE("not-relayed"),
                            .severity = SEVERITY_INFO,
                            .evidence = loads,
                            .fix = FIX("cpu-operation"),
                            .facts = facts};
}

finding_list warnings_for_relay(const struct project *project)
{
    struct facts facts = FACTS(project->pool, {"windows", FACT_IF(system_is_windows)});
    finding_list findings = {0};
    add_warning(project, HAZARD_EAGER, facts, &findings);
    if (project->hazards[HAZARD_LOADS_OPS].places.count)
        LIST_ADD(project->pool, &findings, judge_operations(project, facts));
    for (enum hazard_kind kind = HAZARD_MEMORY_FRACTION; kind <= HAZARD_PYTHON_2; kind++)
        add_warning(project, kind, facts, &findings);
    return findings;
}

/* NULL when there is none of that kind. */
static const char *list_obstacles(struct pool *pool, claim_list obstacles, bool may_not_run)
{
    struct strings uses = {0};
    size_t more = 0;
    EACH (claim, obstacles) {
        if (claim->may_not_run != may_not_run)
            continue;
        if (uses.count < MAX_OBSTACLES)
            strings_add_once(pool, &uses, text_format(pool, "%s: %s", claim->place, claim->quote));
        else
            more++;
    }
    STRINGS_ADD(pool, &uses, more ? text_format(pool, "and %zu more", more) : NULL);
    return uses.count ? text_join(pool, uses, "; ") : NULL;
}

finding_list warnings_for_obstacles(struct pool *pool, claim_list obstacles,
                                    const struct stack *stack, bool refuses)
{
    struct facts facts = FACTS(pool, {"tf", version_minor(pool, stack->tensorflow)},
                               {"written-for", stack->written_for});
    const char *certain = list_obstacles(pool, obstacles, false);
    const char *possible = list_obstacles(pool, obstacles, true);
    finding_list findings = {0};
    if (certain)
        LIST_ADD(
            pool, &findings,
            (refuses ? finding_error : finding_warning)(CAUSE("tf-too-new"), NULL, certain, facts));
    if (possible)
        LIST_ADD(pool, &findings,
                 finding_warning(CAUSE("tf-too-new"), FIX("may-not-run"), possible, facts));
    return findings;
}
