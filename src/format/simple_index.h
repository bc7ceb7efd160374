/* Python's simple package index (PEP 503). */
#pragma once

#include "base/text.h"

/* The project's name as it stands in an index's addresses: "Keras_Applications" is
 * "keras-applications". */
char *simple_index_project(struct pool *pool, const char *name);

/* The name of the file that a link leads to. */
char *simple_index_file(struct pool *pool, const char *link);
/* The page's first link whose file matches the pattern `file`, as it is written; or NULL. */
char *simple_index_find(struct pool *pool, const char *page, const char *file);
