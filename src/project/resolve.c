#include "project/resolve.h"

#include "base/path.h"
#include "format/simple_index.h"
#include "format/url.h"
#include "project/limits.h"
#include "project/selection.h"

struct resolver {
    struct pool *pool;
    const struct project *project;
    const struct knowledge *knowledge;
    struct dependency_target target;
    struct selection selection;
    size_t first_companion; /* among the needs */
    struct limiter limiter;
    struct dependencies *result;
};

static struct need *find_need(const struct resolver *resolver, struct strings patterns)
{
    return limits_find_need(resolver->selection.needs, patterns);
}

static bool is_in_user_files(const struct resolver *resolver, struct strings patterns)
{
    return limits_find_line(resolver->target.user_lines, patterns);
}

/* Returns the need that there is already, if any. */
static struct need *add_need(struct resolver *resolver, const char *package, const char *place)
{
    if (!find_need(resolver, STRINGS(package)))
        LIST_ADD(
            resolver->pool, &resolver->selection.needs,
            {.package = package, .extras = "", .specifiers = "", .marker = "", .place = place});
    return find_need(resolver, STRINGS(package));
}

/* A README's address for a package that no table knows. An index may lack it, or have a stranger's
 * package of that name. */
static const struct need *find_address(const struct resolver *resolver, const char *name)
{
    if (knowledge_has_package(resolver->knowledge, simple_index_project(resolver->pool, name)) ||
        knowledge_providers(resolver->knowledge, name).count)
        return NULL;
    EACH (need, resolver->project->mentioned)
        if (need->location && limits_is_location_of(need->location, name))
            return need;
    return NULL;
}

static void take_addresses(const struct resolver *resolver)
{
    EACH (need, resolver->selection.needs) {
        const struct need *address =
            need->location || *need->specifiers ? NULL : find_address(resolver, need->package);
        if (address)
            *need = *address;
    }
}

static struct resolved_import resolve_import(struct resolver *resolver, const struct import *import,
                                             struct strings back_ends)
{
    struct strings known = knowledge_providers(resolver->knowledge, import->module);
    struct strings providers = selection_providers(resolver->knowledge, import->module);
    struct resolved_import resolved = {.import = import,
                                       .package = known.count ? known.items[0] : NULL};
    /* The proof adds one of these if the main code turns out to need it. */
    bool is_optional =
        import->is_optional ||
        strings_contain(knowledge_list(resolver->knowledge, "slow_builds"), import->module);
    EACH (other, resolver->selection.unfit)
        is_optional |= text_matches_any(*other, providers);
    bool has_address = false;
    EACH (need, resolver->selection.needs)
        has_address |= need->location && limits_is_location_of(need->location, import->module);
    if (text_equal(import->module, "tensorflow") || has_address ||
        limits_find_locked(resolver->target.lock, providers) || find_need(resolver, providers) ||
        is_in_user_files(resolver, providers))
        resolved.status = IMPORT_PROVIDED;
    else if (is_optional || strings_contain(back_ends, import->module))
        resolved.status = IMPORT_OPTIONAL;
    else
        resolved.status = resolved.package ? IMPORT_ADDED : IMPORT_UNKNOWN;
    if (resolved.status != IMPORT_ADDED && resolved.status != IMPORT_UNKNOWN)
        return resolved;
    const struct need *address = find_address(resolver, import->module);
    if (address) {
        LIST_ADD(resolver->pool, &resolver->selection.needs, *address);
        return (struct resolved_import){.import = import,
                                        .status = IMPORT_ADDED,
                                        .package = url_redact(resolver->pool, address->location)};
    }
    /* A lock or a README that names the package knows it as well as a table does. */
    const struct need *named = limits_find_need(resolver->selection.constraints, providers);
    named = named ? named : limits_find_need(resolver->project->mentioned, providers);
    if (named)
        resolved = (struct resolved_import){
            .import = import, .status = IMPORT_ADDED, .package = named->package};
    if (resolved.status == IMPORT_ADDED)
        add_need(resolver, resolved.package, import->place)->extras = named ? named->extras : "";
    return resolved;
}

/* Keras 3 changes apart from TensorFlow, so a project that imports it gets that of its day. */
static void add_keras_3(struct resolver *resolver)
{
    if (resolver->target.lock->stack.keras != 3 || is_in_user_files(resolver, STRINGS("keras")))
        return;
    EACH (import, resolver->project->imports)
        if (text_equal(import->module, "keras"))
            add_need(resolver, "keras", import->place);
}

static void narrow_for_constraint(const struct resolver *resolver, struct need *need)
{
    const struct need *constraint =
        limits_find_need(resolver->selection.constraints, STRINGS(need->package));
    if (constraint)
        limits_narrow(resolver->pool, need, constraint->specifiers);
}

static void narrow_for_code(struct resolver *resolver)
{
    const struct stack *stack = &resolver->target.lock->stack;
    EACH (claim, resolver->project->claims) {
        struct strings name = STRINGS(claim->package);
        if (claim->rank != CLAIM_CODE || text_equal(claim->package, "tensorflow") ||
            text_equal(claim->package, "python") || is_in_user_files(resolver, name) ||
            (claim->is_restored && stack->written_for && stack_adds_keras_2(stack)))
            continue;
        const struct package *present = limits_find_locked(resolver->target.lock, name);
        if (present && requirement_allows(claim->specifiers, present->version))
            continue;
        struct need *need = text_equal(claim->package, "keras")
                                ? find_need(resolver, name)
                                : add_need(resolver, claim->package, claim->place);
        if (!need)
            continue;
        /* A message about the limit must point to the code, and not to a line that lacks it. */
        if (!*need->specifiers)
            need->place = claim->place;
        limits_narrow(resolver->pool, need, claim->specifiers);
    }
}

