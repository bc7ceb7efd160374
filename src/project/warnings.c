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
    struct facts facts = {project->pool};
    facts_set(&facts, "toolkit", cuda);
    facts_set(&facts, "gcc", cuda ? knowledge_newest_gcc(&project->knowledge, cuda) : NULL);
    facts_note_if(&facts, "windows", system_is_windows);
    finding_list findings = {0};
    for (size_t kind = 0; kind < HAZARD_KINDS; kind++)
        if (project->hazards[kind].places.count)
            LIST_ADD(project->pool, &findings,
                     {.cause = meanings[kind].cause,
                      .severity = SEVERITY_WARNING,
                      .evidence = describe(project->pool, &project->hazards[kind]),
                      .fix = meanings[kind].fix,
                      .facts = facts});
    return findings;
}
