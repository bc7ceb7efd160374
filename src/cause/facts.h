/* Named things that are known of a log or an environment. Advice is chosen and filled in by them.
 */
#pragma once

#include "format/settings.h"

struct facts {
    struct pool *pool;
    setting_list known;
};

/* The first value for a name stands. A NULL value sets nothing. Both strings are borrowed. */
void facts_set(struct facts *facts, const char *name, const char *value);
/* For a fact that has no value. */
void facts_note_if(struct facts *facts, const char *name, bool holds);
/* NULL when it is not known. */
const char *facts_get(const struct facts *facts, const char *name);
bool facts_have_all(const struct facts *facts, struct strings names);
bool facts_have_any(const struct facts *facts, struct strings names);

/* Replaces each {name}. With `for_shell`, values are quoted. NULL when one is not known. */
char *facts_fill(const struct facts *facts, const char *text, bool for_shell);
