#include "install/build.h"

#include "base/embedded.h"
#include "base/path.h"
#include "install/conda_package.h"
#include "install/extras.h"
#include "install/hook.h"
#include "install/records.h"
#include "install/script.h"
#include "install/wheel.h"
#include "util/file.h"
#include "util/workqueue.h"

#include <string.h>

/* The archive's own folders have changed from release to release, so only the name counts. */
static const char *cudnn_folder_for(const struct staging *staging, const struct package *package,
                                    const char *name)
{
    if (text_matches(name, "libcudnn*.so*") || text_matches(name, "cudnn*.dll"))
        return staging->layout->libraries;
    if (text_ends_with(name, ".h"))
        return "include";
    if (strstr(name, "LICENSE") || strstr(name, "SLA"))
        return path_join(staging->pool, "share/envfix/licences", package->name);
    return NULL;
}

/* Installs NVIDIA's own archive of cuDNN: its shared libraries, headers and licence. */
static bool cudnn_archive_install(struct staging *staging, const struct package *package,
                                  const struct tree *tree, struct error *err)
{
    EACH (entry, tree->entries) {
        SCOPED_POOL(scratch);
        const char *name = path_name(entry->path);
        struct staged_file file = {
            .path = path_join(scratch, cudnn_folder_for(staging, package, name), name)};
        if (!file.path)
            continue;
        staging_record_own_file(staging, file.path, entry->sha256);
        bool ok = entry->link_target
                      ? staging_add_link(staging, file.path, path_name(entry->link_target), err)
                      : staging_add_stored(staging, tree, entry, true, &file, err);
        if (!ok)
            return false;
    }
    return true;
}

static bool install_packages(struct staging *staging, const struct store *store,
                             package_list packages, enum source source, struct error *err)
{
    static bool (*const installers[SOURCE_COUNT])(struct staging *, const struct package *,
                                                  const struct tree *, struct error *) = {
        [SOURCE_CONDA_FORGE] = conda_package_install,
        [SOURCE_PYPI] = wheel_install,
        [SOURCE_NVIDIA] = wheel_install,
        [SOURCE_LOCAL] = cudnn_archive_install,
    };
    EACH (package, packages) {
        SCOPED_POOL(scratch);
        struct tree tree;
        if (package->source != source)
            continue;
        bool ok = tree_load(scratch, store_tree_path(scratch, store, package), &tree, err);
        if (ok)
            ok = installers[source](staging, package, &tree, err);
        if (!ok)
            return err->code == ERROR_CANCELLED
                       ? false
                       : error_wrap(err, "cannot install %s", package->file);
    }
    return true;
}

bool build_add_packages(struct staging *staging, const struct store *store, package_list packages,
                        struct error *err)
{
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        if (!install_packages(staging, store, packages, source, err))
            return false;
    return true;
}

struct wheel_job {
    struct pool pool;
    struct staging staging;
    const struct store *store;
    package_list packages;
};

static bool add_wheels(void *argument, struct error *err)
{
    struct wheel_job *job = argument;
    return install_packages(&job->staging, job->store, job->packages, SOURCE_PYPI, err);
}

/* Where both have a file, the one from `from` wins. */
static bool merge_folders(const char *from, const char *into, struct error *err)
{
    SCOPED_POOL(scratch);
    if (fs_inspect(from).kind != FS_FOLDER || fs_inspect(into).kind != FS_FOLDER)
        return fs_rename(from, into, err);
    EACH (name, fs_list(scratch, from))
        if (!merge_folders(path_join(scratch, from, *name), path_join(scratch, into, *name), err))
            return false;
    return fs_remove(from, err);
}

/* As build_add_packages, but the wheels are linked meanwhile in a folder of their own. On Windows
 * they cannot be, since their entry points come from conda's pip. */
static bool add_packages_in_parallel(struct staging *staging, const struct store *store,
                                     package_list packages, struct error *err)
{
    if (staging->is_windows)
        return build_add_packages(staging, store, packages, err);
    SCOPED_POOL(scratch);
    struct wheel_job *job = POOL_NEW(scratch, struct wheel_job);
    *job = (struct wheel_job){.staging = *staging, .store = store, .packages = packages};
    job->staging.pool = &job->pool;
    job->staging.own_files = (own_file_list){0};
    job->staging.root = path_join(scratch, staging->root, ".wheels");
    pool_defer(scratch, pool_release, &job->pool);
    if (!fs_make_folders(job->staging.root, err))
        return false;
    struct workqueue *queue = workqueue_start(scratch, 1);
    workqueue_submit(queue, add_wheels, job);
    if (!install_packages(staging, store, packages, SOURCE_CONDA_FORGE, err))
        return false;
    if (!workqueue_wait(queue, err))
        return false;
    EACH (file, job->staging.own_files)
        staging_record_own_file(staging, file->path, file->sha256);
    if (!merge_folders(job->staging.root, staging->root, err))
        return false;
    if (!install_packages(staging, store, packages, SOURCE_NVIDIA, err))
        return false;
    return install_packages(staging, store, packages, SOURCE_LOCAL, err);
}

