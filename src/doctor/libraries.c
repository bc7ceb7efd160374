#include "doctor/checks.h"
#include "fetch/user_cuda.h"
#include "format/version.h"
#include "host/layout.h"
#include "matrix/compat.h"
#include "platform/fs.h"

struct examiner {
    struct pool *pool;
    const struct matrix *matrix;
    const struct build *build;
    const char *prefix;
    struct imports *imports;
    struct strings spare_folders; /* in the environment, where the loader may never look */
};

/* On Windows, a copy on PATH is there by accident, and may go. */
static void put_own_first(const struct examiner *examiner, struct library *library,
                          struct strings *copies)
{
    EACH (copy, *copies) {
        if (library->own_copy || !path_below(*copy, examiner->prefix))
            continue;
        library->own_copy = *copy;
        if (system_is_windows) {
            *copy = copies->items[0];
            copies->items[0] = library->own_copy;
        }
    }
}

/* Also lists every copy that could be loaded by path, the best first. */
static struct library look_for(const struct examiner *examiner, const char *name, bool is_cudnn,
                               struct strings *copies)
{
    struct pool *pool = examiner->pool;
    struct imports *imports = examiner->imports;
    struct library library = {.name = name};
    object_list found = loader_find_all(&imports->loader, imports_requester(imports, name), name);
    EACH (object, found) {
        LIST_ADD(pool, copies, (*object)->path);
        if (object > found.items)
            LIST_ADD(pool, &library.shadowed, (*object)->path);
    }
    EACH (folder, examiner->spare_folders)
        if (fs_is_file(path_join(pool, *folder, name)))
            strings_add_once(pool, copies, path_join(pool, *folder, name));
    put_own_first(examiner, &library, copies);
    if (found.count == 0)
        return library;

    const struct shared_object *picked = found.items[0];
    struct strings closure = {0};
    library.path = picked->path;
    library.origin = picked->origin;
    library.version = picked->version;
    library.lacks =
        is_cudnn ? imports_add_cudnn(imports, picked, examiner->matrix->cudnn_parts, &closure)
                 : loader_add_closure(&imports->loader, picked, &closure);
    library.is_sound = !library.lacks;
    return library;
}

/* Finds a library that TensorFlow does not ask for but the others need, such as cublasLt. */
static const char *find_companion(const struct examiner *examiner, const char *stem)
{
    struct pool *pool = examiner->pool;
    unsigned major = version_field(examiner->build->runtime.cuda->version, 0);
    const char *name = layout_library(pool, stem, text_format(pool, "%u", major));
    EACH (folder, examiner->spare_folders)
        if (fs_is_file(path_join(pool, *folder, name)))
            return path_join(pool, *folder, name);
    return NULL;
}

static void examine_cuda(const struct examiner *examiner, struct libraries *libraries)
{
    struct pool *pool = examiner->pool;
    const struct matrix *matrix = examiner->matrix;
    bool is_whole = true;
    EACH (stem, matrix->cuda_libraries) {
        if (!strings_contain(matrix->required_libraries, *stem)) {
            STRINGS_ADD(pool, &libraries->usable_cuda, find_companion(examiner, *stem));
            continue;
        }
        const char *version =
            matrix_library_version(matrix, examiner->build->runtime.cuda->version, *stem);
        struct strings copies = {0};
        struct library library =
            look_for(examiner, layout_library(pool, *stem, version), false, &copies);
        LIST_ADD(pool, &libraries->all, library);
        bool is_supplied = !library.lacks;
        EACH (earlier, libraries->usable_cuda)
            is_supplied |= library.lacks && path_compare(path_name(*earlier), library.lacks) == 0;
        is_whole &= copies.count && is_supplied;
        STRINGS_ADD(pool, &libraries->usable_cuda, copies.count ? copies.items[0] : NULL);
    }
    if (!is_whole)
        libraries->usable_cuda = (struct strings){0};
}

static bool is_for_this_cuda(const struct examiner *examiner, const struct component *cudnn)
{
    return !cudnn->built_for ||
           compat_cudnn_suits_cuda(cudnn->built_for, examiner->build->runtime.cuda->version);
}

static bool examine_cudnn(const struct examiner *examiner, struct libraries *libraries,
                          struct error *err)
{
    struct pool *pool = examiner->pool;
    struct strings copies = {0};
    const char *major = text_format(pool, "%u", version_field(examiner->build->oldest_cudnn, 0));
    struct library library =
        look_for(examiner, layout_library(pool, "cudnn", major), true, &copies);
    EACH (copy, copies) {
        bool is_picked = text_equal(*copy, library.path);
        if (!is_picked && libraries->usable_cudnn.count)
            continue;
        const struct component *cudnn = user_cudnn_file(pool, examiner->matrix, *copy, err);
        if (!cudnn)
            return false;
        /* A cuDNN that does not give its version counts as accepted. */
        bool is_accepted = !cudnn->version || compat_accepts_cudnn(examiner->build, cudnn->version);
        if (is_picked) {
            library.version = cudnn->version;
            library.is_sound &= is_accepted;
        }
        if ((is_picked ? library.is_sound : cudnn->version && is_accepted) &&
            is_for_this_cuda(examiner, cudnn) && libraries->usable_cudnn.count == 0) {
            libraries->usable_cudnn = cudnn->libraries;
            libraries->usable_cudnn_version = cudnn->version;
        }
    }
    LIST_ADD(pool, &libraries->all, library);
    return true;
}

bool libraries_examine(struct pool *pool, const struct doctor_result *result,
                       struct imports *imports, struct libraries *libraries, struct error *err)
{
    const char *prefix = result->environment->prefix;
    struct examiner examiner = {.pool = pool,
                                .matrix = result->matrix,
                                .build = &result->tensorflow.build,
                                .prefix = prefix,
                                .imports = imports,
                                .spare_folders = imports_wheel_folders(pool, &result->sites)};
    STRINGS_ADD(pool, &examiner.spare_folders, path_join(pool, prefix, layout()->libraries));
    *libraries = (struct libraries){0};
    examine_cuda(&examiner, libraries);
    return examine_cudnn(&examiner, libraries, err);
}

struct strings libraries_missing(struct pool *pool, const struct libraries *libraries)
{
    struct strings missing = {0};
    EACH (library, libraries->all)
        if (!library->path || library->lacks)
            strings_add_once(pool, &missing, library->path ? library->lacks : library->name);
    return missing;
}
