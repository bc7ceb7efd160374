#include "project/dependencies.h"

#include "base/path.h"
#include "cause/advice.h"
#include "format/simple_index.h"
#include "format/url.h"

#include <string.h>

struct resolver {
    struct pool *pool;
    const struct project *project;
    const struct knowledge *knowledge;
    struct dependency_target target;
    need_list needs;                  /* each package once */
    struct strings for_other_targets; /* packages whose markers do not hold */
    struct dependencies result;
};

static void add_reason(struct resolver *resolver, const char *sentence, const struct need *need,
                       struct facts facts)
{
    facts.pool = resolver->pool;
    facts_set(&facts, "place", need->place);
    facts_set(&facts, "package", need->package);
    facts_set(&facts, "specifiers", need->specifiers);
    strings_add_once(facts.pool, &resolver->result.reasons,
                     advice_sentence(facts.pool, sentence, facts));
}

static const struct package *find_locked(const struct resolver *resolver, struct strings patterns)
{
    EACH (package, resolver->target.lock->packages)
        if (text_matches_any(simple_index_project(resolver->pool, package->name), patterns))
            return package;
    return NULL;
}

static struct need *find_need(const struct resolver *resolver, struct strings patterns)
{
    EACH (need, resolver->needs)
        if (text_matches_any(need->package, patterns))
            return need;
    return NULL;
}

static bool is_in_user_files(const struct resolver *resolver, struct strings patterns)
{
    EACH (line, resolver->target.user_lines)
        if (text_matches_any(line->project, patterns))
            return true;
    return false;
}

/* An exact version stays as it is, and so does a range that the limit would leave empty. */
static void narrow(struct pool *pool, struct need *need, const char *limit)
{
    if (!strstr(need->specifiers, "==") && !strstr(need->specifiers, limit) &&
        requirement_overlap(need->specifiers, limit))
        need->specifiers = requirement_join(pool, need->specifiers, limit);
}

static bool is_imported(const struct resolver *resolver, const char *package)
{
    EACH (import, resolver->project->imports)
        if (text_equal(simple_index_project(resolver->pool, import->module), package))
            return true;
    return false;
}

static bool is_replaced_by_tf_keras(const struct resolver *resolver, const char *package)
{
    return text_equal(package, "keras") && stack_adds_keras_2(&resolver->target.lock->stack);
}

static void add_declared(struct resolver *resolver)
{
    struct strings left_out = knowledge_list(resolver->knowledge, "left_out");
    struct strings back_ends = knowledge_list(resolver->knowledge, "back_ends");
    EACH (need, resolver->project->needs) {
        struct need *earlier = find_need(resolver, STRINGS(need->package));
        /* Most of an exported conda environment is not Python at all. */
        bool is_foreign =
            need->is_from_conda && !knowledge_has_package(resolver->knowledge, need->package) &&
            (!is_imported(resolver, need->package) || strings_contain(back_ends, need->package));
        if (is_foreign || is_in_user_files(resolver, STRINGS(need->package)) ||
            text_equal(need->package, ""))
            continue;
        if (!requirement_applies(need->marker, resolver->target.lock->target))
            STRINGS_ADD(resolver->pool, &resolver->for_other_targets, need->package);
        else if (text_matches_any(need->package, left_out))
            add_reason(resolver, SENTENCE("left-out"), need, NO_FACTS);
        else if (is_replaced_by_tf_keras(resolver, need->package))
            add_reason(resolver, SENTENCE("replaced-by-tf-keras"), need, NO_FACTS);
        else if (need->is_local && resolver->target.is_image)
            add_reason(resolver, SENTENCE("left-out-of-image"), need, NO_FACTS);
        else if (earlier && text_equal(earlier->marker, need->marker))
            narrow(resolver->pool, earlier, need->specifiers);
        else
            LIST_ADD(resolver->pool, &resolver->needs, *need);
    }
}

static void add_need(struct resolver *resolver, const char *package, const char *place)
{
    LIST_ADD(resolver->pool, &resolver->needs,
             {.package = package, .extras = "", .specifiers = "", .marker = "", .place = place});
}

