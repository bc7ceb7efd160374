#include "matrix/lock.h"

#include "base/path.h"
#include "matrix/compat.h"
#include "util/data.h"

static const char *const component_ids[] = {
    [COMPONENT_PYTHON] = "python",
    [COMPONENT_CUDA] = "cuda",
    [COMPONENT_XLA] = "xla",
    [COMPONENT_CUDNN] = "cudnn",
    [COMPONENT_TENSORFLOW] = "tensorflow",
};

const struct lock *lock_new(struct pool *pool, const struct lock *draft)
{
    struct lock *lock = POOL_NEW(pool, struct lock);
    *lock = (struct lock){.stack = draft->stack, .target = draft->target, .engine = draft->engine};
    for (size_t i = 0; i < COMPONENT_COUNT; i++) {
        const struct component *component = &draft->components[i];
        lock->components[i] = *component;
        LIST_ADD_ALL(pool, &lock->packages, component->packages);
        LIST_ADD_ALL(pool, &lock->licences, component->licences);
        strings_add_all(pool, &lock->libraries, component->libraries);
        strings_add_all(pool, &lock->constraints, component->constraints);
    }
    LIST_ADD_ALL(pool, &lock->archives, lock->packages);
    if (lock->engine) {
        package_merge(pool, &lock->archives, lock->engine->archives);
        LIST_ADD_ALL(pool, &lock->licences, lock->engine->licences);
    }
    return lock;
}

const struct lock *lock_with_constraint(struct pool *pool, const struct lock *lock,
                                        const char *from, const char *to)
{
    struct lock draft = *lock;
    struct strings constraints = {0};
    EACH (constraint, lock->components[COMPONENT_TENSORFLOW].constraints)
        LIST_ADD(pool, &constraints, text_equal(*constraint, from) ? to : *constraint);
    draft.components[COMPONENT_TENSORFLOW].constraints = constraints;
    return lock_new(pool, &draft);
}

const struct lock *lock_with_licences(struct pool *pool, const struct lock *lock,
                                      const struct lock *from)
{
    struct lock draft = *lock;
    for (size_t i = 0; i < COMPONENT_COUNT; i++)
        draft.components[i].licences = from ? from->components[i].licences : (licence_list){0};
    if (lock->engine)
        draft.engine = lock_with_licences(pool, lock->engine, from ? from->engine : NULL);
    return lock_new(pool, &draft);
}

bool lock_has_same_archives(const struct lock *a, const struct lock *b)
{
    bool is_same = a->archives.count == b->archives.count;
    for (size_t i = 0; is_same && i < a->archives.count; i++)
        is_same = text_equal(a->archives.items[i].sha256, b->archives.items[i].sha256);
    return is_same;
}

struct reader {
    struct pool *pool;
    struct json catalogue;
    const char *platform;
    const char *python;
};

/* A package is written out, or named by its file in the catalogue. Two platforms can have
 * different conda packages under one name. */
static struct json find_archive(const struct reader *reader, struct json package)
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

static struct component read_component(const struct reader *reader, struct json object)
{
    struct pool *pool = reader->pool;
    struct json libraries = json_get(object, "libraries");
    struct json licences = json_get(object, "licences");
    struct component component = {.constraints = json_strings(json_get(object, "constraints"))};
    JSON_EACH (name, json_get(object, "packages")) {
        struct package package = package_read(find_archive(reader, name), reader->python);
        if (package_is_wheel(&package) && package.file && !text_ends_with(package.file, ".whl"))
            json_reject(json_get(package.entry, "file"), "a .whl file");
        LIST_ADD(pool, &component.packages, package);
    }
    if (libraries.node)
        JSON_EACH (library, libraries)
            STRINGS_ADD(pool, &component.libraries, read_path(pool, library));
    if (licences.node)
        JSON_EACH (licence, licences)
            LIST_ADD(
                pool, &component.licences,
                {json_string(json_get(licence, "name")), json_string(json_get(licence, "url"))});
    return component;
}

/* `holder` has the paths. Before CUDA 11 the tools have no package of their own. */
static struct component read_xla(const struct reader *reader, struct json holder,
                                 struct json object)
{
    struct component xla = object.node ? read_component(reader, object) : (struct component){0};
    xla.ptxas = read_path(reader->pool, json_get(holder, "ptxas"));
    xla.libdevice = read_path(reader->pool, json_get(holder, "libdevice"));
    return xla;
}

static void read_runtime(const struct reader *reader, struct json shared, struct lock_choice choice,
                         struct component *components)
{
    struct json cuda = json_get(json_get(shared, "cuda"), choice.runtime.cuda->version);
    struct json cudnn = json_get(json_get(cuda, "cudnn"), choice.runtime.cudnn);
    const struct component *user = choice.user_cuda;
    components[COMPONENT_CUDA] = user ? *user : read_component(reader, cuda);
    components[COMPONENT_XLA] = user ? (struct component){.ptxas = user->ptxas,
                                                          .libdevice = user->libdevice,
                                                          .origin = user->origin}
                                     : read_xla(reader, cuda, json_get(cuda, "xla"));
    components[COMPONENT_CUDNN] =
        choice.user_cudnn ? *choice.user_cudnn : read_component(reader, cudnn);
}