/* Takes the first note that names a Keras which works with this TensorFlow. */
static void narrow_for_notes(const struct resolver *resolver)
{
    struct need *keras = find_need(resolver, STRINGS("keras"));
    if (!keras || limits_find_locked(resolver->target.lock, STRINGS("keras")))
        return;
    const char *works =
        requirement_join(resolver->pool, keras->specifiers,
                         knowledge_keras(resolver->knowledge, resolver->target.minor));
    EACH (claim, resolver->project->claims) {
        if (claim->rank == CLAIM_NOTE && text_equal(claim->package, "keras") &&
            requirement_overlap(claim->specifiers, works)) {
            limits_narrow(resolver->pool, keras, claim->specifiers);
            return;
        }
    }
}

/* A companion's own limit is all that it needs, and an older version might not suit the others. */
static struct dated_specifiers specifiers_of(const struct resolver *resolver, size_t index)
{
    const struct need *need = &resolver->selection.needs.items[index];
    if (need->location || index >= resolver->first_companion)
        return (struct dated_specifiers){.for_pip = need->specifiers,
                                         .for_solver = need->specifiers};
    return limits_for_date(&resolver->limiter, need);
}

static void add_companions(struct resolver *resolver, size_t index)
{
    struct need of = resolver->selection.needs.items[index];
    const char *specifiers = specifiers_of(resolver, index).for_pip;
    EACH (text, knowledge_companions(resolver->knowledge, of.package, specifiers)) {
        struct dependency limit = requirement_parse(resolver->pool, *text);
        if (is_in_user_files(resolver, STRINGS(limit.project)))
            continue;
        struct need *need = add_need(resolver, limit.project, of.place);
        narrow_for_constraint(resolver, need);
        limits_narrow(resolver->pool, need, limit.specifiers);
    }
}

static struct requirement as_requirement(const struct resolver *resolver, const struct need *need,
                                         const char *specifiers, bool is_for_image)
{
    struct pool *pool = resolver->pool;
    /* The usual OpenCV needs a desktop's libraries, which a small image lacks. */
    bool is_headless =
        is_for_image && need->package && text_matches(need->package, "opencv*-python");
    const char *text = need->location;
    if (text && need->is_local && path_is_absolute(text))
        text = url_from_path(pool, text);
    if (!text)
        text = text_format(pool, "%s%s%s%s%s%s", need->package, is_headless ? "-headless" : "",
                           need->extras, specifiers, *need->marker ? "; " : "", need->marker);
    return (struct requirement){.text = text, .project = need->package, .place = need->place};
}

static void add_lines(struct resolver *resolver, size_t index)
{
    const struct need *need = &resolver->selection.needs.items[index];
    struct dated_specifiers dated = specifiers_of(resolver, index);
    LIST_ADD(resolver->pool, &resolver->result->requirements,
             as_requirement(resolver, need, dated.for_pip, resolver->target.is_image));
    LIST_ADD(resolver->pool, &resolver->result->for_solver,
             as_requirement(resolver, need, dated.for_solver, false));
}

static void add_constraints(struct resolver *resolver)
{
    EACH (each, resolver->selection.constraints)
        if (*each->specifiers && !find_need(resolver, STRINGS(each->package)) &&
            limits_can_meet(&resolver->limiter, each))
            STRINGS_ADD(resolver->pool, &resolver->result->constraints,
                        text_format(resolver->pool, "%s%s", each->package, each->specifiers));
}

struct dependencies resolve_dependencies(const struct project *project,
                                         struct dependency_target target)
{
    struct pool *pool = project->pool;
    const struct knowledge *knowledge = &project->knowledge;
    struct dependencies result = {0};
    struct resolver resolver = {
        .pool = pool,
        .project = project,
        .knowledge = knowledge,
        .target = target,
        .selection = selection_make(project, target, &result),
        .limiter = {.pool = pool, .knowledge = knowledge, .target = target, .result = &result},
        .result = &result};
    need_list *needs = &resolver.selection.needs;
    struct strings back_ends = knowledge_list(knowledge, "back_ends");
    take_addresses(&resolver);
    EACH (import, project->imports)
        LIST_ADD(pool, &result.imports, resolve_import(&resolver, import, back_ends));
    EACH (need, *needs)
        narrow_for_constraint(&resolver, need);
    add_keras_3(&resolver);
    narrow_for_code(&resolver);
    narrow_for_notes(&resolver);
    resolver.first_companion = needs->count;
    for (size_t i = 0; i < needs->count; i++) {
        if (needs->items[i].location)
            continue;
        limits_fit_stack(&resolver.limiter, &needs->items[i]);
        add_companions(&resolver, i);
    }
    for (size_t i = 0; i < needs->count; i++)
        add_lines(&resolver, i);
    add_constraints(&resolver);
    selection_add_programs(project, *needs, &result);
    return result;
}