static struct resolved_import resolve_import(struct resolver *resolver, const struct import *import,
                                             struct strings back_ends)
{
    struct pool *pool = resolver->pool;
    struct strings providers = knowledge_providers(resolver->knowledge, import->module);
    struct resolved_import resolved = {.import = import,
                                       .package = providers.count ? providers.items[0] : NULL};
    const char *name = simple_index_project(pool, import->module);
    STRINGS_ADD(pool, &providers, name, text_format(pool, "py%s", name),
                text_format(pool, "python-%s", name), text_format(pool, "%s-python", name));
    bool is_optional = import->is_optional;
    EACH (other, resolver->for_other_targets)
        is_optional |= text_matches_any(*other, providers);
    if (text_equal(name, "tensorflow") || find_locked(resolver, providers) ||
        find_need(resolver, providers) || is_in_user_files(resolver, providers))
        resolved.status = IMPORT_PROVIDED;
    else if (is_optional || strings_contain(back_ends, import->module))
        resolved.status = IMPORT_OPTIONAL;
    else
        resolved.status = resolved.package ? IMPORT_ADDED : IMPORT_UNKNOWN;
    if (resolved.status == IMPORT_ADDED)
        add_need(resolver, resolved.package, import->place);
    return resolved;
}

static void narrow_for_code(struct resolver *resolver)
{
    const struct stack *stack = &resolver->target.lock->stack;
    EACH (claim, resolver->project->claims) {
        struct strings name = STRINGS(claim->package);
        if (claim->rank != CLAIM_CODE || text_equal(claim->package, "tensorflow") ||
            is_in_user_files(resolver, name) ||
            (claim->is_restored && stack->written_for && stack_adds_keras_2(stack)))
            continue;
        const struct package *present = find_locked(resolver, name);
        bool is_met = present && requirement_allows(claim->specifiers, present->version);
        if (!find_need(resolver, name) && !is_met && !text_equal(claim->package, "keras"))
            add_need(resolver, claim->package, claim->place);
        struct need *need = find_need(resolver, name);
        if (need && !is_met)
            narrow(resolver->pool, need, claim->specifiers);
    }
}

/* A stack holds Keras to the safest version, and a project may know that a later one works. */
static const char *limit_on_keras(struct resolver *resolver, const struct need *need,
                                  const char *held)
{
    const char *minor = resolver->target.minor;
    const char *works = knowledge_keras(resolver->knowledge, minor);
    if (resolver->target.is_moved)
        works =
            requirement_join(resolver->pool, works,
                             knowledge_tensorflow_requires(resolver->knowledge, "keras", minor));
    if (!requirement_overlap(need->specifiers, works) ||
        requirement_overlap(need->specifiers, held))
        return requirement_join(resolver->pool, held, works);
    EACH (constraint, resolver->target.lock->constraints)
        if (text_equal(requirement_parse(resolver->pool, *constraint).project, "keras")) {
            resolver->result.keras_limit = *constraint;
            resolver->result.wider_keras_limit = text_format(resolver->pool, "keras%s", works);
        }
    return works;
}

static void relax(struct resolver *resolver, struct need *need, const char *to, struct facts why)
{
    facts_set(&why, "relaxed", to);
    add_reason(resolver, SENTENCE("relaxed"), need, why);
    need->specifiers = to;
}

/* A package that is made for one TensorFlow takes the version for the new one. */
static void move_with_tensorflow(struct resolver *resolver, struct need *need)
{
    const struct package *present = find_locked(resolver, STRINGS(need->package));
    const char *fits =
        present ? text_format(resolver->pool, "==%s", present->version)
                : knowledge_cap(resolver->knowledge, need->package, resolver->target.minor);
    if (*need->specifiers && !(present && requirement_allows(need->specifiers, present->version)))
        add_reason(resolver, SENTENCE("moves-with-tensorflow"), need,
                   FACTS(resolver->pool, {"tf", resolver->target.minor}));
    need->specifiers = fits;
}

/* Some versions have a wheel for the Python, and refuse the stack's numpy. */
static void raise_for_numpy(struct resolver *resolver, struct need *need)
{
    struct pool *pool = resolver->pool;
    const struct package *numpy = find_locked(resolver, STRINGS("numpy"));
    const char *first =
        numpy ? knowledge_first_for_numpy(resolver->knowledge, need->package, numpy->version)
              : NULL;
    if (first && !requirement_overlap(need->specifiers, text_format(pool, ">=%s", first)))
        relax(resolver, need, text_format(pool, "~=%s", first),
              FACTS(pool, {"numpy", numpy->version}));
}

