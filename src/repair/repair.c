#include "repair/repair.h"

#include "install/acquire.h"
#include "install/build.h"
#include "install/hook.h"
#include "install/requirements.h"
#include "install/wheel.h"
#include "platform/fs.h"
#include "repair/journal.h"
#include "util/workqueue.h"

#include <string.h>

struct repairer {
    struct pool *pool;
    const struct repair_plan *plan;
    const struct doctor_result *diagnosis;
    struct store store;
    struct sources sources;
    struct staging staging; /* for the environment itself */
    const char *private_folder;
    struct staging private; /* for a prefix inside it, which conda and pip know nothing of */
    struct strings removals;
    struct strings added; /* projects */
};

/* `draft` has the components to add. */
static bool add_packages(struct repairer *repairer, struct staging *staging, struct lock draft,
                         struct error *err)
{
    draft.target = site_packages_target(&repairer->diagnosis->sites);
    struct acquire_job job = {
        .store = &repairer->store,
        .sources = &repairer->sources,
        .lock = lock_new(repairer->pool, &draft),
        .goal = ACQUIRE_FOR_PREFIX,
        .destination = staging->root,
    };
    const struct lock *lock = acquire_packages(repairer->pool, &job, err);
    if (!lock)
        return false;
    return build_add_packages(staging, &repairer->store, lock->packages, err);
}

static bool add_replacement(struct repairer *repairer, struct replacement replacement,
                            struct error *err);

/* Adds the dependencies that the new version lacks, and replaces none that is installed. */
static bool add_dependencies(struct repairer *repairer, const char *project, struct error *err)
{
    struct pool *pool = repairer->pool;
    const struct site_packages *sites = &repairer->diagnosis->sites;
    struct site_packages staged = {.python = sites->python};
    site_packages_add_folder(
        pool, &staged, path_join(pool, repairer->staging.root, repairer->staging.site_packages));
    const struct distribution *fresh = site_packages_find(&staged, project);
    dependency_list needs =
        fresh ? site_packages_dependencies(pool, &staged, fresh) : (dependency_list){0};
    EACH (need, needs) {
        const struct distribution *present = site_packages_find(&staged, need->project);
        present = present ? present : site_packages_find(sites, need->project);
        if (!present && !strings_contain(repairer->added, need->project) &&
            !add_replacement(repairer, repair_plan_replacement(repairer->plan, *need), err))
            return false;
        /* TensorFlow's new build accepts the versions that its old build ran with. */
        if (present && !matrix_is_tensorflow(project) &&
            !requirement_allows(need->specifiers, present->version)) {
            error_set(err, ERROR_UNSUPPORTED,
                      "%s %s needs %s%s, and this environment has %s; nothing was changed", project,
                      fresh->version, need->project, need->specifiers, present->version);
            return error_hint(err, "Start afresh instead: envfix install tf%s",
                              repairer->diagnosis->tensorflow.build.minor);
        }
    }
    return true;
}

static void remove_record(struct repairer *repairer, const struct distribution *distribution)
{
    strings_add_all(repairer->pool, &repairer->removals,
                    fs_list_paths(repairer->pool, distribution->metadata, "*"));
}

/* Whatever asks for TensorFlow under its old name must not make pip fetch that again. */
static bool add_alias(struct repairer *repairer, const char *name, const char *provider,
                      struct error *err)
{
    if (text_equal(name, provider))
        return true;
    return wheel_install_alias(&repairer->staging, name, provider,
                               repairer->diagnosis->tensorflow.distribution->version, err);
}

static bool remove_present(struct repairer *repairer, const char *project, struct error *err)
{
    EACH (present, repairer->diagnosis->sites.distributions) {
        bool is_tensorflow =
            matrix_is_tensorflow(project) && matrix_is_tensorflow(present->project);
        if (!text_equal(present->site, repairer->plan->site) ||
            (!is_tensorflow && !text_equal(present->project, project)))
            continue;
        strings_add_all(repairer->pool, &repairer->removals,
                        site_packages_files(repairer->pool, present));
        remove_record(repairer, present);
        if (!add_alias(repairer, present->project, project, err))
            return false;
    }
    return true;
}

static bool add_package(struct repairer *repairer, struct replacement replacement,
                        struct error *err)
{
    struct package picked;
    struct lock draft = {0};
    if (!replacement.locked &&
        !requirements_fetch_wheel(repairer->pool, repairer->diagnosis->environment,
                                  &repairer->sources, &repairer->store, replacement.wanted, &picked,
                                  err))
        return false;
    LIST_ADD(repairer->pool, &draft.components[COMPONENT_TENSORFLOW].packages,
             replacement.locked ? *replacement.locked : picked);
    LIST_ADD(repairer->pool, &repairer->added, replacement.wanted.project);
    if (!add_packages(repairer, &repairer->staging, draft, err))
        return false;
    return remove_present(repairer, replacement.wanted.project, err);
}

static bool add_replacement(struct repairer *repairer, struct replacement replacement,
                            struct error *err)
{
    if (!add_package(repairer, replacement, err))
        return false;
    return add_dependencies(repairer, replacement.wanted.project, err);
}

