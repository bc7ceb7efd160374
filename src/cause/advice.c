#include "cause/advice.h"

#include "platform/fs.h"
#include "platform/system.h"
#include "util/data.h"
#include "util/log.h"

#include <string.h>

/* One wording of an id, with one of its commands. */
struct form {
    const char *id;
    struct strings conditions;
    const char *text;
    const char *command; /* or NULL */
};

typedef LIST(struct form) form_list;

static struct {
    struct pool pool;
    const char *language;
    bool has_embedded;
    form_list summaries;
    form_list fix_summaries; /* by the id of the fix that they go with */
    form_list fixes;
    form_list sentences;
} catalogue = {.language = "en"};

static void add_form(form_list *forms, const char *id, struct json entry, struct json variant)
{
    const char *english = json_string(json_get(entry, "en"));
    struct form form = {.id = id,
                        .conditions = json_strings(json_get(entry, "if")),
                        .text = json_string_or(json_get(entry, catalogue.language), english),
                        .command = json_string_or(json_get(variant, "command"), NULL)};
    strings_add_all(&catalogue.pool, &form.conditions, json_strings(json_get(variant, "if")));
    LIST_ADD(&catalogue.pool, forms, form);
}

static void add_cause(struct json cause)
{
    const char *id = json_string(json_get(cause, "id"));
    add_form(&catalogue.summaries, id, json_get(cause, "summary"), cause);
    if (json_get(cause, "other_summaries").node)
        JSON_EACH (summary, json_get(cause, "other_summaries"))
            JSON_EACH (fix, json_get(summary, "for"))
                add_form(&catalogue.fix_summaries, json_string(fix), summary, summary);
    JSON_EACH (fix, json_get(cause, "fixes")) {
        const char *fix_id = json_string_or(json_get(fix, "id"), id);
        if (!json_get(fix, "commands").node)
            add_form(&catalogue.fixes, fix_id, fix, fix);
        else
            JSON_EACH (variant, json_get(fix, "commands"))
                add_form(&catalogue.fixes, fix_id, fix, variant);
    }
}

static bool load(const char *folder, struct error *err)
{
    struct json root;
    if (!data_load(&catalogue.pool, folder, "advice.json", &root, err))
        return false;
    if (json_get(root, "summaries").node) {
        log_warning("%s/advice.json has an earlier layout, so envfix uses its own.", folder);
        return true;
    }
    JSON_EACH (cause, json_get(root, "causes"))
        add_cause(cause);
    if (json_get(root, "sentences").node)
        JSON_EACH (each, json_get(root, "sentences"))
            add_form(&catalogue.sentences, json_string(json_get(each, "id")), each, each);
    return json_check(root, err);
}

bool advice_configure(const char *folder, const char *language, struct error *err)
{
    SCOPED_POOL(scratch);
    /* gettext reads the variables in this order. */
    if (!language)
        language = system_first_variable(STRINGS("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"));
    language = language ? language : system_language();
    catalogue.language = language && text_after(language, "zh") ? "zh" : "en";
    if (!folder || !fs_is_file(path_join(scratch, folder, "advice.json")))
        return true;
    return load(folder, err);
}

static struct facts facts_used(struct pool *pool, const struct form *form, struct facts facts)
{
    struct facts used = {.pool = pool};
    EACH (fact, facts.known) {
        const char *blank = text_format(pool, "{%s}", fact->key);
        if (strstr(form->text, blank) || (form->command && strstr(form->command, blank)))
            facts_set(&used, fact->key, fact->value);
        facts_note_if(&used, fact->key, strings_contain(form->conditions, fact->key));
    }
    return used;
}

/* The form's text is returned as `fix`, whichever list it is from. */
static struct advice fill(struct pool *pool, const form_list *forms, const char *id,
                          struct facts facts)
{
    struct error err;
    if (!catalogue.has_embedded && !load(NULL, &err))
        log_error(&err);
    catalogue.has_embedded = true;
    facts.pool = pool;
    EACH (form, *forms) {
        if (!text_equal(form->id, id) ||
            facts_count(&facts, form->conditions) < form->conditions.count)
            continue;
        const char *text = facts_fill(&facts, form->text, false);
        const char *command = form->command ? facts_fill(&facts, form->command, true) : NULL;
        if (text && (command || !form->command))
            return (struct advice){
                .fix = text, .command = command, .used = facts_used(pool, form, facts)};
    }
    return (struct advice){0};
}

struct advice advice_find(struct pool *pool, const char *cause, const char *fix, struct facts facts)
{
    struct advice advice = fill(pool, &catalogue.fixes, fix, facts);
    const char *usual = fill(pool, &catalogue.summaries, cause, facts).fix;
    const char *special = fill(pool, &catalogue.fix_summaries, fix, facts).fix;
    advice.summary = usual && special ? special : usual;
    return advice;
}

const char *advice_sentence(struct pool *pool, const char *id, struct facts facts)
{
    const char *text = fill(pool, &catalogue.sentences, id, facts).fix;
    return text ? text : id;
}
