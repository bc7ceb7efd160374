#include "project/proof.h"

#include "base/human.h"
#include "base/path.h"
#include "env/site_packages.h"
#include "format/url.h"
#include "project/limits.h"
#include "project/package.h"
#include "project/roles.h"
#include "project/selection.h"
#include "project/trial.h"
#include "util/file.h"
#include "util/log.h"

#include <string.h>

enum { MAX_SIDE_FILES = 300, MAX_SIDE_FAULTS = 3 };

struct prover {
    struct pool *pool;
    const struct environment *environment;
    const struct project *project;
    const struct dependencies *dependencies;
    struct trial trial;
    setting_list builds; /* each setup.py that has been run, with its failure or "" */
    struct proof *proof;
};

static struct trial choose_targets(const struct prover *prover)
{
    struct pool *pool = prover->pool;
    struct trial trial = {0};
    struct strings scripts = roles_main_scripts(prover->project);
    EACH (package, roles_packages(prover->project))
        LIST_ADD(pool, &trial.targets, {.kind = TARGET_PACKAGE, .subject = *package});
    EACH (script, scripts)
        LIST_ADD(pool, &trial.targets, {.kind = TARGET_MAIN, .subject = *script});
    EACH (file, prover->project->code_files)
        if (text_ends_with(*file, ".py") && !roles_is_aside(*file) &&
            !strings_contain(scripts, *file) && trial.targets.count < MAX_SIDE_FILES)
            LIST_ADD(pool, &trial.targets, {.kind = TARGET_SIDE, .subject = *file});
    EACH (each, prover->dependencies->imports) {
        const struct import *import = each->import;
        if (each->status != IMPORT_OPTIONAL && !import->is_optional)
            LIST_ADD(pool, &trial.targets,
                     {.kind = TARGET_IMPORT, .subject = import->module, .place = import->place});
    }
    return trial;
}

/* Runs each setup.py that would supply a missing module, once. */
static bool build_extensions(struct prover *prover, bool *has_built, struct error *err)
{
    *has_built = false;
    EACH (target, prover->trial.targets) {
        EACH (fault, target->faults) {
            const char *failure;
            if (!fault->builder || settings_last(prover->builds, fault->builder))
                continue;
            if (!project_build(prover->pool, prover->project, prover->environment, fault->builder,
                               &failure, err))
                return false;
            LIST_ADD(prover->pool, &prover->builds, {fault->builder, failure ? failure : ""});
            *has_built |= !failure;
        }
    }
    return true;
}

/* A package that is there already cannot be what is lacking. */
static void ask_for(struct prover *prover, const struct site_packages *sites, const char *module)
{
    const struct knowledge *knowledge = &prover->project->knowledge;
    struct strings providers = knowledge_providers(knowledge, module);
    if (!providers.count || strings_contain(knowledge_list(knowledge, "back_ends"), module) ||
        matrix_is_tensorflow(providers.items[0]))
        return;
    EACH (distribution, sites->distributions)
        if (text_matches_any(distribution->project, providers))
            return;
    strings_add_once(prover->pool, &prover->proof->lacking, providers.items[0]);
}

/* What a setup.py computes, and so no file declares. The stack's own packages stay. */
static void ask_for_computed(struct prover *prover, const struct site_packages *sites)
{
    struct pool *pool = prover->pool;
    struct strings left_out = knowledge_list(&prover->project->knowledge, "left_out");
    EACH (need, project_own_requirements(pool, prover->project, prover->environment)) {
        const struct distribution *present = site_packages_find(sites, need->project);
        if (!limits_find_need(prover->project->needs, STRINGS(need->project)) &&
            !matrix_is_tensorflow(need->project) && !text_matches_any(need->project, left_out) &&
            !TEXT_MATCHES_ANY(need->project, "*-nightly", "setuptools", "wheel") &&
            !(present && requirement_allows(need->specifiers, present->version)))
            strings_add_once(pool, &prover->proof->lacking,
                             text_format(pool, "%s%s", need->project, need->specifiers));
    }
}

