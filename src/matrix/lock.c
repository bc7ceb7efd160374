#include "matrix/lock.h"

#include "base/path.h"
#include "util/data.h"

struct reader {
    struct pool *pool;
    struct json catalogue;
    const char *platform;
    const char *python;
};

/* A package is written out, or named by its file in the catalogue. Two platforms can have
 * different conda packages under one name. */
static struct json look_up(const struct reader *reader, struct json package)
{
    const char *file = cJSON_GetStringValue((cJSON *)package.node);
    if (!file)
        return package;
    struct json archives = json_get(reader->catalogue, "archives");
    struct json entry = json_find(archives, "file", file);
    for (; entry.node; entry = json_next(archives, entry)) {
        const char *subdir = json_string_or(json_get(entry, "subdir"), "noarch");
        bool fits = text_equal(subdir, "noarch") || text_equal(subdir, reader->platform);
        if (fits && text_equal(json_string(json_get(entry, "file")), file))
            return entry;
    }
    json_reject(package, "a file that archives.json lists");
    return package;
}

static const char *read_path(struct pool *pool, struct json value)
{
    if (value.node && !path_confine(pool, json_string(value)))
        json_reject(value, "a path inside the prefix");
    return json_string_or(value, NULL);
}

static struct part read_part(const struct reader *reader, struct json object)
{
    struct pool *pool = reader->pool;
    struct json libraries = json_get(object, "libraries");
    struct json licences = json_get(object, "licences");
    struct part part = {
        .constraints = json_strings(json_get(object, "constraints")),
        .ptxas = read_path(pool, json_get(object, "ptxas")),
        .libdevice = read_path(pool, json_get(object, "libdevice")),
    };
    JSON_EACH (package, json_get(object, "packages"))
        LIST_ADD(pool, &part.packages, package_read(look_up(reader, package), reader->python));
    if (libraries.node)
        JSON_EACH (library, libraries)
            STRINGS_ADD(pool, &part.libraries, read_path(pool, library));
    if (licences.node)
        JSON_EACH (licence, licences)
            LIST_ADD(
                pool, &part.licences,
                {json_string(json_get(licence, "name")), json_string(json_get(licence, "url"))});
    return part;
}

static void add_part(struct pool *pool, struct lock *lock, struct part part)
{
    EACH (package, part.packages)
        LIST_ADD(pool, &lock->packages, *package);
    EACH (licence, part.licences)
        LIST_ADD(pool, &lock->licences, *licence);
    strings_add_all(pool, &lock->libraries, part.libraries);
    strings_add_all(pool, &lock->constraints, part.constraints);
    lock->ptxas = lock->ptxas ? lock->ptxas : part.ptxas;
    lock->libdevice = lock->libdevice ? lock->libdevice : part.libdevice;
}

static struct stack read_stack(struct json root, struct lock_choice choice)
{
    struct json tensorflow = json_get(root, "tensorflow");
    const struct part *cuda = choice.user_cuda;
    const struct part *cudnn = choice.user_cudnn;
    const char *usual_cuda = choice.runtime.cuda ? choice.runtime.cuda->version : NULL;
    return (struct stack){
        .distribution = package_read_word(json_get(tensorflow, "distribution")),
        .tensorflow = package_read_word(json_get(tensorflow, "version")),
        .python = choice.name->python,
        .cuda = cuda ? cuda->version : usual_cuda,
        .cudnn = cudnn ? cudnn->version : choice.runtime.cudnn,
        .cuda_from = cuda ? cuda->origin : NULL,
        .cudnn_from = cudnn ? cudnn->origin : NULL,
    };
}

static bool load_shared(struct reader *reader, const struct matrix *matrix, const char *platform,
                        struct json *parts, struct error *err)
{
    const char *name = text_format(reader->pool, "parts/%s.json", platform);
    return data_load(reader->pool, matrix->folder, name, parts, err) &&
           data_load(reader->pool, matrix->folder, "archives.json", &reader->catalogue, err);
}

struct lock *lock_load(struct pool *pool, const struct matrix *matrix, struct lock_choice choice,
                       struct error *err)
{
    const struct lock_name *name = choice.name;
    struct reader reader = {.pool = pool, .platform = name->platform, .python = name->python};
    struct json root;
    struct json parts;
    if (!data_load(pool, matrix->folder, path_join(pool, "locks", name->file), &root, err) ||
        !load_shared(&reader, matrix, name->platform, &parts, err))
        return NULL;

    struct lock *lock = POOL_NEW(pool, struct lock);
    *lock = (struct lock){.stack = read_stack(root, choice), .platform = name->platform};
    add_part(pool, lock, read_part(&reader, json_get(json_get(parts, "python"), name->python)));
    if (choice.runtime.cuda) {
        struct json cuda = json_get(json_get(parts, "cuda"), choice.runtime.cuda->version);
        struct json cudnn = json_get(json_get(cuda, "cudnn"), choice.runtime.cudnn);
        size_t first = lock->packages.count;
        add_part(pool, lock, choice.user_cuda ? *choice.user_cuda : read_part(&reader, cuda));
        add_part(pool, lock, choice.user_cudnn ? *choice.user_cudnn : read_part(&reader, cudnn));
        for (size_t i = first; i < lock->packages.count; i++)
            STRINGS_ADD(pool, &lock->runtime, lock->packages.items[i].name);
    }
    add_part(pool, lock, read_part(&reader, root));
    bool is_sound =
        json_check(root, err) && json_check(parts, err) && json_check(reader.catalogue, err);
    return is_sound ? lock : NULL;
}

bool lock_load_runtimes(struct pool *pool, const struct matrix *matrix, const char *platform,
                        const char *python, runtime_list *runtimes, struct error *err)
{
    struct reader reader = {.pool = pool, .platform = platform, .python = python};
    struct json parts;
    if (!load_shared(&reader, matrix, platform, &parts, err))
        return false;
    EACH (toolkit, matrix->toolkits) {
        struct json cuda = json_get(json_get(parts, "cuda"), toolkit->version);
        struct json builds = json_get(cuda, "cudnn");
        const cJSON *build;
        cJSON_ArrayForEach (build, builds.node) {
            const char *cudnn = build->string ? build->string : "";
            struct runtime runtime = {toolkit, cudnn, matrix_cudnn(matrix, cudnn)};
            if (!runtime.series)
                json_reject(builds, "keyed by versions that cudnn.json covers");
            LIST_ADD(
                pool, runtimes,
                {runtime, read_part(&reader, cuda), read_part(&reader, json_get(builds, cudnn))});
        }
    }
    return json_check(parts, err) && json_check(reader.catalogue, err);
}
