#include "base/path.h"
#include "cli/diagnosing.h"
#include "cli/output.h"
#include "env/registry.h"
#include "matrix/compat.h"
#include "platform/system.h"
#include "project/warnings.h"
#include "store/home.h"

static void put_tensorflow(cJSON *result, const struct installed *tensorflow)
{
    const struct runtime *runtime = &tensorflow->build.runtime;
    if (!tensorflow->distribution) {
        cJSON_AddNullToObject(result, "tensorflow");
        return;
    }
    cJSON *item = cJSON_AddObjectToObject(result, "tensorflow");
    bool is_known = tensorflow->has_cuda && runtime->cuda;
    json_put_string(item, "distribution", tensorflow->distribution->project);
    json_put_string(item, "version", tensorflow->distribution->version);
    json_put_string(item, "installer", tensorflow->is_from_conda ? "conda" : "pip");
    cJSON_AddBoolToObject(item, "gpu_build", tensorflow->has_cuda);
    json_put_string(item, "cuda", is_known ? runtime->cuda->version : NULL);
    json_put_string(item, "oldest_cudnn", is_known ? tensorflow->build.oldest_cudnn : NULL);
}

static void put_libraries(cJSON *list, const struct libraries *libraries)
{
    EACH (library, libraries->all) {
        cJSON *item = json_append_object(list);
        json_put_string(item, "name", library->name);
        json_put_string(item, "path", library->path);
        json_put_string(item, "origin", library->path ? loader_origin_id(library->origin) : NULL);
        json_put_string(item, "version", library->version);
        json_put_strings(item, "shadows", library->shadowed);
    }
}

static void print_json(struct pool *pool, const struct examination *examination)
{
    cJSON *result = json_new_document(pool);
    diagnosing_put(result, examination->findings);
    json_put_string(result, "prefix", examination->environment->prefix);
    json_put_string(result, "python", examination->sites.python);
    put_tensorflow(result, &examination->tensorflow);
    cJSON *libraries = cJSON_AddArrayToObject(result, "libraries");
    if (examination->tensorflow.has_cuda)
        put_libraries(libraries, &examination->libraries);
    if (system_is_windows)
        put_libraries(cJSON_AddArrayToObject(result, "bare_libraries"),
                      &examination->bare_libraries);
    output_json(result);
}

static bool pick_the_same(const struct libraries *a, const struct libraries *b)
{
    for (size_t i = 0; i < a->all.count && i < b->all.count; i++)
        if (!text_equal(a->all.items[i].path, b->all.items[i].path))
            return false;
    return true;
}

static void print_libraries(struct pool *pool, const struct libraries *libraries)
{
    struct strings cells = {0};
    STRINGS_ADD(pool, &cells, "LIBRARY", "VERSION", "FOUND BY", "FILE");
    EACH (library, libraries->all) {
        STRINGS_ADD(pool, &cells, library->name, library->version ? library->version : "-",
                    library->path ? loader_origin_id(library->origin) : "-",
                    library->path ? library->path : "not found");
        EACH (shadowed, library->shadowed)
            STRINGS_ADD(pool, &cells, library->name, "", "shadowed", *shadowed);
    }
    output_line("%s", "");
    output_table(cells, 4);
}

static void print_text(struct pool *pool, const struct examination *examination)
{
    const struct installed *tensorflow = &examination->tensorflow;
    const struct build *build = &tensorflow->build;
    output_labelled(STYLE_BOLD, "Python:     ", "%s, %s",
                    examination->sites.python ? examination->sites.python : "?",
                    examination->environment->python);
    if (tensorflow->distribution)
        output_labelled(STYLE_BOLD, "TensorFlow: ", "%s %s, from %s",
                        tensorflow->distribution->project, tensorflow->distribution->version,
                        tensorflow->is_from_conda ? "conda" : "pip");
    if (tensorflow->has_cuda && examination->libraries.all.count) {
        output_labelled(STYLE_BOLD, "Needs:      ", "CUDA %s, cuDNN %s",
                        build->runtime.cuda->version, fit_describe_accepted_cudnn(pool, build));
        print_libraries(pool, &examination->libraries);
    }
    if (!pick_the_same(&examination->libraries, &examination->bare_libraries)) {
        output_heading("\nStarted without activation, as by an IDE:");
        print_libraries(pool, &examination->bare_libraries);
    }
    output_line("%s", "");
    diagnosing_print(output_line, "", examination->advice, examination->findings);
    if (!examination->findings.count)
        output_line("%s", advice_word(examination->advice, "healthy"));
}

static bool add_project(const struct invocation *call, struct examination *examination,
                        struct error *err)
{
    const struct toolkit *cuda = examination->tensorflow.build.runtime.cuda;
    const struct project *project =
        project_read(call->pool, examination->matrix, call->options.project, err);
    if (!project)
        return false;
    finding_list warnings = warnings_for(project, examination->advice, cuda ? cuda->version : NULL);
    EACH (warning, warnings)
        LIST_ADD(call->pool, &examination->findings, *warning);
    return true;
}

bool command_doctor(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    struct diagnosing diagnosing;
    struct environment environment;
    struct examination examination;
    const char *home = home_find(pool, err);
    const char *word = call->operands.count ? call->operands.items[0] : registry_default(pool);
    if (!home || !diagnosing_start(call, &diagnosing, err) ||
        !registry_find(pool, home, word, &environment, err) ||
        !diagnosing_examine(pool, &diagnosing, &environment, &examination, err) ||
        (call->options.project && !add_project(call, &examination, err)))
        return false;
    (call->options.json ? print_json : print_text)(pool, &examination);
    call->outcome = diagnosing_has_error(examination.findings) ? OUTCOME_FAILED : OUTCOME_DONE;
    return true;
}
