#include "project/selection.h"

#include "format/simple_index.h"
#include "format/version.h"
#include "project/limits.h"

#include <string.h>

/* No project needs this many packages, with all that they depend on. Anaconda has over 250. */
enum { MAX_PROJECT_PACKAGES = 150 };

/* A file of exact versions, which may list all that was installed somewhere. */
struct freeze {
    const char *file;
    size_t count;
    bool is_of_system; /* or of a conda environment: it has names that are not PyPI's */
};

struct selector {
    struct pool *pool;
    const struct project *project;
    const struct knowledge *knowledge;
    struct dependency_target target;
    struct strings imported; /* patterns for the packages that the code imports */
    LIST(struct freeze) freezes;
    struct strings stack_names; /* these are the knowledge's lists */
    struct strings system_names;
    struct strings conda_names;
    struct strings other_platform_names;
    struct strings backports;
    struct strings standard;
    struct strings frameworks;
    struct strings helpers;
    struct selection selection;
    struct dependencies *result;
};

struct strings selection_providers(const struct knowledge *knowledge, const char *module)
{
    struct pool *pool = knowledge->pool;
    struct strings providers = knowledge_providers(knowledge, module);
    const char *name = simple_index_project(pool, module);
    STRINGS_ADD(pool, &providers, name, text_format(pool, "py%s", name),
                text_format(pool, "python-%s", name), text_format(pool, "%s-python", name),
                text_format(pool, "%s2", name));
    return providers;
}

static struct strings imported_packages(const struct project *project)
{
    struct strings patterns = {0};
    EACH (import, project->imports)
        strings_add_all(project->pool, &patterns,
                        selection_providers(&project->knowledge, import->module));
    return patterns;
}

/* NULL for a need that somebody chose. All that a lock lists is needed. */
static struct freeze *freeze_of(struct selector *selector, const struct need *need)
{
    bool is_exact = !need->is_from_conda && text_after(need->specifiers, "==");
    if (!(need->is_from_freeze || is_exact) || need->is_constraint || strstr(need->place, ".lock:"))
        return NULL;
    size_t length = (size_t)(strrchr(need->place, ':') + 1 - need->place);
    EACH (freeze, selector->freezes)
        if (text_after(need->place, freeze->file))
            return freeze;
    LIST_ADD(selector->pool, &selector->freezes,
             {.file = text_slice(selector->pool, need->place, length)});
    return &selector->freezes.items[selector->freezes.count - 1];
}

static void survey_freezes(struct selector *selector)
{
    EACH (need, selector->project->needs) {
        struct freeze *freeze = freeze_of(selector, need);
        if (!freeze)
            continue;
        freeze->count++;
        freeze->is_of_system |= need->is_from_conda ||
                                text_matches_any(need->package, selector->system_names) ||
                                TEXT_MATCHES_ANY(need->package, "conda", "anaconda-*");
    }
}

static bool is_in_standard_library(const struct selector *selector, const char *package)
{
    if (version_compare(selector->target.lock->stack.python, "3.7") < 0 &&
        TEXT_MATCHES_ANY(package, "dataclasses", "contextvars"))
        return false;
    return strings_contain_sorted(selector->standard, package) ||
           (text_matches_any(package, selector->backports) &&
            !(text_after(package, "backports-") &&
              strings_contain(selector->imported, "backports")));
}

/* conda's builds of Python packages are named like "py38_0" and "pyhd8ed1ab_0". */
static bool is_only_condas(const struct selector *selector, const struct need *need)
{
    if (!need->is_from_conda)
        return false;
    if (text_matches_any(need->package, selector->conda_names))
        return true;
    return need->conda_build && !strstr(need->conda_build, "py") &&
           !knowledge_has_package(selector->knowledge, need->package) &&
           !text_matches_any(need->package, selector->imported);
}

/* Why this environment could never have it, or NULL. */
static const char *why_unfit(const struct selector *selector, const struct need *need)
{
    struct python_target target = selector->target.lock->target;
    if (!requirement_applies(need->marker, target))
        return "the marker is for another platform or Python";
    if (text_matches_any(need->package, selector->other_platform_names))
        return python_target_is_windows(target) ? "not for Windows" : "not for Linux";
    if (need->package && !need->location && is_in_standard_library(selector, need->package))
        return "part of Python itself, or a backport for Python 2";
    return NULL;
}

/* Why pip must not be asked for this name, or NULL. */
static const char *why_foreign(const struct selector *selector, const struct need *need)
{
    if (text_equal(need->package, ""))
        return "not a package's name";
    if (need->is_system)
        return "a system's package, for apt or the like to install";
    if (text_matches_any(need->package, selector->system_names) &&
        !(need->is_local && !need->is_from_freeze))
        return "part of the operating system that the list was made on";
    if (limits_find_line(selector->target.user_lines, STRINGS(need->package)))
        return "a file given with -r names it too, and that line counts";
    return NULL;
}

/* Why it seems to be in the list only because it was on the author's machine, or NULL. */
static const char *why_stray(struct selector *selector, const struct need *need)
{
    const struct freeze *freeze = freeze_of(selector, need);
    bool is_vast = freeze && freeze->count > MAX_PROJECT_PACKAGES;
    if (!freeze || !(freeze->is_of_system || is_vast) || !need->package ||
        text_matches_any(need->package, selector->imported) ||
        text_matches_any(need->package, selector->helpers))
        return NULL;
    if (text_matches_any(need->package, selector->frameworks))
        return "another framework, in a list of a whole system, and nothing imports it";
    if (is_vast || !knowledge_has_package(selector->knowledge, need->package))
        return "in a list of a whole system, and nothing imports it; it comes only if another "
               "package needs it";
    return NULL;
}

