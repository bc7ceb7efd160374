#include "repair/repair.h"

#include "base/path.h"
#include "fetch/fetch.h"
#include "fetch/pin.h"
#include "host/layout.h"
#include "install/build.h"
#include "install/hook.h"
#include "install/requirements.h"
#include "install/wheel.h"
#include "platform/fs.h"
#include "repair/journal.h"
#include "store/store.h"
#include "util/workqueue.h"

#include <string.h>

struct repairer {
    struct pool *pool;
    const struct repair_plan *plan;
    const struct doctor_result *doctor_result;
    struct store store;
    struct sources sources;
    struct staging staging; /* for the environment itself */
    const char *private_folder;
    struct staging private; /* for a prefix inside it, which conda and pip know nothing of */
    struct strings removals;
    struct strings added; /* projects */
};

static bool add_packages(struct repairer *repairer, struct staging *staging, package_list packages,
                         struct error *err)
{
    struct fetch_job job = {&repairer->store, &repairer->sources, .unpack = true};
    uint64_t unpacked = 0;
    if (!pin_packages(repairer->pool, &repairer->store, &repairer->sources, packages, err))
        return false;
    EACH (package, packages)
        if (!store_has_tree(&repairer->store, package)) {
            LIST_ADD(repairer->pool, &job.packages, *package);
            unpacked += package->unpacked_size;
        }
    return store_check_space(&repairer->store,
                             store_bytes_to_fetch(&repairer->store, job.packages) + unpacked,
                             staging->root, 0, err) &&
           fetch_all(&job, err) && build_add_packages(staging, &repairer->store, packages, err);
}

static bool add_replacement(struct repairer *repairer, struct replacement replacement,
                            struct error *err);

/* Another version may need more than the one that it replaces. That is added, but no more is
 * changed. */
static bool add_dependencies(struct repairer *repairer, const char *project, struct error *err)
{
    struct pool *pool = repairer->pool;
    const struct site_packages *sites = &repairer->doctor_result->sites;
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
        /* What TensorFlow's old build put up with, its new one does. */
        if (present && !tensorflow_is_project(project) &&
            !requirement_allows(need->specifiers, present->version)) {
            error_set(err, ERROR_UNSUPPORTED,
                      "%s %s needs %s%s, and this environment has %s; nothing was changed", project,
                      fresh->version, need->project, need->specifiers, present->version);
            return error_hint(err, "Start afresh instead: envfix install tf%s",
                              repairer->doctor_result->tensorflow.build.minor);
        }
    }
    return true;
}

static void remove_record(struct repairer *repairer, const struct distribution *distribution)
{
    struct strings names = fs_list(repairer->pool, distribution->metadata);
    EACH (name, names)
        LIST_ADD(repairer->pool, &repairer->removals,
                 path_join(repairer->pool, distribution->metadata, *name));
}

/* Whatever asks for TensorFlow under its old name must not make pip fetch that again. */
static bool keep_name(struct repairer *repairer, const char *name, const char *provider,
                      struct error *err)
{
    return text_equal(name, provider) ||
           wheel_install_alias(&repairer->staging, name, provider,
                               repairer->doctor_result->tensorflow.distribution->version, err);
}

static bool remove_present(struct repairer *repairer, const char *project, struct error *err)
{
    EACH (present, repairer->doctor_result->sites.distributions) {
        bool is_tensorflow =
            tensorflow_is_project(project) && tensorflow_is_project(present->project);
        if (present->site != repairer->plan->site ||
            (!is_tensorflow && !text_equal(present->project, project)))
            continue;
        strings_add_all(repairer->pool, &repairer->removals,
                        site_packages_files(repairer->pool, present));
        remove_record(repairer, present);
        if (!keep_name(repairer, present->project, project, err))
            return false;
    }
    return true;
}

static bool add_package(struct repairer *repairer, struct replacement replacement,
                        struct error *err)
{
    struct package picked;
    package_list packages = {0};
    if (!replacement.locked &&
        !requirements_fetch_wheel(repairer->pool, repairer->doctor_result->environment,
                                  &repairer->sources, &repairer->store, replacement.wanted, &picked,
                                  err))
        return false;
    LIST_ADD(repairer->pool, &packages, replacement.locked ? *replacement.locked : picked);
    LIST_ADD(repairer->pool, &repairer->added, replacement.wanted.project);
    return add_packages(repairer, &repairer->staging, packages, err) &&
           remove_present(repairer, replacement.wanted.project, err);
}

static bool add_replacement(struct repairer *repairer, struct replacement replacement,
                            struct error *err)
{
    return add_package(repairer, replacement, err) &&
           add_dependencies(repairer, replacement.wanted.project, err);
}

