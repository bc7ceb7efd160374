/* The code in a Jupyter notebook. */
#pragma once

#include "base/error.h"

struct cell {
    const char *source;
    LIST(size_t) lines; /* for each line of the source, where the notebook's file has it */
};

typedef LIST(struct cell) cell_list;

/* Appends the code cells of format 3 or 4. An error does not name the file. */
bool notebook_read_code(struct pool *pool, const char *text, cell_list *cells, struct error *err);
