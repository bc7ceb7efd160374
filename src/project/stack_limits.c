#include "project/stack_limits.h"

#include "format/simple_index.h"
#include "util/file.h"

const struct package *stack_limits_package(const struct lock *lock, const char *name)
{
    SCOPED_POOL(scratch);
    EACH (package, lock->packages)
        if (text_equal(simple_index_project(scratch, package->name), name))
            return package;
    return NULL;
}

static bool is_fixed(const struct stack_limits *limits, const struct distribution *present,
                     struct strings asked)
{
    const char *name = present->project;
    bool is_part = stack_limits_package(limits->lock, name) &&
                   (TEXT_MATCHES_ANY(name, "tensor*", "nvidia-*", "tf-*") ||
                    (text_equal(name, "keras") && limits->lock->stack.keras == 2));
    return (is_part || site_packages_is_from(present, "conda")) &&
           requirement_allows(requirement_find(limits->pool, asked, name), present->version);
}

/* An old certifi trusts too little. Code that an old protobuf generated works with a new one, and
 * the relay is tested with its lock's numpy. */
static bool is_preferred(const struct lock *lock, const char *name)
{
    return TEXT_MATCHES_ANY(name, "certifi", "protobuf") ||
           (lock->engine && text_equal(name, "numpy"));
}

struct stack_limits stack_limits_read(struct pool *pool, const struct environment *environment,
                                      const struct lock *lock, struct strings asked)
{
    struct stack_limits limits = {
        .pool = pool, .lock = lock, .sites = site_packages_read_own(pool, environment)};
    limits.constraints =
        text_lines(pool, file_text_or_empty(pool, environment->prefix, ENVIRONMENT_CONSTRAINTS));
    STRINGS_ADD(pool, &limits.fixed, "tensorflow", "tensorflow-gpu", "tensorflow-cpu", "tf-nightly",
                "tf-nightly-gpu", "pip", "setuptools", "wheel",
                simple_index_project(pool, lock->stack.distribution));
    EACH (present, limits.sites.distributions) {
        if (is_preferred(lock, present->project))
            LIST_ADD(pool, &limits.preferred,
                     {.name = present->project, .version = present->version});
        else if (is_fixed(&limits, present, asked))
            strings_add_once(pool, &limits.fixed, present->project);
        if (!strings_contain(limits.fixed, present->project))
            continue;
        EACH (need, site_packages_dependencies(pool, &limits.sites, present))
            if (*need->specifiers)
                strings_add_once(pool, &limits.constraints,
                                 text_format(pool, "%s%s", need->project, need->specifiers));
    }
    return limits;
}

const char *stack_limits_displaced(const struct stack_limits *limits, pin_list pins,
                                   struct strings tried)
{
    SCOPED_POOL(scratch);
    EACH (present, limits->sites.distributions) {
        const char *name = present->project;
        const struct package *package = stack_limits_package(limits->lock, name);
        if (!package || pin_find(pins, name) || strings_contain(limits->fixed, name) ||
            strings_contain(tried, name))
            continue;
        /* One that an earlier solution has replaced must stay in the list, to be reproduced. */
        if (!requirement_allows(text_format(scratch, "==%s", package->version), present->version))
            return name;
        EACH (need, site_packages_dependencies(scratch, &limits->sites, present)) {
            const struct pin *pin = pin_find(pins, need->project);
            if (pin && pin->version && !requirement_allows(need->specifiers, pin->version))
                return name;
        }
    }
    return NULL;
}

void stack_limits_share_files(const struct stack_limits *limits, pin_list pins)
{
    EACH (pin, pins) {
        const struct package *package = stack_limits_package(limits->lock, pin->name);
        if (!pin->file || !package || package->source != SOURCE_PYPI ||
            !text_equal(package->version, pin->version))
            continue;
        pin->file = package->file;
        pin->sha256 = package->sha256;
        pin->size = package->size;
    }
}
