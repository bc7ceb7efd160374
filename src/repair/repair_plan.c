#include "repair/repair_plan.h"

#include "base/human.h"
#include "format/simple_index.h"
#include "format/version.h"
#include "host/layout.h"
#include "platform/fs.h"

/* ROOT/lib/pythonX.Y/site-packages */
static const char *root_of_site(struct pool *pool, const char *site)
{
    return path_parent(pool, path_parent(pool, path_parent(pool, site)));
}

static bool is_system_python(struct pool *pool, const struct environment *environment)
{
    return !fs_is_folder(path_join(pool, environment->prefix, "conda-meta")) &&
           !fs_is_file(path_join(pool, environment->prefix, "pyvenv.cfg"));
}

/* A system's Python gets its packages in /usr/local or ~/.local. */
const char *repair_root(struct pool *pool, const struct environment *environment)
{
    struct site_packages sites = site_packages_read(pool, environment);
    const char *site = site_packages_folder_with(&sites, "tensorflow");
    bool is_usual = site && text_matches(site, "*/lib*/python*/*-packages");
    return is_usual && is_system_python(pool, environment) ? root_of_site(pool, site)
                                                           : environment->prefix;
}

static bool check_changeable(struct pool *pool, const struct repair_plan *plan, struct error *err)
{
    const struct doctor_result *result = plan->doctor_result;
    const char *minor = result->tensorflow.build.minor;
    if (!path_below(plan->site, plan->root)) {
        error_set(err, ERROR_BAD_PREFIX, "this environment takes TensorFlow from outside it, in %s",
                  plan->site);
        return error_hint(err, "Remove that copy, or start afresh: envfix install tf%s", minor);
    }
    if (!fs_is_writable(plan->site) || !fs_is_writable(path_join(pool, plan->root, "lib")))
        error_set(err, ERROR_READ_ONLY, "%s is read-only for you", plan->site);
    else if (version_compare(result->sites.python, "3.6") < 0)
        error_set(err, ERROR_UNSUPPORTED, "repair needs Python 3.6 or later, and this is %s",
                  result->sites.python);
    else
        return true;
    return error_hint(err, "Make an environment of your own instead: envfix install tf%s", minor);
}

struct replacement repair_plan_replacement(const struct repair_plan *plan, struct dependency wanted)
{
    SCOPED_POOL(scratch);
    struct replacement replacement = {
        .wanted = wanted,
        .present = site_packages_find(&plan->doctor_result->sites, wanted.project)};
    if (plan->lock)
        EACH (package, plan->lock->packages)
            if (package->sha256 &&
                text_equal(simple_index_project(scratch, package->name), wanted.project) &&
                requirement_allows(wanted.specifiers, package->version))
                replacement.locked = package;
    return replacement;
}

static void refuse(struct pool *pool, struct repair_plan *plan, struct dependency wanted,
                   const char *fix, const char *evidence)
{
    const struct doctor_result *result = plan->doctor_result;
    struct facts facts =
        FACTS(pool, {"tf", result->tensorflow.build.minor}, {"prefix", result->environment->prefix},
              {"python", result->environment->python}, {"project", wanted.project},
              {"requirement", text_format(pool, "%s%s", wanted.project, wanted.specifiers)});
    LIST_ADD(pool, &plan->refusals, finding_error(CAUSE("python-deps"), fix, evidence, facts));
}

/* Narrows `wanted` by what the other packages ask. False, with a refusal, when nothing is left. */
static bool narrow_to_others(struct pool *pool, struct repair_plan *plan, struct dependency *wanted)
{
    const struct site_packages *sites = &plan->doctor_result->sites;
    struct dependency narrowed = *wanted;
    EACH (other, sites->distributions) {
        SCOPED_POOL(scratch);
        bool is_leaving =
            matrix_is_tensorflow(other->project) && matrix_is_tensorflow(wanted->project);
        EACH (package, plan->doctor_result->needs.packages)
            is_leaving |= text_equal(package->project, other->project);
        dependency_list needs =
            is_leaving ? (dependency_list){0} : site_packages_dependencies(scratch, sites, other);
        EACH (need, needs) {
            if (!text_equal(need->project, wanted->project) || !*need->specifiers)
                continue;
            narrowed.specifiers = text_format(pool, "%s,%s", narrowed.specifiers, need->specifiers);
            if (requirement_is_satisfiable(narrowed.specifiers))
                continue;
            refuse(pool, plan, *wanted, FIX("conflict"),
                   text_format(pool, "%s%s would break %s %s, which needs %s%s", wanted->project,
                               wanted->specifiers, other->project, other->version, need->project,
                               need->specifiers));
            return false;
        }
    }
    *wanted = narrowed;
    return true;
}

static bool comes_before(const struct site_packages *sites, const char *folder, const char *other)
{
    EACH (each, sites->folders)
        if (text_equal(*each, folder) || text_equal(*each, other))
            return !text_equal(*each, other);
    return false;
}

