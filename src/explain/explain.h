/* From a log to its one cause. The rules are in matrices/logs.json. */
#pragma once

#include "cause/advice.h"
#include "explain/scanner.h"

struct explainer {
    const struct matrix *matrix;
    const struct advice *advice;
    struct json rules;
    struct scanner *scanner; /* feed it the log */
};

struct explanation {
    finding_list findings; /* the cause first; after an undetermined one, the candidates by rank */
    bool fell_back;        /* TensorFlow carried on without the GPU */
};

bool explain_start(struct pool *pool, const struct matrix *matrix, const struct advice *advice,
                   struct explainer *explainer, struct error *err);
/* `environment` is the one that the log came from, for the fix's command, or NULL. */
bool explain_finish(const struct explainer *explainer, const char *environment,
                    struct explanation *explanation, struct error *err);
