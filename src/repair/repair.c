#include "repair/repair.h"

#include "base/human.h"
#include "install/acquire.h"
#include "install/build.h"
#include "install/hook.h"
#include "install/pins.h"
#include "install/tool.h"
#include "install/wheel.h"
#include "repair/journal.h"
#include "util/file.h"
#include "util/log.h"
#include "util/workqueue.h"

#include <string.h>

struct repairer {
    struct pool *pool;
    const struct repair_plan *plan;
    const struct doctor_result *diagnosis;
    struct package_tools *tools;
    struct sources sources;
    struct staging staging; /* for the environment itself */
    const char *private_folder;
    struct staging private; /* for a prefix inside it, which conda and pip know nothing of */
    grouped_path_list paths;
};

/* `draft` has the components to add. */
static bool add_packages(struct repairer *repairer, struct staging *staging, struct lock draft,
                         struct error *err)
{
    draft.target = site_packages_target(&repairer->diagnosis->sites);
    struct acquire_job job = {
        .store = &repairer->tools->store,
        .sources = &repairer->sources,
        .lock = lock_new(repairer->pool, &draft),
        .python = tool_python_with_pip(repairer->pool, repairer->diagnosis->matrix),
        .goal = ACQUIRE_FOR_PREFIX,
        .destination = staging->root,
    };
    const struct lock *lock = acquire_packages(repairer->pool, &job, err);
    if (!lock)
        return false;
    return build_add_packages(staging, job.store, lock->packages, err);
}

/* uv lays a prefix out as a venv is, whereas Debian and Red Hat have other names. */
static bool move_to_site(const struct repairer *repairer, struct error *err)
{
    struct pool *pool = repairer->pool;
    const char *root = repairer->staging.root;
    const char *site = path_join(pool, root, repairer->staging.site_packages);
    EACH (lib, fs_list_paths(pool, root, "lib*"))
        EACH (python, fs_list_paths(pool, *lib, "python*")) {
            const char *folder = path_join(pool, *python, "site-packages");
            if (text_equal(folder, site))
                continue;
            EACH (name, fs_list(pool, folder))
                if (!file_move(path_join(pool, folder, *name), path_join(pool, site, *name), err))
                    return false;
            fs_remove_if_empty(folder);
            fs_remove_if_empty(*python);
            fs_remove_if_empty(*lib);
        }
    return fs_remove(path_join(pool, root, ".lock"), err);
}

static bool stage_with_uv(struct repairer *repairer, struct error *err)
{
    struct pool *pool = repairer->pool;
    struct strings lines = {0};
    EACH (edit, repairer->plan->edits)
        if (edit->pin)
            STRINGS_ADD(pool, &lines, pin_requirement(pool, edit->pin, (setting_list){0}));
    if (!lines.count)
        return true;
    struct uv uv = repairer->tools->uv;
    uv.prefix = repairer->staging.root;
    log_info("Fetching %s.", human_count(pool, lines.count, "package"));
    if (uv_install(&uv, lines, true, err))
        return move_to_site(repairer, err);
    return err->code == ERROR_NETWORK
               ? error_hint(err, "Check the network and pip's settings, or choose a --mirror.")
               : false;
}

static bool stage_archives(struct repairer *repairer, struct error *err)
{
    struct pool *pool = repairer->pool;
    struct lock draft = {0};
    package_list *archives = &draft.components[COMPONENT_TENSORFLOW].packages;
    package_list for_conda = {0};
    EACH (edit, repairer->plan->edits) {
        if (edit->archive)
            LIST_ADD(pool, archives, *edit->archive);
        if (edit->archive && edit->is_for_conda)
            LIST_ADD(pool, &for_conda, *edit->archive);
    }
    if (!solve_fetch_from_conda(&repairer->tools->conda, &repairer->tools->store, for_conda, err))
        return false;
    return !archives->count || add_packages(repairer, &repairer->staging, draft, err);
}

static void add_path(struct repairer *repairer, const char *path, const char *group)
{
    const char *staged = path_below(path, repairer->staging.root);
    LIST_ADD(repairer->pool, &repairer->paths,
             {.path = staged ? path_join(repairer->pool, repairer->plan->root, staged) : path,
              .group = group});
}

static void add_tree(struct repairer *repairer, const char *path, const char *group)
{
    enum fs_kind kind = fs_inspect(path).kind;
    if (kind != FS_FOLDER && kind != FS_MISSING)
        add_path(repairer, path, group);
    EACH (inner, fs_list_paths(repairer->pool, kind == FS_FOLDER ? path : NULL, "*"))
        add_tree(repairer, *inner, group);
}

static void add_distribution(struct repairer *repairer, const struct distribution *distribution,
                             const char *group)
{
    EACH (file, site_packages_files(repairer->pool, distribution))
        add_path(repairer, file->path, group);
    add_tree(repairer, distribution->metadata, group);
}

static void add_record(struct repairer *repairer, const char *prefix,
                       const struct conda_record *record, const char *group)
{
    EACH (file, conda_record_files(repairer->pool, prefix, record))
        add_path(repairer, file->path, group);
    add_path(repairer, record->path, group);
    add_tree(repairer,
             text_format(repairer->pool, "%s/share/envfix/licences/%s", prefix, record->name),
             group);
}

/* Whatever asks for TensorFlow under its old name must not make pip fetch that again. */
static bool add_alias(struct repairer *repairer, const struct distribution *old,
                      const char *provider, const char *version, struct error *err)
{
    if (text_equal(old->project, provider))
        return true;
    return wheel_install_alias(&repairer->staging, old->project, provider, version, true, err);
}