static void add_change(struct pool *pool, struct repair_plan *plan, const char *sentence,
                       struct facts facts)
{
    facts.pool = pool;
    facts_set(&facts, "folder", text_format(pool, "%s/%s", plan->root, layout()->repairs));
    LIST_ADD(pool, &plan->changes, advice_sentence(pool, sentence, facts));
}

static void decide_package(struct pool *pool, struct repair_plan *plan, struct dependency wanted)
{
    const struct site_packages *sites = &plan->doctor_result->sites;
    struct dependency narrowed = wanted;
    /* Installing the same version again cannot break another package. */
    if (!plan->doctor_result->needs.own_files && !narrow_to_others(pool, plan, &narrowed))
        return;
    struct replacement replacement = repair_plan_replacement(plan, narrowed);
    const struct distribution *present = replacement.present;
    if (present && comes_before(sites, present->site, plan->site)) {
        refuse(pool, plan, wanted, FIX("uninstall"),
               text_format(pool, "%s %s is in %s, where it would still win", present->project,
                           present->version, present->site));
        return;
    }
    if (present && text_equal(present->site, plan->site) && !*site_packages_record(pool, present)) {
        refuse(pool, plan, wanted, FIX("by-conda"),
               text_format(pool, "%s %s keeps no list of its files", present->project,
                           present->version));
        return;
    }
    LIST_ADD(pool, &plan->replacements, replacement);
    if (matrix_is_tensorflow(wanted.project))
        present = plan->doctor_result->tensorflow.distribution;
    const char *old =
        present ? text_format(pool, "%s %s", present->project, present->version) : wanted.project;
    const char *version = replacement.locked ? text_format(pool, " %s", replacement.locked->version)
                                             : wanted.specifiers;
    add_change(pool, plan,
               plan->doctor_result->needs.own_files ? SENTENCE("install-again")
                                                    : SENTENCE("replace"),
               FACTS(pool, {"project", wanted.project}, {"specifiers", wanted.specifiers},
                     {"old", old}, {"version", version}));
}

static void describe_download(struct pool *pool, struct repair_plan *plan, const char *name,
                              const char *version, const struct component *component)
{
    uint64_t size = package_total_size(component->packages);
    add_change(pool, plan, SENTENCE("add-part"),
               FACTS(pool, {"part", name}, {"version", version},
                     {"size", size ? human_size(pool, size) : NULL}));
}

static void describe_other_changes(struct pool *pool, struct repair_plan *plan)
{
    const struct doctor_result *result = plan->doctor_result;
    const struct needs *needs = &result->needs;
    const struct runtime_components *components = result->runtime;
    if (needs->one_record)
        add_change(pool, plan, SENTENCE("clear-record"),
                   FACTS(pool, {"project", result->tensorflow.duplicate->project}));
    if (needs->cuda)
        describe_download(pool, plan, "CUDA", components->runtime.cuda->version, &components->cuda);
    if (needs->cudnn)
        describe_download(pool, plan, "cuDNN", components->runtime.cudnn, &components->cudnn);
    if (needs->xla)
        add_change(pool, plan, SENTENCE("add-xla-tools"), NO_FACTS);
    if (needs->preloads)
        add_change(pool, plan, SENTENCE("preload"), NO_FACTS);
    if (needs->settings)
        add_change(pool, plan, SENTENCE("turn-growth-on"), NO_FACTS);
}

static bool load_lock(struct pool *pool, struct repair_plan *plan, struct error *err)
{
    const struct doctor_result *result = plan->doctor_result;
    const struct matrix *matrix = result->matrix;
    const struct build *build = &result->tensorflow.build;
    const struct release *release = matrix_release(matrix, build->minor);
    if (result->is_relayed)
        build = release ? release_find_build(release, build->platform, BUILD_RELAY) : NULL;
    const struct lock_name *name = build ? matrix_lock(matrix, build, result->sites.python) : NULL;
    if (name)
        plan->lock = lock_load(pool, matrix, (struct lock_choice){.name = name}, err);
    return !name || plan->lock;
}

bool repair_plan_decide(struct pool *pool, const struct doctor_result *result,
                        struct repair_plan *plan, struct error *err)
{
    const struct installed *tensorflow = &result->tensorflow;
    *plan = (struct repair_plan){.doctor_result = result,
                                 .root = repair_root(pool, result->environment)};
    if (!tensorflow->distribution)
        return true;
    plan->site = tensorflow->distribution->site;
    if (!load_lock(pool, plan, err))
        return false;
    const struct distribution *own = tensorflow->distribution;
    const char *project = result->needs.own_files ? own->project : tensorflow->build.distribution;
    const char *same = text_format(pool, "==%s", own->version);
    if (result->needs.gpu_build || result->needs.own_files)
        decide_package(pool, plan,
                       (struct dependency){.project = project, .specifiers = same, .marker = ""});
    EACH (package, result->needs.packages)
        decide_package(pool, plan, *package);
    describe_other_changes(pool, plan);
    return plan->changes.count ? check_changeable(pool, plan, err) : true;
}
