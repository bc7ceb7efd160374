/* What `pip list` and `conda list` print, and conda's way to ask for a package. */
#pragma once

#include "base/text.h"

struct listed_package {
    const char *name;       /* as it is written */
    const char *specifiers; /* in pip's words, or "" */
    const char *build;      /* conda's, or NULL */
    bool is_from_conda;
    size_t line;
};

typedef LIST(struct listed_package) package_listing;

/* "conda-forge::numpy=1.16.4=py36_0", "numpy 1.16" or "numpy>=1.16". `name` is "" for other text.
 */
struct listed_package package_list_parse_conda(struct pool *pool, const char *spec);

/* The table of `pip list`, or `conda list` as a table, with --export or with --explicit. Lines that
 * are no rows, such as a prompt, are passed over. The result is empty for any other text. */
package_listing package_list_parse(struct pool *pool, const char *text);
