#include "cause/facts.h"

#include "base/human.h"

#include <string.h>

void facts_set(struct facts *facts, const char *name, const char *value)
{
    if (value && !facts_get(facts, name))
        LIST_ADD(facts->pool, &facts->known, {name, value});
}

void facts_note_if(struct facts *facts, const char *name, bool holds)
{
    facts_set(facts, name, holds ? "" : NULL);
}

const char *facts_get(const struct facts *facts, const char *name)
{
    return settings_last(facts->known, name);
}

static size_t count_known(const struct facts *facts, struct strings names)
{
    size_t count = 0;
    EACH (name, names)
        count += facts_get(facts, *name) != NULL;
    return count;
}

bool facts_have_all(const struct facts *facts, struct strings names)
{
    return count_known(facts, names) == names.count;
}

bool facts_have_any(const struct facts *facts, struct strings names)
{
    return count_known(facts, names) > 0;
}

char *facts_fill(const struct facts *facts, const char *text, bool for_shell)
{
    struct text filled = {.pool = facts->pool};
    for (const char *brace; (brace = strchr(text, '{')) && strchr(brace, '}');) {
        size_t length = strcspn(brace + 1, "}");
        const char *value = facts_get(facts, text_slice(facts->pool, brace + 1, length));
        if (!value)
            return NULL;
        text_add_bytes(&filled, text, (size_t)(brace - text));
        text_add(&filled, for_shell ? human_quote(facts->pool, value) : value);
        text = brace + length + 2;
    }
    text_add(&filled, text);
    return filled.data;
}
