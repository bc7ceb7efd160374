/* pylock.toml (PEP 751), in which the solver gives its answer and is told what to prefer. */
#pragma once

#include "matrix/solution.h"

struct pylock {
    pin_list pins;  /* one file each: the wheel that suits most systems, or else the source */
    bool has_dates; /* the index said when some file was uploaded */
};

bool pylock_parse(struct pool *pool, const char *text, struct pylock *lock, struct error *err);

/* With names and versions alone. Of two pins with one name, the first counts. */
char *pylock_print(struct pool *pool, pin_list pins);
