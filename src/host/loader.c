#include "host/loader.h"

#include "format/elf.h"
#include "format/loader_cache.h"
#include "format/pe.h"
#include "host/layout.h"
#include "platform/system.h"
#include "util/file.h"

#include <string.h>

const char *loader_origin_id(enum origin origin)
{
    static const char *const ids[] = {
        [ORIGIN_LD_PRELOAD] = "LD_PRELOAD",
        [ORIGIN_LOADED_BY_PATH] = "hook",
        [ORIGIN_RPATH] = "RPATH",
        [ORIGIN_LD_LIBRARY_PATH] = "LD_LIBRARY_PATH",
        [ORIGIN_RUNPATH] = "RUNPATH",
        [ORIGIN_BESIDE] = "beside",
        [ORIGIN_PROGRAM_FOLDER] = "python",
        [ORIGIN_CURRENT_FOLDER] = "current",
        [ORIGIN_PATH] = "PATH",
        [ORIGIN_CACHE] = "cache",
        [ORIGIN_SYSTEM] = "system",
    };
    return ids[origin];
}

static bool read_elf(struct pool *pool, struct shared_object *object)
{
    struct elf elf;
    if (!elf_read(pool, object->path, &elf))
        return false;
    const char *version = layout_library_version(pool, fs_resolve(pool, object->path), NULL);
    object->name = elf.soname;
    object->needed = elf.needed;
    object->version = version && strchr(version, '.') ? version : NULL;
    object->rpath = elf.rpath;
    object->runpath = elf.runpath;
    return true;
}

static bool read_pe(struct pool *pool, struct shared_object *object)
{
    struct pe pe;
    if (!pe_read(pool, object->path, &pe) || !pe.is_x86_64)
        return false;
    object->name = path_name(object->path);
    object->version = pe.version;
    /* An API set is a name that Windows itself answers to. */
    for (size_t i = 0; i < pe.imports_at_start; i++) {
        const char *name = text_lower(pool, pe.imports.items[i]);
        if (!text_after(name, "api-ms-") && !text_after(name, "ext-ms-"))
            LIST_ADD(pool, &object->needed, name);
    }
    return true;
}

static const struct shared_object *read_object(struct pool *pool, const char *path,
                                               enum origin origin,
                                               const struct shared_object *requester)
{
    struct shared_object *object = POOL_NEW(pool, struct shared_object);
    *object = (struct shared_object){.path = path, .origin = origin, .requester = requester};
    if (!path)
        return NULL;
    return (system_is_windows ? read_pe : read_elf)(pool, object) ? object : NULL;
}

/* The search for one library name. */
struct search {
    struct loader *loader;
    const struct shared_object *requester;
    const char *name;
    bool wants_all;
    object_list found;
};

/* Skips a file that the search has already reached in another way. */
static void add_found(struct search *search, const struct shared_object *object)
{
    SCOPED_POOL(scratch);
    if (!object)
        return;
    EACH (earlier, search->found)
        if (text_equal(fs_resolve(scratch, (*earlier)->path), fs_resolve(scratch, object->path)))
            return;
    LIST_ADD(search->loader->pool, &search->found, object);
}

/* Looks at one file, unless the search is over. `path` may be NULL. */
static void try_file(struct search *search, const char *path, enum origin origin)
{
    if (search->found.count == 0 || search->wants_all)
        add_found(search, read_object(search->loader->pool, path, origin, search->requester));
}

/* The loader's built-in folders: Debian's, then Red Hat's. */
static const char system_folders[] =
    "/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib";

/* `owner` is the object whose folder $ORIGIN means. */
static void try_folders(struct search *search, const char *folders,
                        const struct shared_object *owner, enum origin origin)
{
    struct pool *pool = search->loader->pool;
    if (!folders || !*folders || (search->found.count && !search->wants_all))
        return;
    /* An empty entry is the current folder. */
    const char *padded = text_replace(pool, text_format(pool, ":%s:", folders), "::", ":.:");
    struct strings entries =
        text_split(pool, padded, origin == ORIGIN_LD_LIBRARY_PATH ? ":;" : ":");
    const char *origin_folder = owner ? path_parent(pool, owner->path) : ".";
    EACH (entry, entries) {
        const char *folder = text_replace(pool, *entry, "${ORIGIN}", "$ORIGIN");
        folder = fs_resolve(pool, text_replace(pool, folder, "$ORIGIN", origin_folder));
        try_file(search, path_join(pool, folder, search->name), origin);
    }
}

static void search_as_glibc(struct search *search)
{
    const struct shared_object *requester = search->requester;
    struct loader *loader = search->loader;
    /* An RPATH is inherited from every object up to the program, unless there is a RUNPATH. */
    if (requester && !requester->runpath)
        for (const struct shared_object *above = requester; above; above = above->requester)
            try_folders(search, above->runpath ? NULL : above->rpath, above, ORIGIN_RPATH);
    try_folders(search, system_variable("LD_LIBRARY_PATH"), loader->program,
                ORIGIN_LD_LIBRARY_PATH);
    try_folders(search, requester ? requester->runpath : NULL, requester, ORIGIN_RUNPATH);
    try_file(search, loader_cache_find(&loader->cache, search->name), ORIGIN_CACHE);
    try_folders(search, system_folders, NULL, ORIGIN_SYSTEM);
}

