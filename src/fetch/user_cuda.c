#include "fetch/user_cuda.h"

#include "base/path.h"
#include "format/version.h"
#include "host/cudnn_version.h"
#include "host/layout.h"
#include "store/unpack.h"
#include "util/file.h"
#include "util/log.h"

#include <stdlib.h>
#include <string.h>

/* The subfolders that toolkits, conda, distributions and NVIDIA's archives use. */
static const char library_folders[] =
    "lib64 lib . lib/x86_64-linux-gnu targets/x86_64-linux/lib cuda/lib64 bin cuda/bin Library/bin";
static const char header_folders[] =
    "include ../include cuda/include Library/include targets/x86_64-linux/include";
static const char cudnn_headers[] = "cudnn_version.h cudnn.h";

static struct strings files_in(struct pool *pool, const char *root, const char *folders)
{
    struct strings files = {0};
    EACH (choice, text_split(pool, folders, " ")) {
        const char *folder = path_normalize(pool, path_join(pool, root, *choice));
        EACH (path, fs_list_paths(pool, folder, "*"))
            if (fs_is_file(*path))
                LIST_ADD(pool, &files, *path);
    }
    return files;
}

/* A `major` of 0 takes any version. `files` is sorted, so a library's shortest name wins. */
static const char *find_library(struct pool *pool, struct strings files, const char *name,
                                unsigned major)
{
    EACH (file, files) {
        const char *version = layout_library_version(pool, *file, name);
        if (version && (!major || version_field(version, 0) == major))
            return *file;
    }
    return NULL;
}

static const char *read_headers(struct pool *pool, const char *root, const char *names)
{
    struct text text = {.pool = pool};
    struct strings wanted = text_split(pool, names, " ");
    EACH (file, files_in(pool, root, header_folders))
        if (strings_contain(wanted, path_name(*file)))
            file_read(*file, &text, IGNORED_ERROR);
    return text_string(&text);
}

/* -1 when the header does not define it. */
static long macro_value(struct pool *pool, const char *header, const char *macro)
{
    const char *line = text_format(pool, "#define %s ", macro);
    const char *found = strstr(text_replace(pool, header, "\t", " "), line);
    return found ? strtol(found + strlen(line), NULL, 10) : -1;
}

/* The version in the name of the file behind the links, when it has a patch level. Every CUDA 11
 * has a libcudart.so.11.0, so a shorter one says too little. */
static const char *full_version_in_name(struct pool *pool, struct strings files, const char *name,
                                        unsigned major)
{
    EACH (file, files) {
        const char *version = layout_library_version(pool, *file, name);
        if (version && version_is_valid(version) && version_field_count(version) >= 3 &&
            version_field(version, 0) == major)
            return version;
    }
    return NULL;
}

static const char *cuda_version(struct pool *pool, const char *root, struct strings files,
                                const char *cudart)
{
    const char *suffix = layout_library_version(pool, cudart, "cudart");
    const char *version = full_version_in_name(pool, files, "cudart", version_field(suffix, 0));
    long number =
        macro_value(pool, read_headers(pool, root, "cuda_runtime_api.h"), "CUDART_VERSION");
    if (!version && number > 0)
        return text_format(pool, "%ld.%ld", number / 1000, number % 1000 / 10);
    if (text_ends_with(cudart, ".dll") && version_field(suffix, 0) >= 80)
        suffix = layout_dll_cuda_version(pool, suffix);
    if (!version && version_is_valid(suffix) && version_field(suffix, 0) < 11)
        version = suffix;
    return version ? version_minor(pool, version) : NULL;
}

static struct component *option_error(const char *option, const char *path, const char *problem,
                                      struct error *err)
{
    error_set(err, ERROR_BAD_FILE, "%s %s: %s", option, path, problem);
    error_hint(err, "Give %s. Or leave %s out, and envfix fetches the right one.",
               text_equal(option, "--cuda")
                   ? "the toolkit's folder, such as /usr/local/cuda-11.2"
                   : "the folder that holds cuDNN, or NVIDIA's .tgz, .tar.xz or .zip of it",
               option);
    return NULL;
}

struct component *user_cuda(struct pool *pool, const struct matrix *matrix, const char *path,
                            struct error *err)
{
    /* /usr/local/cuda is a link that the next toolkit will take over. */
    const char *root = fs_resolve(pool, path);
    struct strings files = files_in(pool, root, library_folders);
    struct component *component = POOL_NEW(pool, struct component);
    EACH (name, matrix->cuda_libraries) {
        const char *library = find_library(pool, files, *name, 0);
        if (!library && strings_contain(matrix->required_libraries, *name))
            return option_error("--cuda", path, text_format(pool, "it has no lib%s", *name), err);
        STRINGS_ADD(pool, &component->libraries, library);
    }
    const char *cudart = find_library(pool, files, "cudart", 0);
    component->origin = root;
    component->version = cudart ? cuda_version(pool, root, files, cudart) : NULL;
    component->ptxas = file_find_first(pool, root, "bin/ptxas ../bin/ptxas bin/ptxas.exe");
    component->libdevice =
        file_find_first(pool, root,
                        "nvvm/libdevice/libdevice.10.bc ../nvvm/libdevice/libdevice.10.bc "
                        "lib/libdevice.10.bc libdevice.10.bc");
    if (!component->version)
        return option_error("--cuda", path, "its files do not say which version it is", err);
    if (!matrix_toolkit(matrix, component->version))
        return option_error(
            "--cuda", path,
            text_format(pool, "it is CUDA %s, which envfix does not know", component->version),
            err);
    return component;
}