static struct stack read_stack(struct json root, struct lock_choice choice)
{
    struct json tensorflow = json_get(root, "tensorflow");
    const struct component *cuda = choice.user_cuda;
    const struct component *cudnn = choice.user_cudnn;
    const char *usual_cuda = choice.runtime.cuda ? choice.runtime.cuda->version : NULL;
    return (struct stack){
        .build = choice.name->build,
        .distribution = package_read_word(json_get(tensorflow, "distribution")),
        .tensorflow = package_read_word(json_get(tensorflow, "version")),
        .python = choice.name->python,
        .cuda = cuda ? cuda->version : usual_cuda,
        .cudnn = cudnn ? cudnn->version : choice.runtime.cudnn,
        .cuda_from = cuda ? cuda->origin : NULL,
        .cudnn_from = cudnn ? cudnn->origin : NULL,
        .keras = choice.keras,
        .written_for = choice.written_for,
    };
}

static struct component read_tensorflow(const struct reader *reader, struct json root,
                                        const struct stack *stack)
{
    struct component component = read_component(reader, root);
    if (stack_adds_keras_2(stack))
        LIST_ADD_ALL(reader->pool, &component.packages,
                     read_component(reader, json_get(root, "keras_2")).packages);
    /* A later `pip install` must not bring a numpy that computes otherwise than the code's did. */
    struct json older = json_get(root, "older_code");
    if (stack->written_for && older.node && compat_row_covers(older, stack->written_for))
        strings_add_all(reader->pool, &component.constraints,
                        json_strings(json_get(older, "constraints")));
    return component;
}

/* A few releases refuse the setuptools that comes with Python, so their locks have their own. */
static package_list without_replaced(struct pool *pool, package_list packages, package_list others)
{
    package_list kept = {0};
    EACH (package, packages) {
        bool is_replaced = false;
        EACH (other, others)
            is_replaced |= text_equal(other->name, package->name);
        if (!is_replaced)
            LIST_ADD(pool, &kept, *package);
    }
    return kept;
}

static bool load_engine(struct pool *pool, const struct matrix *matrix, struct lock_choice choice,
                        struct lock *draft, struct error *err)
{
    choice.name = choice.engine;
    choice.engine = NULL;
    choice.keras = stack_usual_keras(choice.name->minor);
    draft->engine = lock_load(pool, matrix, choice, err);
    if (!draft->engine)
        return false;
    draft->stack.engine = (struct relay_engine){.tensorflow = draft->engine->stack.tensorflow,
                                                .python = draft->engine->stack.python};
    return true;
}

static bool load_shared(struct reader *reader, const struct matrix *matrix, const char *platform,
                        struct json *shared, struct error *err)
{
    const char *name = text_format(reader->pool, "parts/%s.json", platform);
    if (!data_load(reader->pool, matrix->folder, name, shared, err))
        return false;
    return data_load(reader->pool, matrix->folder, "archives.json", &reader->catalogue, err);
}

const struct lock *lock_load(struct pool *pool, const struct matrix *matrix,
                             struct lock_choice choice, struct error *err)
{
    const struct lock_name *name = choice.name;
    struct reader reader = {.pool = pool, .platform = name->platform, .python = name->python};
    struct json root;
    struct json shared;
    if (!data_load(pool, matrix->folder, path_join(pool, "locks", name->file), &root, err))
        return NULL;
    if (!load_shared(&reader, matrix, name->platform, &shared, err))
        return NULL;

    struct lock draft = {.stack = read_stack(root, choice),
                         .target = {.platform = name->platform, .python = name->python}};
    struct component *components = draft.components;
    components[COMPONENT_PYTHON] =
        read_component(&reader, json_get(json_get(shared, "python"), name->python));
    components[COMPONENT_TENSORFLOW] = read_tensorflow(&reader, root, &draft.stack);
    components[COMPONENT_PYTHON].packages = without_replaced(
        pool, components[COMPONENT_PYTHON].packages, components[COMPONENT_TENSORFLOW].packages);
    if (choice.engine && !load_engine(pool, matrix, choice, &draft, err))
        return NULL;
    if (choice.runtime.cuda && !choice.engine)
        read_runtime(&reader, shared, choice, components);
    EACH (package, components[COMPONENT_PYTHON].packages)
        if (text_equal(package->name, "python"))
            draft.target.python = package->version;
    bool is_sound =
        json_check(root, err) && json_check(shared, err) && json_check(reader.catalogue, err);
    return is_sound ? lock_new(pool, &draft) : NULL;
}

