#include "env/imports.h"

#include "format/version.h"
#include "host/layout.h"
#include "platform/system.h"
#include "util/file.h"

#include <string.h>

/* The files that name cuDNN's parts are small; those with the kernels are not. */
enum { MAX_SCANNED_BYTES = 32 << 20 };

struct strings imports_wheel_folders(struct pool *pool, const struct site_packages *sites)
{
    struct strings folders = {0};
    EACH (site, sites->folders)
        EACH (wheel, fs_list_paths(pool, path_join(pool, *site, "nvidia"), "*"))
            LIST_ADD(pool, &folders, path_join(pool, *wheel, layout()->wheel_libraries));
    return folders;
}

/* PyTorch and JAX open the libraries of NVIDIA's wheels by path. TensorFlow does not. On Linux
 * they leave cuDNN to open its own parts. */
static struct strings open_for_other_frameworks(struct loader *loader,
                                                const struct site_packages *sites)
{
    struct pool *pool = loader->pool;
    struct strings folders = imports_wheel_folders(pool, sites);
    if (system_is_windows)
        STRINGS_ADD(pool, &folders,
                    path_join(pool, site_packages_folder_with(sites, "torch/lib"), "torch/lib"));
    EACH (folder, folders) {
        EACH (name, fs_list(pool, *folder))
            if (!text_after(*name, "libcudnn_"))
                loader_open(loader, loader->program, path_join(pool, *folder, *name));
    }
    const char *torch = "torch/lib/libtorch_cuda.so";
    struct strings libraries = {0};
    STRINGS_ADD(pool, &libraries, path_join(pool, site_packages_folder_with(sites, torch), torch));
    return libraries;
}

/* Like the hook, puts the folder at the front of PATH unless it is there already. */
static void add_dll_folder(struct loader *loader, const char *folder)
{
    struct strings search_path = {0};
    LIST_ADD(loader->pool, &loader->import_folders, folder);
    EACH (entry, loader->search_path)
        if (path_compare(*entry, folder) == 0)
            return;
    LIST_ADD(loader->pool, &search_path, folder);
    strings_add_all(loader->pool, &search_path, loader->search_path);
    loader->search_path = search_path;
}

/* From 3.8, conda's own Python adds these for imports as it starts, activated or not. */
static void add_conda_import_folders(struct loader *loader)
{
    struct pool *pool = loader->pool;
    const char *root = loader->program ? path_parent(pool, loader->program->path) : NULL;
    if (!fs_is_folder(path_join(pool, root, "conda-meta")))
        return;
    struct strings folders =
        STRINGS("Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin");
    EACH (folder, folders)
        strings_add_once(pool, &loader->import_folders, path_join(pool, root, *folder));
}

static void set_dll_search(struct imports *imports, const char *prefix, const char *python,
                           enum start start)
{
    struct loader *loader = &imports->loader;
    EACH (entry, text_split(loader->pool, system_variable("PATH"), ";\""))
        if (start == START_ACTIVATED || !path_below(*entry, prefix))
            LIST_ADD(loader->pool, &loader->search_path, *entry);
    loader->imports_skip_path = python && version_compare(python, "3.8") >= 0;
    struct strings activation = layout_activation(loader->pool, prefix);
    for (size_t i = activation.count; i-- > 0;)
        if (start == START_ACTIVATED || imports->hook.variables.count)
            add_dll_folder(loader, activation.items[i]);
    EACH (library, imports->hook.libraries)
        add_dll_folder(loader, path_parent(loader->pool, *library));
    if (loader->imports_skip_path)
        add_conda_import_folders(loader);
}

struct imports *imports_resolve(struct pool *pool, const struct environment *environment,
                                const struct site_packages *sites,
                                const struct installed *tensorflow, enum start start)
{
    struct imports *imports = POOL_NEW(pool, struct imports);
    struct loader *loader = &imports->loader;
    *loader = loader_start(pool, site_packages_interpreter(pool, environment));
    imports->hook = hook_read(pool, site_packages_folder_with(sites, HOOK_TRIGGER));
    if (system_is_windows)
        set_dll_search(imports, environment->prefix, sites->python, start);
    EACH (library, imports->hook.libraries)
        loader_open(loader, loader->program, *library);

    struct strings libraries =
        tensorflow->distribution ? tensorflow->libraries : open_for_other_frameworks(loader, sites);
    const struct shared_object *before = loader->program;
    EACH (library, libraries) {
        const struct shared_object *next = loader_open(loader, before, *library);
        if (next)
            LIST_ADD(pool, &imports->framework, next);
        before = next ? next : before;
    }
    return imports;
}

/* If no library links `name`, the last one opens it at run time. */
const struct shared_object *imports_requester(const struct imports *imports, const char *name)
{
    const struct shared_object *requester = imports->loader.program;
    EACH (library, imports->framework) {
        requester = *library;
        if (strings_contain(requester->needed, name))
            break;
    }
    return requester;
}

/* From version 8, cuDNN opens its parts only at first use, and aborts if one is missing. Which
 * parts a release has is written in its own files. */
const char *imports_add_cudnn(struct imports *imports, const struct shared_object *cudnn,
                              struct strings parts, struct strings *closure)
{
    SCOPED_POOL(scratch);
    struct loader *loader = &imports->loader;
    struct text content = {.pool = scratch};
    const char *missing = loader_add_closure(loader, cudnn, closure);
    const char *own_name = cudnn->name ? cudnn->name : path_name(cudnn->path);
    const char *major = layout_library_version(scratch, own_name, NULL);
    if (!major || fs_inspect_target(cudnn->path).size > MAX_SCANNED_BYTES ||
        !file_read(cudnn->path, &content, IGNORED_ERROR))
        return missing;
    major = text_format(scratch, "%u", version_field(major, 0));
    EACH (name, parts) {
        if (missing || !layout_mentions_library(&content, *name))
            continue;
        const char *file = layout_library(loader->pool, *name, major);
        const struct shared_object *part =
            text_equal(file, own_name) ? cudnn : loader_find(loader, cudnn, file);
        if (!part)
            missing = file;
        else if (text_equal(*name, "cudnn_graph") && !strings_contain(*closure, part->path))
            missing = imports_add_cudnn(imports, part, parts, closure);
        else
            missing = loader_add_closure(loader, part, closure);
    }
    return missing;
}

bool imports_is_opened_by_cudnn(struct imports *imports, const struct shared_object *cudnn,
                                const char *path)
{
    if (!text_after(path_name(path), "libcudnn_"))
        return false;
    /* A loader with nothing loaded, and no libraries above cuDNN whose RPATH it would inherit. */
    struct loader bare = {.pool = imports->loader.pool, .cache = imports->loader.cache};
    struct shared_object alone = *cudnn;
    alone.requester = NULL;
    const struct shared_object *in_python = loader_find(&imports->loader, cudnn, path_name(path));
    const struct shared_object *anywhere = loader_find(&bare, &alone, path_name(path));
    return in_python && in_python->origin != ORIGIN_LOADED_BY_PATH && anywhere &&
           text_equal(anywhere->path, path);
}
