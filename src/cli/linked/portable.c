/* For the portable programs, whose texts scripts/notices writes. */
#include "cli/linked.h"

#include "base/embedded.h"

const char *linked_versions(struct pool *pool)
{
    (void)pool;
    return embedded_find("portable/versions");
}

const char *linked_notices(void)
{
    return embedded_find("portable/notices");
}
