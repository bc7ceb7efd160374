/* Says which libraries this program is linked with. The build takes one of the files in linked/. */
#pragma once

#include "base/text.h"

/* A heading, and then an indented line with each library's name and version. */
const char *linked_versions(struct pool *pool);

/* The terms of the libraries that are inside the program. */
const char *linked_notices(void);