static void find_mends(struct prover *prover)
{
    struct pool *pool = prover->pool;
    struct site_packages sites = site_packages_read(pool, prover->environment);
    struct strings slow_builds = knowledge_list(&prover->project->knowledge, "slow_builds");
    EACH (target, prover->trial.targets) {
        EACH (fault, target->faults) {
            prover->proof->lacks_desktop |=
                text_matches(fault->message, "ImportError: lib*.so*cannot open shared object*") &&
                TEXT_MATCHES_ANY(fault->message, "*libGL*", "*libg*-2.0*", "*libSM*", "*libICE*",
                                 "*libX*", "*libxcb*");
            const char *cure = knowledge_cure(&prover->project->knowledge, fault->message);
            if (cure)
                strings_add_once(pool, &prover->proof->lacking, cure);
            if (fault->missing && !fault->is_own &&
                (target->kind < TARGET_SIDE || !strings_contain(slow_builds, fault->missing)))
                ask_for(prover, &sites, fault->missing);
        }
    }
    if (prover->project->is_package)
        ask_for_computed(prover, &sites);
    EACH (build, prover->builds) {
        const char *rest = text_after(build->value, "ModuleNotFoundError: No module named '");
        const char *setup = file_text_or_empty(pool, prover->project->folder, build->key);
        if (rest)
            ask_for(prover, &sites, text_slice(pool, rest, strcspn(rest, "'")));
        if (*build->value && strstr(setup, ".pyx") && !site_packages_find(&sites, "cython"))
            strings_add_once(pool, &prover->proof->lacking, "cython");
    }
}

static const char *describe(struct pool *pool, const struct target *target)
{
    const struct fault *fault = &target->faults.items[0];
    const char *place = fault->place ? fault->place : target->place;
    struct strings parts = {0};
    STRINGS_ADD(pool, &parts, place || fault->statement ? place : target->subject, fault->statement,
                fault->message);
    return text_join(pool, parts, ": ");
}

static struct finding judge_build(const struct prover *prover, const struct fault *fault,
                                  const char *evidence, struct facts facts)
{
    struct pool *pool = prover->pool;
    const char *failure = settings_last(prover->builds, fault->builder);
    const char *setup = path_join(pool, prover->project->folder, fault->builder);
    facts_set(&facts, "folder", path_native(pool, path_parent(pool, setup)));
    facts_set(&facts, "toolkit", prover->environment->stack.cuda);
    facts_note_if(&facts, "needs-nvcc", TEXT_MATCHES_ANY(failure, "*nvcc*", "*CUDA*"));
    facts_note_if(&facts, "needs-compiler",
                  TEXT_MATCHES_ANY(failure, "*command '*' failed: No such file*",
                                   "*unable to execute*", "*Microsoft Visual C++*"));
    if (*failure)
        evidence = text_format(pool, "%s; %s: %s", evidence, fault->builder, failure);
    return finding_error(CAUSE("python-deps"), FIX("unbuilt-module"), evidence, facts);
}

/* The package that was to provide a missing top module, or NULL. */
static const char *find_asked_for(const struct prover *prover, const char *module)
{
    if (!module || strchr(module, '.'))
        return NULL;
    EACH (each, prover->dependencies->for_solver)
        if (limits_is_location_of(each->text, module))
            return url_redact(prover->pool, each->text);
    const struct requirement *line = limits_find_line(
        prover->dependencies->for_solver, selection_providers(&prover->project->knowledge, module));
    return line ? line->project : NULL;
}

static struct finding judge_main(const struct prover *prover, const struct target *target)
{
    struct pool *pool = prover->pool;
    const struct fault *fault = &target->faults.items[0];
    const char *evidence = describe(pool, target);
    if (target->kind == TARGET_MAIN && !text_after(evidence, target->subject))
        evidence = text_format(pool, "%s needs %s", target->subject, evidence);
    struct facts facts =
        FACTS(pool, {"environment", environment_argument(prover->environment)},
              {"install", text_format(pool, "envfix install %s -p %s",
                                      human_quote(pool, prover->project->folder),
                                      human_quote(pool, prover->environment->prefix))},
              {"module", fault->missing}, {"statement", fault->is_own ? NULL : fault->statement});
    if (fault->builder)
        return judge_build(prover, fault, evidence, facts);
    if (fault->is_own && TEXT_MATCHES_ANY(fault->message, "SyntaxError: Missing paren*", "TabE*"))
        return finding_error(CAUSE("python-2"), FIX("python-2"), evidence, facts);
    const char *library = knowledge_system_library(&prover->project->knowledge, fault->message);
    facts_set(&facts, "library", library);
    const char *fix = library ? FIX("system-library") : FIX("broken-module");
    if (fault->missing && fault->is_own &&
        TEXT_MATCHES_ANY(fault->message, "ModuleNotFoundError*", "NotFoundError*"))
        fix = FIX("own-module");
    else if (fault->missing && !fault->is_own && !strchr(fault->missing, '.'))
        fix = FIX("unknown-module");
    const char *package = fault->is_own ? NULL : find_asked_for(prover, fault->missing);
    facts_set(&facts, "package", package);
    return finding_error(CAUSE("python-deps"), package ? FIX("left-out-module") : fix, evidence,
                         facts);
}