static void leave_out(struct selector *selector, const struct need *need, const char *reason,
                      const char *sentence)
{
    const char *name = need->package && *need->package ? need->package : need->place;
    LIST_ADD(selector->pool, &selector->result->left_out,
             {.name = name, .place = need->place, .reason = reason, .has_sentence = sentence});
    if (sentence)
        limits_add_reason(selector->pool, &selector->result->reasons, sentence, need, NO_FACTS);
}

/* Returns whether it did. */
static bool leave_out_for_stack(struct selector *selector, const struct need *need)
{
    if (text_matches_any(need->package, selector->stack_names))
        leave_out(selector, need, "not for this stack, which has its own CUDA and tools",
                  need->is_from_conda ? NULL : SENTENCE("left-out"));
    else if (text_equal(need->package, "keras") &&
             stack_adds_keras_2(&selector->target.lock->stack))
        leave_out(selector, need, "tf-keras takes its place", SENTENCE("replaced-by-tf-keras"));
    else if (need->is_local && selector->target.is_image)
        leave_out(selector, need, "an image's build cannot see it", SENTENCE("left-out-of-image"));
    else
        return false;
    return true;
}

static void add_once(struct selector *selector, need_list *needs, const struct need *need)
{
    struct need *earlier = limits_find_need(*needs, STRINGS(need->package));
    if (earlier && text_equal(earlier->marker, need->marker))
        limits_narrow(selector->pool, earlier, need->specifiers);
    else
        LIST_ADD(selector->pool, needs, *need);
}

static void select_need(struct selector *selector, struct need need)
{
    struct pool *pool = selector->pool;
    struct selection *selection = &selector->selection;
    bool may_be_program = need.package && (need.is_from_conda || need.is_system);
    const char *program =
        may_be_program ? knowledge_program(selector->knowledge, need.package) : NULL;
    if (program) {
        strings_add_once(pool, &selector->result->programs, program);
        return;
    }
    const char *name =
        need.package ? knowledge_name_for_conda(selector->knowledge, need.package) : NULL;
    if (text_equal(name, need.package) && !need.is_constraint && is_only_condas(selector, &need)) {
        leave_out(selector, &need, "conda's own, and not a Python package on PyPI", NULL);
        return;
    }
    /* conda's exports put some of its own names among pip's. */
    if (need.is_from_conda || TEXT_MATCHES_ANY(need.place, "*.yml:*", "*.yaml:*"))
        need.package = name;

    const char *unfit = why_unfit(selector, &need);
    const char *reason = unfit ? unfit : why_foreign(selector, &need);
    if (need.is_constraint) {
        if (!reason && need.package && !need.location && *need.specifiers &&
            !text_matches_any(need.package, selector->stack_names))
            add_once(selector, &selection->constraints, &need);
        return;
    }
    if (unfit)
        STRINGS_ADD(pool, &selection->unfit, need.package);
    if (reason) {
        leave_out(selector, &need, reason, NULL);
        return;
    }
    if (leave_out_for_stack(selector, &need))
        return;
    reason = why_stray(selector, &need);
    if (reason)
        leave_out(selector, &need, reason, NULL);
    if (!reason || (!need.location && !need.is_from_conda))
        add_once(selector, reason ? &selection->constraints : &selection->needs, &need);
}

struct selection selection_make(const struct project *project, struct dependency_target target,
                                struct dependencies *result)
{
    const struct knowledge *knowledge = &project->knowledge;
    bool is_windows = python_target_is_windows(target.lock->target);
    struct selector selector = {
        .pool = project->pool,
        .project = project,
        .knowledge = knowledge,
        .target = target,
        .imported = imported_packages(project),
        .stack_names = knowledge_list(knowledge, "left_out"),
        .system_names = knowledge_list(knowledge, "system_only"),
        .conda_names = knowledge_list(knowledge, "conda_only"),
        .other_platform_names =
            knowledge_list(knowledge, is_windows ? "not_for_windows" : "not_for_linux"),
        .backports = knowledge_list(knowledge, "backports"),
        .standard = knowledge_list(knowledge, "standard_library"),
        .frameworks = knowledge_list(knowledge, "frameworks"),
        .helpers = knowledge_list(knowledge, "used_without_import"),
        .result = result,
    };
    survey_freezes(&selector);
    EACH (need, project->needs)
        select_need(&selector, *need);
    return selector.selection;
}

void selection_add_programs(const struct project *project, need_list needs,
                            struct dependencies *result)
{
    struct pool *pool = project->pool;
    struct strings imported = imported_packages(project);
    EACH (need, needs) {
        const char *program =
            need->package ? knowledge_program_for(&project->knowledge, need->package) : NULL;
        if (!program || (need->is_from_freeze && !text_matches_any(need->package, imported)))
            continue;
        if (knowledge_program(&project->knowledge, program))
            strings_add_once(pool, &result->programs, program);
        else
            LIST_ADD(pool, &result->missing_programs,
                     {.name = program, .package = need->package, .place = need->place});
    }
}