static void try_folder(struct search *search, const char *folder, enum origin origin)
{
    struct pool *pool = search->loader->pool;
    if (fs_is_file(path_join(pool, folder, search->name)))
        try_file(search, path_join(pool, fs_resolve(pool, folder), search->name), origin);
}

/* Python loads a module so that its imports, and theirs, are looked for beside it first.
 * TensorFlow asks for CUDA by bare name, which gets the standard order. */
static bool is_import_of_module(const struct search *search)
{
    const struct shared_object *requester = search->requester;
    return requester && requester != search->loader->program &&
           requester->origin <= ORIGIN_BESIDE && strings_contain(requester->needed, search->name);
}

static void search_as_windows(struct search *search)
{
    const struct loader *loader = search->loader;
    struct pool *pool = loader->pool;
    const char *windows = system_variable("SystemRoot");
    bool is_import = is_import_of_module(search);
    if (is_import)
        try_folder(search, path_parent(pool, search->requester->path), ORIGIN_BESIDE);
    if (loader->program)
        try_folder(search, path_parent(pool, loader->program->path), ORIGIN_PROGRAM_FOLDER);
    if (is_import && loader->imports_skip_path)
        EACH (folder, loader->import_folders)
            try_folder(search, *folder, ORIGIN_PATH);
    try_folder(search, path_join(pool, windows, "System32"), ORIGIN_SYSTEM);
    if (is_import && loader->imports_skip_path)
        return;
    try_folder(search, windows, ORIGIN_SYSTEM);
    try_folder(search, ".", ORIGIN_CURRENT_FOLDER);
    EACH (folder, loader->search_path)
        try_folder(search, *folder, ORIGIN_PATH);
}

static object_list run_search(struct search search)
{
    EACH (object, search.loader->loaded)
        if ((*object)->name && path_compare((*object)->name, search.name) == 0)
            add_found(&search, *object);
    (system_is_windows ? search_as_windows : search_as_glibc)(&search);
    return search.found;
}

const struct shared_object *loader_find(struct loader *loader,
                                        const struct shared_object *requester, const char *name)
{
    object_list found =
        run_search((struct search){.loader = loader, .requester = requester, .name = name});
    return found.count ? found.items[0] : NULL;
}

object_list loader_find_all(struct loader *loader, const struct shared_object *requester,
                            const char *name)
{
    return run_search(
        (struct search){.loader = loader, .requester = requester, .name = name, .wants_all = true});
}

static const struct shared_object *load(struct loader *loader,
                                        const struct shared_object *requester, const char *path,
                                        enum origin origin)
{
    const struct shared_object *object = read_object(loader->pool, path, origin, requester);
    if (object)
        LIST_ADD(loader->pool, &loader->loaded, object);
    return object;
}

const struct shared_object *loader_open(struct loader *loader,
                                        const struct shared_object *requester, const char *path)
{
    return load(loader, requester, path, ORIGIN_LOADED_BY_PATH);
}

struct loader loader_start(struct pool *pool, const char *program)
{
    struct loader loader = {
        .pool = pool,
        .program = read_object(pool, fs_resolve(pool, program), ORIGIN_LOADED_BY_PATH, NULL),
        .cache = {.pool = pool},
    };
    if (system_is_windows)
        return loader;
    file_read("/etc/ld.so.cache", &loader.cache, IGNORED_ERROR);
    EACH (name, text_split(pool, system_variable("LD_PRELOAD"), ": ")) {
        const struct shared_object *found =
            strchr(*name, '/') ? NULL : loader_find(&loader, loader.program, *name);
        load(&loader, loader.program, found ? found->path : *name, ORIGIN_LD_PRELOAD);
    }
    return loader;
}

static const char *add_closure(struct loader *loader, const struct shared_object *object,
                               struct strings *visited, struct strings *paths)
{
    if (strings_contain(*visited, object->path))
        return NULL;
    LIST_ADD(loader->pool, visited, object->path);
    EACH (name, object->needed) {
        const struct shared_object *needed = loader_find(loader, object, *name);
        /* Any program gets the system's own libraries, and a second libc would be fatal.
         * A missing driver is no fault of the environment. */
        const char *missing = needed || text_equal(*name, layout()->driver) ? NULL : *name;
        if (needed && needed->origin < ORIGIN_CACHE)
            missing = add_closure(loader, needed, visited, paths);
        if (missing)
            return missing;
    }
    strings_add_once(loader->pool, paths, object->path);
    return NULL;
}

const char *loader_add_closure(struct loader *loader, const struct shared_object *object,
                               struct strings *paths)
{
    return add_closure(loader, object, &(struct strings){0}, paths);
}
