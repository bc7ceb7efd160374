/* Poetry's ranges of versions, in pip's words. A Pipfile's are among them. */
#pragma once

#include "base/text.h"

/* ">=1.2,<2" for "^1.2"; "" for "*"; NULL for text that is no range. pip has no "or", so of
 * "~2.3 || ~2.4" this gives the alternative that reaches highest. */
const char *poetry_specifiers(struct pool *pool, const char *range);

/* The marker that holds for the Pythons in the range: "" for all, or NULL as above. */
const char *poetry_python_marker(struct pool *pool, const char *range);
