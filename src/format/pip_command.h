/* `pip install` in a line of a notebook, a Dockerfile or a README. */
#pragma once

#include "base/text.h"

struct pip_command {
    struct strings packages; /* requirements, addresses and paths */
    struct strings files;    /* those after -r */
};

/* What the line's `pip install` commands ask for. A sentence that only starts like one gives
 * nothing, and neither does a word that holds a variable. */
struct pip_command pip_command_parse(struct pool *pool, const char *line);