static bool mend_packages(struct repairer *repairer, struct error *err)
{
    const struct installed *tensorflow = &repairer->doctor_result->tensorflow;
    EACH (replacement, repairer->plan->replacements)
        if (!add_package(repairer, *replacement, err))
            return false;
    EACH (replacement, repairer->plan->replacements)
        if (!add_dependencies(repairer, replacement->wanted.project, err))
            return false;
    if (repairer->doctor_result->needs.one_record) {
        remove_record(repairer, tensorflow->rival);
        if (!keep_name(repairer, tensorflow->rival->project, tensorflow->distribution->project,
                       err))
            return false;
    }
    /* A locked conda package is put in as pip would, so conda's own records stay as they are. */
    return staging_finish(&repairer->staging, err) &&
           fs_remove(path_join(repairer->pool, repairer->staging.root, "conda-meta"), err);
}

static const char *in_private_folder(const struct repairer *repairer, const char *path)
{
    return path_join(repairer->pool, repairer->private_folder,
                     staging_locate(&repairer->private, path));
}

static void add_preloads(const struct repairer *repairer, const struct part *supplied,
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
    struct pool *pool = repairer->pool;
    const struct needs *needs = &repairer->doctor_result->needs;
    const struct runtime_parts *parts = repairer->doctor_result->runtime;
    struct lock wanted = {0};
    if (!parts)
        return true;
    EACH (package, parts->cuda.packages)
        if (needs->cuda || (needs->xla && strstr(package->name, "nvcc")))
            LIST_ADD(pool, &wanted.packages, *package);
    if (needs->cudnn)
        package_merge(pool, &wanted.packages, parts->cudnn.packages);
    if (needs->cuda || needs->xla)
        fetch_show_licences(parts->cuda.licences);
    if (needs->cudnn)
        fetch_show_licences(parts->cudnn.licences);
    return add_packages(repairer, &repairer->private, wanted.packages, err) &&
           staging_finish(&repairer->private, err);
}

/* What an earlier hook says stays, unless this repair has something to put in its place. */
static bool add_hook(struct repairer *repairer, struct error *err)
{
    struct pool *pool = repairer->pool;
    const struct doctor_result *doctor_result = repairer->doctor_result;
    const struct needs *needs = &doctor_result->needs;
    const struct runtime_parts *parts = doctor_result->runtime;
    struct hook_settings settings = doctor_result->imports->hook;
    if (needs->preloads) {
        settings.libraries = (struct strings){0};
        add_preloads(repairer, needs->cuda ? &parts->cuda : NULL,
                     doctor_result->libraries.usable_cuda, &settings.libraries);
        add_preloads(repairer, needs->cudnn ? &parts->cudnn : NULL,
                     doctor_result->libraries.usable_cudnn, &settings.libraries);
    }
    /* The wheel that has ptxas is laid out like a toolkit, with libdevice beside it. */
    if ((needs->xla || needs->cuda) && parts->cuda.ptxas)
        settings.xla =
            path_parent(pool, path_parent(pool, in_private_folder(repairer, parts->cuda.ptxas)));
    return !(needs->settings || needs->preloads || needs->xla) ||
           hook_install(&repairer->staging, settings, err);
}

bool repair_apply(const struct repair_plan *plan, const char *home, const struct sources *sources,
                  struct error *err)
{
    SCOPED_POOL(pool);
    const struct doctor_result *doctor_result = plan->doctor_result;
    const char *python = doctor_result->sites.python;
    struct repairer repairer = {pool, plan, doctor_result, .sources = *sources};
    const char *staged = journal_begin(pool, plan->root, err);
    if (!staged || !store_open(pool, home, &repairer.store, err))
        return false;

    repairer.staging = staging_start(pool, staged, plan->root, python);
    repairer.staging.interpreter = doctor_result->environment->python;
    repairer.staging.site_packages = plan->site + strlen(plan->root) + 1;
    repairer.private_folder = path_join(pool, layout()->repairs, "runtime");
    repairer.private = staging_start(pool, path_join(pool, staged, repairer.private_folder),
                                     path_join(pool, plan->root, repairer.private_folder), python);
    struct route *wheels = &repairer.sources.routes[SOURCE_PYPI];
    if (wheels->may_bootstrap_pip)
        STRINGS_ADD(pool, &wheels->client, doctor_result->environment->python, "-B", "-m", "pip");

    return mend_packages(&repairer, err) && add_runtime(&repairer, err) &&
           add_hook(&repairer, err) && cancel_check(err) &&
           journal_commit(plan->root, repairer.removals, err);
}
