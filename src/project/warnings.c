#include "project/warnings.h"

#include "platform/system.h"

enum { MAX_PLACES = 3 };

static const struct {
    const char *cause;
    const char *fix;
} meanings[HAZARD_KINDS] = {
    [HAZARD_CUSTOM_OPS] = {CAUSE("custom-ops"), FIX("custom-ops")},
    [HAZARD_MEMORY_FRACTION] = {CAUSE("gpu-memory"), FIX("fixed-fraction")},
    [HAZARD_VISIBLE_DEVICES] = {CAUSE("no-device"), FIX("fixed-devices")},
    [HAZARD_PYTHON_2] = {CAUSE("python-2"), FIX("python-2")},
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

finding_list warnings_for(const struct project *project, const char *cuda)
{
    struct pool *pool = project->pool;
    const char *gcc = cuda ? knowledge_newest_gcc(&project->knowledge, cuda) : NULL;
    struct facts facts =
        FACTS(pool, {"toolkit", cuda}, {"gcc", gcc}, {"windows", FACT_IF(system_is_windows)});
    finding_list findings = {0};
    for (size_t kind = 0; kind < HAZARD_KINDS; kind++)
        if (project->hazards[kind].places.count)
            LIST_ADD(pool, &findings,
                     finding_warning(meanings[kind].cause, meanings[kind].fix,
                                     describe(pool, &project->hazards[kind]), facts));
    return findings;
}