static bool is_replaced_by(const struct distribution *distribution, const struct package_edit *edit)
{
    if (matrix_is_tensorflow(edit->project) && !edit->is_for_conda)
        return matrix_is_tensorflow(distribution->project);
    return (edit->present || !edit->is_for_conda) &&
           text_equal(distribution->project, edit->project);
}

static bool remove_present(struct repairer *repairer, const struct package_edit *edit,
                           struct error *err)
{
    EACH (present, repairer->diagnosis->sites.distributions) {
        if (!text_equal(present->site, repairer->plan->site) || !is_replaced_by(present, edit))
            continue;
        add_distribution(repairer, present, edit->project);
        if (!add_alias(repairer, present, edit->project, edit->version, err))
            return false;
    }
    if (edit->record)
        add_record(repairer, repairer->plan->root, edit->record, edit->project);
    return true;
}

/* Each package's old and new files form one group, which an undo takes back whole or not at all. */
static bool group_staged(struct repairer *repairer, struct error *err)
{
    struct pool *pool = repairer->pool;
    const char *root = repairer->staging.root;
    struct site_packages staged = {0};
    site_packages_add_folder(pool, &staged, path_join(pool, root, repairer->staging.site_packages));
    conda_record_list records = conda_records_read(pool, root);
    EACH (edit, repairer->plan->edits) {
        const struct conda_record *record =
            edit->archive ? conda_records_find(records, edit->archive->name) : NULL;
        EACH (distribution, staged.distributions)
            if (is_replaced_by(distribution, edit))
                add_distribution(repairer, distribution, edit->project);
        if (record)
            add_record(repairer, root, record, edit->project);
        /* A conda package from the lock is put in as pip would put it. */
        if (record && !edit->is_for_conda && !fs_remove(record->path, err))
            return false;
    }
    fs_remove_if_empty(path_join(pool, root, "conda-meta"));
    return true;
}

static bool replace_packages(struct repairer *repairer, struct error *err)
{
    const struct repair_plan *plan = repairer->plan;
    const struct installed *tensorflow = &repairer->diagnosis->tensorflow;
    if (!stage_with_uv(repairer, err) || !stage_archives(repairer, err))
        return false;
    EACH (edit, plan->edits)
        if (!remove_present(repairer, edit, err))
            return false;
    EACH (path, plan->needs.removals)
        add_path(repairer, *path, "the files that were on no record");
    if (plan->needs.one_record) {
        add_tree(repairer, tensorflow->duplicate->metadata, NULL);
        if (!add_alias(repairer, tensorflow->duplicate, tensorflow->distribution->project,
                       tensorflow->distribution->version, err))
            return false;
    }
    if (!staging_finish(&repairer->staging, err) || !group_staged(repairer, err))
        return false;
    EACH (file, plan->pin_files) {
        add_path(repairer, path_join(repairer->pool, plan->root, file->path), file->group);
        if (!staging_add_text(&repairer->staging, file->path, file->text, err))
            return false;
    }
    return true;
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
    const struct needs *needs = &repairer->plan->needs;
    const struct runtime_components *components = repairer->diagnosis->runtime;
    struct lock draft = {0};
    if (!needs->cuda && !needs->cudnn && !needs->xla)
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
    const struct needs *needs = &repairer->plan->needs;
    const struct runtime_components *components = diagnosis->runtime;
    struct hook_settings settings = repairer->plan->hook;
    if (needs->preloads) {
        settings.libraries = (struct strings){0};
        EACH (library, repairer->plan->hook.libraries)
            if (text_after(path_name(*library), "libstdc++"))
                LIST_ADD(pool, &settings.libraries, *library);
        add_preloads(repairer, needs->cuda ? &components->cuda : NULL,
                     diagnosis->libraries.usable_cuda, &settings.libraries);
        add_preloads(repairer, needs->cudnn ? &components->cudnn : NULL,
                     diagnosis->libraries.usable_cudnn, &settings.libraries);
        EACH (library, repairer->plan->hook.libraries)
            if (text_after(path_name(*library), "libnccl") && !needs->cuda)
                LIST_ADD(pool, &settings.libraries, *library);
    }
    if (needs->variable) {
        /* Of two values the first counts. */
        settings.variables = (struct strings){0};
        STRINGS_ADD(pool, &settings.variables, needs->variable);
        strings_add_all(pool, &settings.variables, repairer->plan->hook.variables);
    }
    if (needs->cxx_library) {
        struct strings libraries = {0};
        STRINGS_ADD(pool, &libraries, needs->cxx_library);
        strings_add_all(pool, &libraries, settings.libraries);
        settings.libraries = libraries;
    }
    /* The wheel that has ptxas is laid out like a toolkit, with libdevice beside it. */
    if ((needs->xla || needs->cuda) && components->xla.ptxas)
        settings.xla = path_parent(
            pool, path_parent(pool, in_private_folder(repairer, components->xla.ptxas)));
    return !repairer->plan->writes_hook || hook_install(&repairer->staging, settings, err);
}

bool repair_apply(const struct repair_plan *plan, struct package_tools *tools, bool continues,
                  struct error *err)
{
    SCOPED_POOL(pool);
    const struct doctor_result *diagnosis = plan->diagnosis;
    struct python_target target = site_packages_target(&diagnosis->sites);
    struct repairer repairer = {.pool = pool,
                                .plan = plan,
                                .diagnosis = diagnosis,
                                .tools = tools,
                                .sources = *tools->sources};
    const char *staged = journal_begin(pool, plan->root, err);
    if (!staged || !package_tools_open_store(tools, err))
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
    return journal_commit(plan->root, repairer.paths, continues, err);
}
