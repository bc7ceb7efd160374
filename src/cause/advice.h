/* The catalogue, matrices/advice.json: each cause's summary and fixes, and other sentences, in the
 * user's language. It is read on first use, and serves the main thread only. */
#pragma once

#include "cause/facts.h"

/* These mark the catalogue's ids in the source, so that test_causes.py can check each one. */
#define CAUSE(id) id
#define FIX(id) id
#define SENTENCE(id) id

struct advice {
    const char *summary;
    const char *fix;
    const char *command; /* ready to paste, or NULL */
    struct facts used;   /* the facts that chose the fix and filled it in */
};

/* Call first. A NULL `language` means the locale's. If `folder` has an advice.json, its entries are
 * tried before the embedded ones. Fails when that file is bad. */
bool advice_configure(const char *folder, const char *language, struct error *err);

/* Gives the first form of `fix` whose conditions hold and whose blanks the facts can fill. `fix` in
 * the result is NULL when there is none, and `summary` is NULL for an unknown cause. */
struct advice advice_find(struct pool *pool, const char *cause, const char *fix,
                          struct facts facts);
/* Likewise for one of the "sentences". Returns the id itself when no form applies. */
const char *advice_sentence(struct pool *pool, const char *id, struct facts facts);
