#include "cause/facts.h"

#include "base/human.h"

#include <string.h>

struct facts facts_from(struct pool *pool, const struct setting *pairs)
{
    struct facts facts = {.pool = pool};
    for (; pairs->key; pairs++)
        facts_set(&facts, pairs->key, pairs->value);
    return facts;
}

void facts_set(struct facts *facts, const char *name, const char *value)
{
    if (value && !facts_get(facts, name))
        LIST_ADD(facts->pool, &facts->known, {name, value});
}

void facts_note_if(struct facts *facts, const char *name, bool holds)
{
    facts_set(facts, name, FACT_IF(holds));
}

const char *facts_get(const struct facts *facts, const char *name)
{
    return settings_last(facts->known, name);
}

size_t facts_count(const struct facts *facts, struct strings names)
{
    size_t count = 0;
    EACH (name, names)
        count += facts_get(facts, *name) != NULL;
    return count;
}

char *facts_fill(const struct facts *facts, const char *text, bool is_command)
{
    struct text filled = {.pool = facts->pool};
    bool quotes = is_command && strchr(text, ' ');
    for (const char *brace = text; (brace = strchr(brace, '{')) && strchr(brace, '}'); brace++) {
        if (brace > text && brace[-1] == '$')
            continue;
        size_t length = strcspn(brace + 1, "}");
        const char *value = facts_get(facts, text_slice(facts->pool, brace + 1, length));
        if (!value)
            return NULL;
        text_add_bytes(&filled, text, (size_t)(brace - text));
        text_add(&filled, quotes ? human_quote(facts->pool, value) : value);
        text = brace + length + 2;
    }
    text_add(&filled, text);
    return filled.data;
}