static void put_component(cJSON *object, const struct component *component)
{
    json_put_string(object, "origin", component->origin);
    json_put_string(object, "ptxas", component->ptxas);
    json_put_string(object, "libdevice", component->libdevice);
    json_put_strings(object, "libraries", component->libraries);
    json_put_strings(object, "constraints", component->constraints);
    lock_put_licences(object, component->licences);
    cJSON *packages = cJSON_AddArrayToObject(object, "packages");
    EACH (package, component->packages) {
        if (package->entry.node)
            cJSON_AddItemToArray(packages, cJSON_Duplicate(package->entry.node, true));
        else
            package_put(json_append_object(packages), package);
    }
}

void lock_put_licences(cJSON *object, licence_list licences)
{
    cJSON *list = cJSON_AddArrayToObject(object, "licences");
    EACH (licence, licences) {
        cJSON *item = json_append_object(list);
        json_put_string(item, "name", licence->name);
        json_put_string(item, "url", licence->url);
    }
}

void lock_put(cJSON *object, const struct lock *lock)
{
    cJSON *target = cJSON_AddObjectToObject(object, "target");
    json_put_string(target, "platform", lock->target.platform);
    json_put_string(target, "python", lock->target.python);
    stack_put(object, &lock->stack);
    cJSON *components = cJSON_AddObjectToObject(object, "components");
    for (size_t i = 0; i < COMPONENT_COUNT; i++)
        put_component(cJSON_AddObjectToObject(components, component_ids[i]), &lock->components[i]);
    if (lock->engine)
        lock_put(cJSON_AddObjectToObject(object, "engine_lock"), lock->engine);
}

char *lock_print(struct pool *pool, const struct lock *lock)
{
    cJSON *document = json_new_document(pool);
    lock_put(document, lock);
    return json_print(pool, document, true);
}

const struct lock *lock_read(struct pool *pool, struct json root, const struct lock *current)
{
    struct json target = json_get(root, "target");
    struct lock draft = {
        .stack = stack_read(root),
        .target = {.platform = json_string(json_get(target, "platform")),
                   .python = package_read_word(json_get(target, "python"))},
    };
    struct reader reader = {
        .pool = pool, .platform = draft.target.platform, .python = draft.stack.python};
    for (size_t i = 0; i < COMPONENT_COUNT; i++) {
        struct json object = json_get(json_get(root, "components"), component_ids[i]);
        if (json_get(object, "origin").node && current)
            draft.components[i] = current->components[i];
        else
            draft.components[i] = i == COMPONENT_XLA ? read_xla(&reader, object, object)
                                                     : read_component(&reader, object);
    }
    if (draft.stack.engine.tensorflow)
        draft.engine =
            lock_read(pool, json_get(root, "engine_lock"), current ? current->engine : NULL);
    return lock_new(pool, &draft);
}

const struct lock *lock_load_saved(struct pool *pool, const char *path, const struct lock *current,
                                   struct error *err)
{
    struct json root;
    if (!json_load(pool, path, &root, err))
        return NULL;
    json_expect_format(root);
    const struct lock *lock = lock_read(pool, root, current);
    return json_check(root, err) ? lock : NULL;
}

bool lock_load_tool(struct pool *pool, const struct matrix *matrix, struct python_target target,
                    const char *name, struct tool *tool, struct error *err)
{
    struct reader reader = {.pool = pool, .platform = target.platform, .python = target.python};
    struct json shared;
    if (!load_shared(&reader, matrix, target.platform, &shared, err))
        return false;
    struct json object = json_get(json_get(shared, "tools"), name);
    *tool = (struct tool){0};
    if (object.node)
        *tool = (struct tool){.packages = read_component(&reader, object).packages,
                              .program = read_path(pool, json_get(object, "program"))};
    return json_check(shared, err) && json_check(reader.catalogue, err);
}

bool lock_load_runtimes(struct pool *pool, const struct matrix *matrix, const char *platform,
                        const char *python, runtime_list *runtimes, struct error *err)
{
    struct reader reader = {.pool = pool, .platform = platform, .python = python};
    struct json shared;
    if (!load_shared(&reader, matrix, platform, &shared, err))
        return false;
    EACH (toolkit, matrix->toolkits) {
        struct json cuda = json_get(json_get(shared, "cuda"), toolkit->version);
        struct json builds = json_get(cuda, "cudnn");
        const cJSON *build;
        cJSON_ArrayForEach (build, builds.node) {
            const char *cudnn = build->string ? build->string : "";
            struct runtime runtime = {
                .cuda = toolkit, .cudnn = cudnn, .series = matrix_cudnn(matrix, cudnn)};
            struct component component = read_component(&reader, cuda);
            runtime.lacks_hashes = component.packages.count && !component.packages.items[0].sha256;
            if (!runtime.series)
                json_reject(builds, "keyed by versions that cudnn.json covers");
            LIST_ADD(pool, runtimes,
                     {.runtime = runtime,
                      .cuda = component,
                      .xla = read_xla(&reader, cuda, json_get(cuda, "xla")),
                      .cudnn = read_component(&reader, json_get(builds, cudnn))});
        }
    }
    return json_check(shared, err) && json_check(reader.catalogue, err);
}
