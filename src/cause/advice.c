#include "cause/advice.h"

#include "util/data.h"

bool advice_load(struct pool *pool, const char *folder, const char *language, struct advice *advice,
                 struct error *err)
{
    advice->language = language;
    return data_load(pool, folder, "advice.json", &advice->root, err);
}

static const char *in_language(const struct advice *advice, struct json text)
{
    return json_string_or(json_get(text, advice->language), json_string(json_get(text, "en")));
}

const char *advice_word(const struct advice *advice, const char *id)
{
    return in_language(advice, json_get(json_get(advice->root, "words"), id));
}

struct finding advice_complete(const struct advice *advice, struct finding finding, const char *fix,
                               const struct facts *facts)
{
    struct json forms = json_get(json_get(advice->root, "fixes"), fix);
    struct json summary = json_get(json_get(advice->root, "summaries"), fix);
    if (!summary.node)
        summary = json_get(json_get(advice->root, "causes"), finding_cause_id(finding.cause));
    finding.summary = in_language(advice, summary);
    JSON_EACH (form, forms) {
        const char *command = json_string_or(json_get(form, "command"), NULL);
        finding.fix = facts_fill(facts, in_language(advice, form), false);
        finding.command = command ? facts_fill(facts, command, true) : NULL;
        if (facts_have_all(facts, json_strings(json_get(form, "if"))) && finding.fix &&
            (finding.command || !command))
            return finding;
    }
    json_reject(forms, "a list whose last form always applies");
    finding.fix = "";
    return finding;
}

struct finding advice_translate(const struct advice *advice, struct finding finding)
{
    struct json summary =
        json_get(json_get(advice->root, "causes"), finding_cause_id(finding.cause));
    struct json known = json_get(advice->root, "translations");
    struct json fix = known.node ? json_find(known, "en", finding.fix) : known;
    finding.summary = in_language(advice, summary);
    finding.fix = fix.node ? in_language(advice, fix) : finding.fix;
    return finding;
}