static void narrow_for_stack(struct resolver *resolver, struct need *need)
{
    struct pool *pool = resolver->pool;
    const struct knowledge *knowledge = resolver->knowledge;
    const struct lock *lock = resolver->target.lock;
    const char *minor = resolver->target.minor;
    const char *python = lock->stack.python;
    const struct package *present = find_locked(resolver, STRINGS(need->package));
    /* The stack's own version may be years from a moved project's. */
    bool is_moved = resolver->target.is_moved;
    const char *as_locked =
        present && !is_moved ? text_format(pool, "==%s", present->version) : NULL;
    const char *cap = knowledge_cap(knowledge, need->package, resolver->target.era);
    const char *held = requirement_find(pool, lock->constraints, need->package);
    bool is_keras = text_equal(need->package, "keras");
    const char *limit =
        is_keras ? limit_on_keras(resolver, need, held)
                 : requirement_join(pool, held,
                                    knowledge_tensorflow_requires(knowledge, need->package, minor));
    if (present && requirement_allows(need->specifiers, present->version) && !(is_moved && *cap))
        return;
    if (is_moved)
        raise_for_numpy(resolver, need);
    if (!requirement_overlap(need->specifiers, limit))
        relax(resolver, need, as_locked ? as_locked : limit,
              FACTS(pool, {"tf", minor}, {"limit", limit}));
    narrow(pool, need, limit);

    const char *nearest =
        knowledge_nearest_wheel(knowledge, need->package, need->specifiers, python);
    if (nearest)
        relax(resolver, need, as_locked ? as_locked : nearest, FACTS(pool, {"python", python}));
    const char *capped = requirement_join(pool, need->specifiers, cap);
    if (!knowledge_nearest_wheel(knowledge, need->package, capped, python))
        narrow(pool, need, cap);
}

static void add_companions(struct resolver *resolver, struct need of)
{
    EACH (text, knowledge_companions(resolver->knowledge, of.package, of.specifiers)) {
        struct dependency limit = requirement_parse(resolver->pool, *text);
        if (is_in_user_files(resolver, STRINGS(limit.project)))
            continue;
        if (!find_need(resolver, STRINGS(limit.project)))
            add_need(resolver, limit.project, of.place);
        narrow(resolver->pool, find_need(resolver, STRINGS(limit.project)), limit.specifiers);
    }
}

static struct requirement as_requirement(struct resolver *resolver, const struct need *need)
{
    struct pool *pool = resolver->pool;
    /* The usual OpenCV needs a desktop's libraries, which a small image lacks. */
    bool is_headless =
        resolver->target.is_image && need->package && text_matches(need->package, "opencv*-python");
    const char *text = need->location;
    if (text && need->is_local && path_is_absolute(text))
        text = url_from_path(pool, text);
    if (!text)
        text = text_format(pool, "%s%s%s%s%s%s", need->package, is_headless ? "-headless" : "",
                           need->extras, need->specifiers, *need->marker ? "; " : "", need->marker);
    return (struct requirement){.text = text, .project = need->package, .place = need->place};
}

struct dependencies dependencies_resolve(const struct project *project,
                                         struct dependency_target target)
{
    struct pool *pool = project->pool;
    struct resolver resolver = {
        .pool = pool, .project = project, .knowledge = &project->knowledge, .target = target};
    struct strings back_ends = knowledge_list(resolver.knowledge, "back_ends");
    struct strings tied = knowledge_list(resolver.knowledge, "tied");
    add_declared(&resolver);
    EACH (import, project->imports)
        LIST_ADD(pool, &resolver.result.imports, resolve_import(&resolver, import, back_ends));
    narrow_for_code(&resolver);
    for (size_t i = 0; i < resolver.needs.count; i++) {
        struct need *need = &resolver.needs.items[i];
        if (need->location)
            continue;
        if (target.is_moved && strings_contain(tied, need->package))
            move_with_tensorflow(&resolver, need);
        else
            narrow_for_stack(&resolver, need);
        add_companions(&resolver, *need);
    }
    EACH (need, resolver.needs)
        LIST_ADD(pool, &resolver.result.requirements, as_requirement(&resolver, need));
    resolver.result.for_solver = resolver.result.requirements;
    return resolver.result;
}