/* Returns its main library, or NULL. */
static const char *collect_cudnn(struct pool *pool, const struct matrix *matrix,
                                 struct strings files, const char *header, unsigned major,
                                 struct component *component)
{
    const char *library = find_library(pool, files, "cudnn", major);
    library = library ? library : find_library(pool, files, "cudnn", 0);
    if (!library)
        return NULL;
    major = version_field(layout_library_version(pool, library, "cudnn"), 0);
    STRINGS_ADD(pool, &component->libraries, library);
    EACH (name, matrix->cudnn_parts)
        STRINGS_ADD(pool, &component->libraries, find_library(pool, files, *name, major));

    component->version = full_version_in_name(pool, files, "cudnn", major);
    if (!component->version && macro_value(pool, header, "CUDNN_MAJOR") == (long)major)
        component->version =
            text_format(pool, "%u.%ld.%ld", major, macro_value(pool, header, "CUDNN_MINOR"),
                        macro_value(pool, header, "CUDNN_PATCHLEVEL"));
    return library;
}

/* Files copied by hand often keep an older name or header, so the library's own answer wins. */
static bool query_version(struct pool *pool, const char *library, struct component *component,
                          struct error *err)
{
    struct cudnn_version answer = {0};
    if (library && !cudnn_version_query(pool, library, &answer, err))
        return false;
    component->version = answer.version ? answer.version : component->version;
    component->built_for = answer.cuda;
    return true;
}

static bool cudnn_in_folder(struct pool *pool, const struct matrix *matrix, unsigned major,
                            struct component *component, struct error *err)
{
    const char *library =
        collect_cudnn(pool, matrix, files_in(pool, component->origin, library_folders),
                      read_headers(pool, component->origin, cudnn_headers), major, component);
    return query_version(pool, library, component, err);
}

struct component *user_cudnn_file(struct pool *pool, const struct matrix *matrix,
                                  const char *library, struct error *err)
{
    struct component *component = POOL_NEW(pool, struct component);
    const char *version = layout_library_version(pool, library, "cudnn");
    struct strings files = {0};
    STRINGS_ADD(pool, &files, library, fs_resolve(pool, library));
    strings_add_all(pool, &files, files_in(pool, path_parent(pool, library), "."));
    collect_cudnn(pool, matrix, files, "", version ? version_field(version, 0) : 0, component);
    return query_version(pool, library, component, err) ? component : NULL;
}

static bool cudnn_in_archive(struct pool *pool, const struct matrix *matrix, unsigned major,
                             struct component *component, struct error *err)
{
    const char *archive = component->origin;
    struct archive_listing listing;
    struct digest digest;
    log_info("Reading %s.", archive);
    if (!unpack_list(pool, archive, cudnn_headers, &listing, err))
        return false;
    if (!file_digest(archive, &digest, err))
        return false;
    struct strings in_prefix = {0};
    EACH (path, listing.paths)
        LIST_ADD(pool, &in_prefix, path_join(pool, layout()->libraries, path_name(*path)));
    strings_sort(&in_prefix);
    collect_cudnn(pool, matrix, in_prefix, listing.text, major, component);
    LIST_ADD(pool, &component->packages,
             {.name = "cudnn",
              .version = component->version,
              .source = SOURCE_LOCAL,
              .file = path_name(archive),
              .sha256 = text_copy(pool, digest.hex),
              .size = fs_inspect(archive).size,
              .unpacked_size = listing.unpacked_size});
    return true;
}

struct component *user_cudnn(struct pool *pool, const struct matrix *matrix, const char *path,
                             unsigned major, struct error *err)
{
    struct component *component = POOL_NEW(pool, struct component);
    component->origin = fs_resolve(pool, path);
    bool is_archive = fs_is_file(component->origin);
    if (!(is_archive ? cudnn_in_archive : cudnn_in_folder)(pool, matrix, major, component, err))
        return err->code == ERROR_CANCELLED ? NULL
                                            : option_error("--cudnn", path, err->message, err);
    if (component->libraries.count == 0)
        return option_error("--cudnn", path, "it has no libcudnn", err);
    if (!component->version || !version_is_valid(component->version))
        return option_error("--cudnn", path, "its files do not say which version it is", err);
    if (!matrix_cudnn(matrix, component->version))
        return option_error(
            "--cudnn", path,
            text_format(pool, "it is cuDNN %s, which envfix does not know", component->version),
            err);
    return component;
}
