/* A finding names a cause and gives the evidence. What to do about it is in the catalogue. */
#pragma once

#include "cause/advice.h"
#include "util/json.h"

enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_ERROR };

/* Borrows its strings. */
struct finding {
    const char *cause; /* an id; compare it with text_equal */
    enum severity severity;
    const char *evidence;
    const char *fix; /* the id of the fix that applies, or NULL for the cause's usual one */
    struct facts facts;
    struct advice stored; /* only in a finding that was read from JSON */
};

typedef LIST(struct finding) finding_list;

struct finding finding_error(const char *cause, const char *fix, const char *evidence,
                             struct facts facts);
struct finding finding_warning(const char *cause, const char *fix, const char *evidence,
                               struct facts facts);

/* `summary` and `fix` are never NULL. A stored finding keeps its command, and keeps its texts too
 * unless the catalogue has that very fix. */
struct advice finding_advice(struct pool *pool, const struct finding *finding);

/* The first of the most severe, or NULL when the list is empty. */
const struct finding *finding_gravest(finding_list findings);
bool finding_has_error(finding_list findings);

/* Adds "findings" to the object. */
void finding_put_all(cJSON *object, finding_list findings);
/* Adds the gravest one's "cause", and "findings". */
void finding_put_with_cause(cJSON *object, finding_list findings);
/* Copies the object's "findings", if any, into the pool. A bad one is rejected in its document. */
finding_list finding_read_all(struct pool *pool, struct json object);
