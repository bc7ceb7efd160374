#include "project/dependencies.h"

#include "base/path.h"
#include "format/simple_index.h"
#include "format/url.h"

#include <string.h>

struct settler {
    struct pool *pool;
    const struct project *project;
    const struct knowledge *knowledge;
    struct dependency_target target;
    need_list needs;                  /* each package once */
    struct strings for_other_targets; /* packages whose markers do not hold */
    struct dependencies result;
};

PRINTF_LIKE(2, 3) static void explain(struct settler *settler, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add_once(settler->pool, &settler->result.reasons,
                     text_vformat(settler->pool, format, arguments));
    va_end(arguments);
}

static bool matches_any(const char *name, struct strings patterns)
{
    EACH (pattern, patterns)
        if (name && text_matches(name, *pattern))
            return true;
    return false;
}

static const struct package *locked(const struct settler *settler, struct strings patterns)
{
    EACH (package, settler->target.lock->packages)
        if (matches_any(simple_index_project(settler->pool, package->name), patterns))
            return package;
    return NULL;
}

static struct need *needed(const struct settler *settler, struct strings patterns)
{
    EACH (need, settler->needs)
        if (matches_any(need->package, patterns))
            return need;
    return NULL;
}

static bool is_users(const struct settler *settler, struct strings patterns)
{
    EACH (line, settler->target.users)
        if (matches_any(line->project, patterns))
            return true;
    return false;
}

static struct strings just(const char **name)
{
    return (struct strings){name, *name != NULL};
}

/* An exact version stays as it is, and so does a range that the limit would leave empty. */
static void narrow(struct pool *pool, struct need *need, const char *limit)
{
    if (!strstr(need->specifiers, "==") && !strstr(need->specifiers, limit) &&
        requirement_overlap(need->specifiers, limit))
        need->specifiers = requirement_join(pool, need->specifiers, limit);
}

static bool is_imported(const struct settler *settler, const char *package)
{
    EACH (import, settler->project->imports)
        if (text_equal(simple_index_project(settler->pool, import->module), package))
            return true;
    return false;
}

static void take_declared(struct settler *settler)
{
    struct strings left_out = knowledge_list(settler->knowledge, "left_out");
    struct strings back_ends = knowledge_list(settler->knowledge, "back_ends");
    EACH (need, settler->project->needs) {
        struct need *earlier = needed(settler, just(&need->package));
        /* Most of an exported conda environment is not Python at all. */
        bool is_foreign =
            need->is_from_conda && !knowledge_has_package(settler->knowledge, need->package) &&
            (!is_imported(settler, need->package) || strings_contain(back_ends, need->package));
        if (is_foreign || is_users(settler, just(&need->package)) || text_equal(need->package, ""))
            continue;
        if (!requirement_applies(need->marker, settler->target.lock->target))
            STRINGS_ADD(settler->pool, &settler->for_other_targets, need->package);
        else if (matches_any(need->package, left_out))
            explain(settler, "%s: %s is left out, because it does not belong in this stack.",
                    need->place, need->package);
        else if (need->is_local && settler->target.is_image)
            explain(settler, "%s is left out, because an image's build cannot see it.",
                    need->place);
        else if (earlier && text_equal(earlier->marker, need->marker))
            narrow(settler->pool, earlier, need->specifiers);
        else
            LIST_ADD(settler->pool, &settler->needs, *need);
    }
}

static void add_need(struct settler *settler, const char *package, const char *place)
{
    LIST_ADD(settler->pool, &settler->needs, {package, "", "", "", .place = place});
}

static struct settled_import settle_import(struct settler *settler, const struct import *import,
                                           struct strings back_ends)
{
    struct pool *pool = settler->pool;
    struct strings providers = knowledge_providers(settler->knowledge, import->module);
    const char *package = providers.count ? providers.items[0] : NULL;
    const char *name = simple_index_project(pool, import->module);
    STRINGS_ADD(pool, &providers, name, text_format(pool, "py%s", name),
                text_format(pool, "python-%s", name), text_format(pool, "%s-python", name));
    if (text_equal(name, "tensorflow") || locked(settler, providers) ||
        needed(settler, providers) || is_users(settler, providers))
        return (struct settled_import){import, IMPORT_PROVIDED, package};
    bool is_optional = import->is_optional;
    EACH (other, settler->for_other_targets)
        is_optional |= matches_any(*other, providers);
    if (is_optional || strings_contain(back_ends, import->module))
        return (struct settled_import){import, IMPORT_OPTIONAL, package};
    if (package)
        add_need(settler, package, import->place);
    return (struct settled_import){import, package ? IMPORT_ADDED : IMPORT_UNKNOWN, package};
}

