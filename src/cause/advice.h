/* What to tell the user about a cause, in their language, from matrices/advice.json. */
#pragma once

#include "cause/facts.h"
#include "cause/finding.h"

struct advice {
    struct json root;
    const char *language; /* "en" or "zh" */
};

bool advice_load(struct pool *pool, const char *folder, const char *language, struct advice *advice,
                 struct error *err);

/* One of the words that frame a diagnosis, such as "fix". */
const char *advice_word(const struct advice *advice, const char *id);

/* Gives the finding its summary, and the first form of `fix` whose conditions hold and whose blanks
 * the facts can fill. The facts' pool owns the text. */
struct finding advice_complete(const struct advice *advice, struct finding finding, const char *fix,
                               const struct facts *facts);

/* For a finding whose fix was written in English elsewhere: gives it its summary, and that very fix
 * in the user's language. A fix with no translation stays in English. */
struct finding advice_translate(const struct advice *advice, struct finding finding);
