#include "cause/finding.h"

static const char *const severity_ids[] = {"info", "warning", "error"};

struct finding finding_error(const char *cause, const char *fix, const char *evidence,
                             struct facts facts)
{
    return (struct finding){.cause = cause,
                            .severity = SEVERITY_ERROR,
                            .evidence = evidence,
                            .fix = fix,
                            .facts = facts};
}

struct finding finding_warning(const char *cause, const char *fix, const char *evidence,
                               struct facts facts)
{
    struct finding finding = finding_error(cause, fix, evidence, facts);
    finding.severity = SEVERITY_WARNING;
    return finding;
}

static const char *fix_id(const struct finding *finding)
{
    return finding->fix || finding->stored.fix ? finding->fix : finding->cause;
}

struct advice finding_advice(struct pool *pool, const struct finding *finding)
{
    const struct advice *stored = &finding->stored;
    struct advice advice = advice_find(pool, finding->cause, fix_id(finding), finding->facts);
    if (!advice.summary || (!advice.fix && finding->fix && stored->summary))
        advice.summary = stored->summary ? stored->summary : "";
    if (!advice.fix)
        advice = (struct advice){.summary = advice.summary,
                                 .fix = stored->fix ? stored->fix : "",
                                 .used = finding->facts};
    advice.command = stored->fix ? stored->command : advice.command;
    return advice;
}

const struct finding *finding_gravest(finding_list findings)
{
    const struct finding *gravest = NULL;
    EACH (finding, findings)
        if (!gravest || finding->severity > gravest->severity)
            gravest = finding;
    return gravest;
}

bool finding_has_error(finding_list findings)
{
    return findings.count && finding_gravest(findings)->severity == SEVERITY_ERROR;
}

void finding_put_all(cJSON *object, finding_list findings)
{
    SCOPED_POOL(scratch);
    cJSON *list = cJSON_AddArrayToObject(object, "findings");
    EACH (finding, findings) {
        struct advice advice = finding_advice(scratch, finding);
        cJSON *item = json_append_object(list);
        json_put_string(item, "cause", finding->cause);
        json_put_string(item, "severity", severity_ids[finding->severity]);
        json_put_string(item, "summary", advice.summary);
        json_put_string(item, "evidence", finding->evidence);
        cJSON *fix = cJSON_AddObjectToObject(item, "fix");
        json_put_string(fix, "text", advice.fix);
        json_put_string(fix, "command", advice.command);
        /* With these two, whoever reads the finding back can show it in their own language. */
        json_put_string(fix, "id", fix_id(finding));
        cJSON *facts = cJSON_AddObjectToObject(fix, "facts");
        EACH (fact, advice.used.known)
            json_put_string(facts, fact->key, fact->value);
    }
}

void finding_put_with_cause(cJSON *object, finding_list findings)
{
    json_put_string(object, "cause",
                    findings.count ? finding_gravest(findings)->cause : CAUSE("none"));
    finding_put_all(object, findings);
}

static enum severity read_severity(struct json value)
{
    for (size_t i = 0; i < COUNT_OF(severity_ids); i++)
        if (text_equal(severity_ids[i], json_string(value)))
            return (enum severity)i;
    json_reject(value, "\"error\", \"warning\" or \"info\"");
    return SEVERITY_ERROR;
}

static const char *copy_or_null(struct pool *pool, struct json value)
{
    return value.node ? text_copy(pool, json_string(value)) : NULL;
}

finding_list finding_read_all(struct pool *pool, struct json object)
{
    finding_list findings = {0};
    if (!json_get(object, "findings").node)
        return findings;
    JSON_EACH (item, json_get(object, "findings")) {
        struct json fix = json_get(item, "fix");
        struct json facts = json_get(fix, "facts");
        struct finding finding = {
            .cause = text_copy(pool, json_string(json_get(item, "cause"))),
            .severity = read_severity(json_get(item, "severity")),
            .evidence = text_copy(pool, json_string(json_get(item, "evidence"))),
            .fix = copy_or_null(pool, json_get(fix, "id")),
            .facts.pool = pool,
            .stored.summary = copy_or_null(pool, json_get(item, "summary")),
            .stored.fix = text_copy(pool, json_string(json_get(fix, "text"))),
            .stored.command = copy_or_null(pool, json_get(fix, "command")),
        };
        for (const cJSON *fact = cJSON_IsObject(facts.node) ? facts.node->child : NULL; fact;
             fact = fact->next)
            facts_set(&finding.facts, text_copy(pool, fact->string),
                      copy_or_null(pool, json_get(facts, fact->string)));
        LIST_ADD(pool, &findings, finding);
    }
    return findings;
}