/* As against something that is absent, or wrong in the project itself. */
static bool may_be_of_versions(const struct prover *prover, const struct fault *fault)
{
    return !fault->is_own && !(fault->missing && !strchr(fault->missing, '.')) &&
           !knowledge_system_library(&prover->project->knowledge, fault->message) &&
           !text_matches(fault->message, "*cannot open shared object*");
}

/* An import that ran out of time may only have met a slow disk. */
static bool has_failed(const struct target *target)
{
    return target->faults.count && !text_equal(target->faults.items[0].message, TRIAL_TIMEOUT);
}

/* The first of that kind, if all of them fail. While one works, the project has a way to run. */
static const struct target *find_stopper(const struct trial *trial, enum target_kind kind)
{
    const struct target *first = NULL;
    EACH (target, trial->targets) {
        if (target->kind == kind && !has_failed(target))
            return NULL;
        if (target->kind == kind && !first)
            first = target;
    }
    return first;
}

/* The first, if each main script that can be imported has one. */
static const char *find_bad_use(const struct trial *trial)
{
    const char *first = NULL;
    EACH (target, trial->targets) {
        if (target->kind == TARGET_MAIN && !has_failed(target) && !target->bad_use)
            return NULL;
        first = first ? first : target->bad_use;
    }
    return first;
}

/* Other frameworks are left out on purpose, and notebooks and tests have their own needs. */
static bool is_worth_a_warning(const struct prover *prover, const struct target *target)
{
    if (!target->faults.count || (target->kind >= TARGET_SIDE && !has_failed(target)))
        return false;
    const char *missing = target->faults.items[0].missing;
    struct strings back_ends = knowledge_list(&prover->project->knowledge, "back_ends");
    return !(target->place && roles_is_aside(target->place)) &&
           !(missing && (strings_contain(back_ends, missing) ||
                         strings_contain(
                             back_ends, text_slice(prover->pool, missing, strcspn(missing, ".")))));
}

static void warn_of_the_rest(struct prover *prover)
{
    struct pool *pool = prover->pool;
    struct strings messages = {0};
    struct strings quoted = {0};
    EACH (target, prover->trial.targets) {
        if (!is_worth_a_warning(prover, target) ||
            strings_contain(messages, target->faults.items[0].message))
            continue;
        STRINGS_ADD(pool, &messages, target->faults.items[0].message);
        if (quoted.count < MAX_SIDE_FAULTS)
            STRINGS_ADD(pool, &quoted, describe(pool, target));
    }
    if (messages.count > quoted.count)
        STRINGS_ADD(pool, &quoted,
                    text_format(pool, "and %zu more", messages.count - quoted.count));
    if (quoted.count)
        LIST_ADD(pool, &prover->proof->findings,
                 finding_warning(CAUSE("python-deps"), FIX("side-modules"),
                                 text_join(pool, quoted, "; "), NO_FACTS));
}

bool proof_make(struct pool *pool, const struct environment *environment,
                const struct project *project, const struct dependencies *dependencies,
                struct proof *proof, struct error *err)
{
    *proof = (struct proof){.script = roles_training_script(project)};
    struct prover prover = {.pool = pool,
                            .environment = environment,
                            .project = project,
                            .dependencies = dependencies,
                            .proof = proof};
    /* The folders that an earlier proof added may no longer be needed. */
    if (!project_set_paths(project, environment, (struct strings){0}, err))
        return false;
    for (bool has_built = true; has_built;) {
        log_info("Trying the project's imports.");
        prover.trial = choose_targets(&prover);
        if (!trial_run(pool, environment, project, &prover.trial, err))
            return false;
        if (!build_extensions(&prover, &has_built, err))
            return false;
    }
    if (!project_set_paths(project, environment, prover.trial.folders, err))
        return false;
    if (prover.trial.needs_driver)
        log_info("This TensorFlow cannot be imported without a driver, so they remain untried.");
    find_mends(&prover);
    const struct target *stopper = find_stopper(&prover.trial, TARGET_MAIN);
    stopper = stopper ? stopper : find_stopper(&prover.trial, TARGET_PACKAGE);
    if (stopper) {
        LIST_ADD(pool, &proof->findings, judge_main(&prover, stopper));
        if (may_be_of_versions(&prover, &stopper->faults.items[0]))
            proof->version_fault = describe(pool, stopper);
        return true;
    }
    proof->version_fault = find_bad_use(&prover.trial);
    if (proof->version_fault)
        LIST_ADD(
            pool, &proof->findings,
            finding_warning(CAUSE("python-deps"), FIX("bad-use"), proof->version_fault, NO_FACTS));
    else
        warn_of_the_rest(&prover);
    return true;
}
