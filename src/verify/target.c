#include "verify/target.h"

#include "env/imports.h"
#include "env/relay.h"
#include "env/toolkit.h"
#include "format/version.h"
#include "host/layout.h"
#include "matrix/card.h"

/* Of several versions, the one that is closest to the environment, and then the first. */
static const struct shared_object *find_best(struct imports *imports, const char *stem,
                                             const char *versions, struct verify_target *target)
{
    struct pool *pool = imports->loader.pool;
    const struct shared_object *best = NULL;
    struct strings choices = text_split(pool, versions, " ");
    EACH (version, choices) {
        const char *name = layout_library(pool, stem, *version);
        const struct shared_object *found =
            loader_find(&imports->loader, imports_requester(imports, name), name);
        if (found && (!best || found->origin < best->origin))
            best = found;
    }
    if (!best && !target->missing)
        target->missing = choices.count == 1 ? layout_library(pool, stem, versions)
                                             : layout_library(pool, stem, "*");
    return best;
}

static void find_libraries(struct pool *pool, const struct matrix *matrix, struct imports *imports,
                           struct verify_target *target)
{
    const char *cudnn_versions = "9 8 7";
    const char *cublas_versions = "13 12 11 10 10.0 9.2 9.0";
    const struct build *build = target->build;
    if (build) {
        cudnn_versions = text_format(pool, "%u", version_field(build->oldest_cudnn, 0));
        cublas_versions = matrix_library_version(matrix, build->runtime.cuda->version, "cublas");
    }
    const struct shared_object *cudnn = find_best(imports, "cudnn", cudnn_versions, target);
    const struct shared_object *cublas = find_best(imports, "cublas", cublas_versions, target);
    if (!cudnn || !cublas)
        return;
    target->cudnn = cudnn->path;
    target->cublas = cublas->path;
    struct strings files = {0};
    target->missing = loader_add_closure(&imports->loader, cublas, &files);
    if (!target->missing)
        target->missing = imports_add_cudnn(imports, cudnn, matrix->cudnn_parts, &files);
    EACH (file, files) {
        bool is_part = imports_is_opened_by_cudnn(imports, cudnn, *file);
        STRINGS_ADD(pool, is_part ? &target->cudnn_parts : &target->closure, *file);
    }
}

static const struct toolkit *find_toolkit(const struct matrix *matrix,
                                          const struct site_packages *sites,
                                          struct imports *imports,
                                          const struct verify_target *target)
{
    const struct toolkit *needed = target->build->runtime.cuda;
    const char *name = layout_library(imports->loader.pool, "cudart",
                                      matrix_library_version(matrix, needed->version, "cudart"));
    const struct shared_object *cudart =
        loader_find(&imports->loader, imports_requester(imports, name), name);
    const struct toolkit *found =
        cudart ? toolkit_of_cudart(matrix, sites, needed, cudart->path, cudart->version) : NULL;
    const struct environment *computer = verify_target_computer(target);
    const char *installed = computer->is_ours ? computer->stack.cuda : NULL;
    const struct toolkit *ours = installed ? matrix_toolkit(matrix, installed) : NULL;
    if (found)
        return found;
    return ours && compat_accepts_cuda(target->build, ours)
               ? ours
               : matrix_toolkit(matrix, needed->same_names_to);
}

bool verify_target_inspect(struct pool *pool, const struct matrix *matrix,
                           const struct environment *environment, struct verify_target *target,
                           struct error *err)
{
    if (!environment_check_python(environment, err))
        return false;
    const struct environment *engine = relay_open_engine(pool, environment);
    const struct environment *computer = engine ? engine : environment;
    if (!computer->python) {
        *target =
            (struct verify_target){.matrix = matrix, .environment = environment, .engine = engine};
        return true;
    }
    struct site_packages sites = site_packages_read(pool, computer);
    struct installed *tensorflow = POOL_NEW(pool, struct installed);
    *tensorflow = tensorflow_inspect(pool, matrix, computer, &sites);
    *target = (struct verify_target){
        .matrix = matrix,
        .environment = environment,
        .engine = engine,
        .tensorflow = tensorflow->distribution ? tensorflow->distribution->version : NULL,
        .uses_directml = tensorflow->uses_directml,
        .build = tensorflow->build.runtime.cuda ? &tensorflow->build : NULL,
    };
    EACH (distribution, sites.distributions)
        target->lists_tensorflow |= matrix_is_tensorflow(distribution->project);
    struct imports *imports = imports_resolve(pool, computer, &sites, tensorflow, START_ACTIVATED);
    find_libraries(pool, matrix, imports, target);
    if (target->build && tensorflow->has_cuda)
        target->cuda = find_toolkit(matrix, &sites, imports, target);
    return true;
}

const struct environment *verify_target_computer(const struct verify_target *target)
{
    return target->engine ? target->engine : target->environment;
}

struct facts verify_target_facts(struct pool *pool, const struct verify_target *target,
                                 const struct gpu *gpu)
{
    const struct environment *environment = target->environment;
    const char *version = environment->is_ours ? environment->stack.tensorflow : target->tensorflow;
    struct facts facts = FACTS(pool, {"verifying", ""}, {"windows", FACT_IF(system_is_windows)},
                               {"environment", environment_argument(environment)},
                               {"relayed", FACT_IF(target->engine)});
    stack_add_facts(&facts, version);
    card_add_facts(&facts, gpu ? gpu->capability : NULL);
    if (environment->is_ours)
        facts_set(&facts, "rebuild", environment_rebuild_command(pool, environment));
    return facts;
}

enum compat verify_target_compat(struct pool *pool, const struct verify_target *target,
                                 const char *cudnn, const struct gpu *gpu, const char **stack)
{
    if (target->uses_directml)
        return COMPAT_NATIVE;
    /* A cuDNN that TensorFlow refuses is a fault of its own, whatever the card. */
    bool counts = cudnn && (!target->build || compat_accepts_cudnn(target->build, cudnn));
    struct runtime runtime = {.cuda = target->cuda,
                              .series = counts ? matrix_cudnn(target->matrix, cudnn) : NULL};
    struct strings names = {0};
    if (runtime.cuda)
        STRINGS_ADD(pool, &names,
                    text_format(pool, "TensorFlow %s with CUDA %s", target->tensorflow,
                                runtime.cuda->version));
    if (runtime.series)
        STRINGS_ADD(pool, &names, text_format(pool, "cuDNN %s", cudnn));
    if (stack)
        *stack = text_join(pool, names, " and ");
    return compat_gpu(runtime.cuda ? target->build : NULL, &runtime, gpu->capability);
}