/* XLA wants its tools laid out as in a toolkit, so the prefix has that layout. */
static bool add_xla_tool(struct staging *staging, const char *path, const char *place,
                         struct error *err)
{
    if (!path)
        return true;
    struct pool *pool = staging->pool;
    const char *from = path_is_absolute(path)
                           ? path
                           : path_join(pool, staging->root, staging_locate(staging, path));
    struct digest digest;
    if (!file_digest(from, &digest, err))
        return false;
    staging_record_own_file(staging, place, digest.hex);
    return file_copy(from, path_join(pool, staging->root, place), err);
}

static bool add_shell_files(struct staging *staging, struct error *err)
{
    if (!staging_add_text(staging, ENVIRONMENT_BASHRC, embedded_find("src/install/files/bashrc.sh"),
                          err))
        return false;
    return staging_add_text(staging, ENVIRONMENT_ZDOTDIR "/.zshenv",
                            embedded_find("src/install/files/zshenv.zsh"), err);
}

/* The list keeps the text of each settings file, so that a rebuild can find the user's edits. */
static bool save_own_files(struct staging *staging, struct error *err)
{
    struct pool *pool = staging->pool;
    struct strings settings = own_files_settings(pool, staging->site_packages);
    EACH (file, staging->own_files) {
        if (!strings_contain(settings, file->path))
            continue;
        file->original = file_read_text(pool, path_join(pool, staging->root, file->path), err);
        if (!file->original)
            return false;
    }
    return own_files_save(staging->root, staging->own_files, err);
}

/* Listing the engine's manifest is what makes its folder envfix's own, and not the user's. */
static bool add_engine(struct staging *staging, const struct store *store, const struct lock *lock,
                       struct error *err)
{
    struct pool *pool = staging->pool;
    const char *root = path_join(pool, staging->root, ENVIRONMENT_ENGINE);
    const char *prefix = path_join(pool, staging->prefix, ENVIRONMENT_ENGINE);
    if (!fs_make_folders(root, err) ||
        !build_prefix(store, lock, root, prefix, staging->conda_channel, err))
        return false;
    staging_record_own_file(staging, ENVIRONMENT_ENGINE "/" ENVIRONMENT_MANIFEST, NULL);
    return true;
}

bool build_prefix(const struct store *store, const struct lock *lock, const char *root,
                  const char *prefix, const char *conda_channel, struct error *err)
{
    SCOPED_POOL(scratch);
    const struct component *xla = &lock->components[COMPONENT_XLA];
    struct staging staging = staging_start(scratch, root, prefix, lock->target);
    staging.conda_channel = conda_channel;
    if (!add_packages_in_parallel(&staging, store, lock->packages, err))
        return false;
    if (lock->engine && !add_engine(&staging, store, lock->engine, err))
        return false;
    if (!script_fix_python_config(&staging, err))
        return false;
    if (!add_xla_tool(&staging, xla->ptxas, staging.layout->ptxas, err))
        return false;
    if (!add_xla_tool(&staging, xla->libdevice, LAYOUT_LIBDEVICE, err))
        return false;
    if (!extras_add(&staging, lock, err))
        return false;
    if (!staging.is_windows && !add_shell_files(&staging, err))
        return false;
    if (!staging_add_text(&staging, ENVIRONMENT_LOCK, lock_print(scratch, lock), err))
        return false;
    if (!staging_finish(&staging, err))
        return false;
    if (!save_own_files(&staging, err))
        return false;
    /* The manifest is written last and only once, so a file with a later time has been changed. */
    return json_save(path_join(scratch, root, ENVIRONMENT_MANIFEST),
                     environment_manifest(scratch, prefix, &lock->stack), err);
}

bool build_bare_python(const struct store *store, const struct lock *lock, const char *prefix,
                       struct error *err)
{
    SCOPED_POOL(scratch);
    struct staging staging = staging_start(scratch, prefix, prefix, lock->target);
    if (!install_packages(&staging, store, lock->packages, SOURCE_CONDA_FORGE, err))
        return false;
    /* On Windows, the hook is what lets Python find OpenSSL. */
    if (!hook_install(&staging, (struct hook_settings){0}, err))
        return false;
    return staging_finish(&staging, err);
}