static bool replace_packages(struct repairer *repairer, struct error *err)
{
    const struct installed *tensorflow = &repairer->diagnosis->tensorflow;
    EACH (replacement, repairer->plan->replacements)
        if (!add_package(repairer, *replacement, err))
            return false;
    EACH (replacement, repairer->plan->replacements)
        if (!add_dependencies(repairer, replacement->wanted.project, err))
            return false;
    if (repairer->diagnosis->needs.one_record) {
        remove_record(repairer, tensorflow->duplicate);
        if (!add_alias(repairer, tensorflow->duplicate->project, tensorflow->distribution->project,
                       err))
            return false;
    }
    if (!staging_finish(&repairer->staging, err))
        return false;
    /* A locked conda package is put in as pip would, so conda's own records stay as they are. */
    return fs_remove(path_join(repairer->pool, repairer->staging.root, "conda-meta"), err);
}

static const char *in_private_folder(const struct repairer *repairer, const char *path)
{
    return path_join(repairer->pool, repairer->private_folder,
                     staging_locate(&repairer->private, path));
}

static void add_preloads(const struct repairer *repairer, const struct component *supplied,
                         struct strings usable, struct strings *preloads)
{
    const char *root = repairer->plan->root;
    if (supplied) {
        EACH (library, supplied->libraries)
            LIST_ADD(repairer->pool, preloads, in_private_folder(repairer, *library));
        return;
    }
    EACH (library, usable)
        LIST_ADD(repairer->pool, preloads,
                 path_below(*library, root) ? path_below(*library, root) : *library);
}

static bool add_runtime(struct repairer *repairer, struct error *err)
{
    const struct needs *needs = &repairer->diagnosis->needs;
    const struct runtime_components *components = repairer->diagnosis->runtime;
    struct lock draft = {0};
    if (!components)
        return true;
    if (needs->cuda)
        draft.components[COMPONENT_CUDA] = components->cuda;
    if (needs->cuda || needs->xla) {
        draft.components[COMPONENT_XLA] = components->xla;
        draft.components[COMPONENT_CUDA].licences = components->cuda.licences;
    }
    if (needs->cudnn)
        draft.components[COMPONENT_CUDNN] = components->cudnn;
    if (!add_packages(repairer, &repairer->private, draft, err))
        return false;
    return staging_finish(&repairer->private, err);
}

/* What an earlier hook says stays, unless this repair has something to put in its place. */
static bool add_hook(struct repairer *repairer, struct error *err)
{
    struct pool *pool = repairer->pool;
    const struct doctor_result *diagnosis = repairer->diagnosis;
    const struct needs *needs = &diagnosis->needs;
    const struct runtime_components *components = diagnosis->runtime;
    struct hook_settings settings = diagnosis->imports->hook;
    if (needs->preloads) {
        settings.libraries = (struct strings){0};
        add_preloads(repairer, needs->cuda ? &components->cuda : NULL,
                     diagnosis->libraries.usable_cuda, &settings.libraries);
        add_preloads(repairer, needs->cudnn ? &components->cudnn : NULL,
                     diagnosis->libraries.usable_cudnn, &settings.libraries);
    }
    /* The wheel that has ptxas is laid out like a toolkit, with libdevice beside it. */
    if ((needs->xla || needs->cuda) && components->xla.ptxas)
        settings.xla = path_parent(
            pool, path_parent(pool, in_private_folder(repairer, components->xla.ptxas)));
    if (!needs->settings && !needs->preloads && !needs->xla)
        return true;
    return hook_install(&repairer->staging, settings, err);
}

bool repair_apply(const struct repair_plan *plan, const char *home, const struct sources *sources,
                  struct error *err)
{
    SCOPED_POOL(pool);
    const struct doctor_result *diagnosis = plan->doctor_result;
    struct python_target target = site_packages_target(&diagnosis->sites);
    struct repairer repairer = {
        .pool = pool, .plan = plan, .diagnosis = diagnosis, .sources = *sources};
    const char *staged = journal_begin(pool, plan->root, err);
    if (!staged || !store_open(pool, home, &repairer.store, err))
        return false;

    repairer.staging = staging_start(pool, staged, plan->root, target);
    repairer.staging.interpreter = diagnosis->environment->python;
    repairer.staging.site_packages = plan->site + strlen(plan->root) + 1;
    repairer.private_folder = path_join(pool, repairer.staging.layout->repairs, "runtime");
    repairer.private = staging_start(pool, path_join(pool, staged, repairer.private_folder),
                                     path_join(pool, plan->root, repairer.private_folder), target);
    struct route *wheels = &repairer.sources.routes[SOURCE_PYPI];
    if (wheels->may_bootstrap_pip)
        STRINGS_ADD(pool, &wheels->client, diagnosis->environment->python, "-B", "-m", "pip");
    wheels->may_bootstrap_pip = false;

    if (!replace_packages(&repairer, err))
        return false;
    if (!add_runtime(&repairer, err))
        return false;
    if (!add_hook(&repairer, err) || !cancel_check(err))
        return false;
    return journal_commit(plan->root, repairer.removals, err);
}