static void narrow_for_code(struct settler *settler)
{
    EACH (claim, settler->project->claims) {
        struct strings name = just(&claim->package);
        if (claim->rank != CLAIM_CODE || text_equal(claim->package, "tensorflow") ||
            is_users(settler, name))
            continue;
        const struct package *present = locked(settler, name);
        bool is_met = present && requirement_allows(claim->specifiers, present->version);
        if (!needed(settler, name) && !is_met && !text_equal(claim->package, "keras"))
            add_need(settler, claim->package, claim->place);
        struct need *need = needed(settler, name);
        if (need && !is_met)
            narrow(settler->pool, need, claim->specifiers);
    }
}

/* A stack holds Keras to the safest version, and a project may know that a later one works. */
static const char *limit_on_keras(struct settler *settler, const struct need *need,
                                  const char *held)
{
    const char *works = knowledge_keras(settler->knowledge, settler->target.minor);
    if (!requirement_overlap(need->specifiers, works) ||
        requirement_overlap(need->specifiers, held))
        return requirement_join(settler->pool, held, works);
    EACH (constraint, settler->target.lock->constraints)
        if (text_equal(requirement_parse(settler->pool, *constraint).project, "keras")) {
            settler->result.keras_limit = *constraint;
            settler->result.wider_keras_limit = text_format(settler->pool, "keras%s", works);
        }
    return works;
}

static void relax(struct settler *settler, struct need *need, const char *to, const char *why)
{
    explain(settler, "%s: %s%s is relaxed to %s%s, because %s.", need->place, need->package,
            need->specifiers, need->package, to, why);
    need->specifiers = to;
}

static void narrow_for_stack(struct settler *settler, struct need *need)
{
    struct pool *pool = settler->pool;
    const struct knowledge *knowledge = settler->knowledge;
    const struct lock *lock = settler->target.lock;
    const char *minor = settler->target.minor;
    const char *python = lock->stack.python;
    const struct package *present = locked(settler, just(&need->package));
    const char *as_locked = present ? text_format(pool, "==%s", present->version) : NULL;
    const char *held = requirement_find(pool, lock->constraints, need->package);
    bool is_keras = text_equal(need->package, "keras");
    const char *limit =
        is_keras ? limit_on_keras(settler, need, held)
                 : requirement_join(pool, held,
                                    knowledge_tensorflow_requires(knowledge, need->package, minor));
    if (present && requirement_allows(need->specifiers, present->version))
        return;
    if (!requirement_overlap(need->specifiers, limit))
        relax(settler, need, present ? as_locked : limit,
              text_format(pool, "TensorFlow %s needs %s", minor, limit));
    narrow(pool, need, limit);

    const char *nearest =
        knowledge_nearest_wheel(knowledge, need->package, need->specifiers, python);
    if (nearest)
        relax(settler, need, present ? as_locked : nearest,
              text_format(pool, "it has no wheel for Python %s", python));
    const char *cap = knowledge_cap(knowledge, need->package, minor);
    const char *capped = requirement_join(pool, need->specifiers, cap);
    if (!knowledge_nearest_wheel(knowledge, need->package, capped, python))
        narrow(pool, need, cap);
}

static void add_companions(struct settler *settler, struct need of)
{
    struct strings limits = knowledge_companions(settler->knowledge, of.package, of.specifiers);
    EACH (text, limits) {
        struct dependency limit = requirement_parse(settler->pool, *text);
        if (is_users(settler, just(&limit.project)))
            continue;
        if (!needed(settler, just(&limit.project)))
            add_need(settler, limit.project, of.place);
        narrow(settler->pool, needed(settler, just(&limit.project)), limit.specifiers);
    }
}

static struct requirement as_requirement(struct settler *settler, const struct need *need)
{
    struct pool *pool = settler->pool;
    /* The usual OpenCV needs a desktop's libraries, which a small image lacks. */
    bool is_headless =
        settler->target.is_image && need->package && text_matches(need->package, "opencv*-python");
    const char *text = need->location;
    if (text && need->is_local && path_is_absolute(text))
        text = url_from_path(pool, text);
    if (!text)
        text = text_format(pool, "%s%s%s%s%s%s", need->package, is_headless ? "-headless" : "",
                           need->extras, need->specifiers, *need->marker ? "; " : "", need->marker);
    return (struct requirement){.text = text, .project = need->package, .place = need->place};
}

struct dependencies dependencies_settle(const struct project *project,
                                        struct dependency_target target)
{
    struct pool *pool = project->pool;
    struct settler settler = {pool, project, &project->knowledge, target};
    struct strings back_ends = knowledge_list(settler.knowledge, "back_ends");
    take_declared(&settler);
    EACH (import, project->imports)
        LIST_ADD(pool, &settler.result.imports, settle_import(&settler, import, back_ends));
    narrow_for_code(&settler);
    for (size_t i = 0; i < settler.needs.count; i++) {
        if (settler.needs.items[i].location)
            continue;
        narrow_for_stack(&settler, &settler.needs.items[i]);
        add_companions(&settler, settler.needs.items[i]);
    }
    EACH (need, settler.needs)
        LIST_ADD(pool, &settler.result.requirements, as_requirement(&settler, need));
    return settler.result;
}
