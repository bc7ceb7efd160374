#include "matrix/stack.h"

#include "format/version.h"
#include "matrix/package.h"

/* The first release recorded no build, but each of its builds had its own distribution. */
static const char *build_of(const char *distribution)
{
    if (text_equal(distribution, "nvidia-tensorflow"))
        return "nvidia";
    return text_equal(distribution, "tensorflow-directml") ? "directml" : BUILD_PYPI;
}

unsigned stack_usual_keras(const char *tensorflow)
{
    return version_compare(tensorflow, "2.16") < 0 ? 2 : 3;
}

bool stack_adds_keras_2(const struct stack *stack)
{
    return stack->keras == 2 && stack_usual_keras(stack->tensorflow) != 2;
}

void stack_add_facts(struct facts *facts, const char *tensorflow)
{
    if (!tensorflow)
        return;
    facts_set(facts, "tf", version_minor(facts->pool, tensorflow));
    facts_note_if(facts, "tensorflow-1", version_field(tensorflow, 0) == 1);
    facts_note_if(facts, "before-nvidia-build", version_compare(tensorflow, "1.15") < 0);
    facts_note_if(facts, "before-keras-3", stack_usual_keras(tensorflow) == 2);
}

static struct relay_engine read_engine(struct json engine)
{
    if (!engine.node)
        return (struct relay_engine){0};
    return (struct relay_engine){.tensorflow = package_read_word(json_get(engine, "tensorflow")),
                                 .python = version_read(json_get(engine, "python"))};
}

static void put_engine(cJSON *object, struct relay_engine engine)
{
    if (!engine.tensorflow) {
        cJSON_AddNullToObject(object, "engine");
        return;
    }
    cJSON *item = cJSON_AddObjectToObject(object, "engine");
    json_put_string(item, "tensorflow", engine.tensorflow);
    json_put_string(item, "python", engine.python);
}

struct stack stack_read(struct json object)
{
    struct json tensorflow = json_get(object, "tensorflow");
    const char *distribution = package_read_word(json_get(tensorflow, "distribution"));
    const char *version = package_read_word(json_get(tensorflow, "version"));
    const char *keras = version_read_or(json_get(object, "keras"), NULL);
    return (struct stack){
        .build = json_string_or(json_get(object, "build"), build_of(distribution)),
        .distribution = distribution,
        .tensorflow = version,
        .python = version_read(json_get(object, "python")),
        .engine = read_engine(json_get(object, "engine")),
        .cuda = version_read_or(json_get(object, "cuda"), NULL),
        .cudnn = version_read_or(json_get(object, "cudnn"), NULL),
        .cuda_from = json_string_or(json_get(object, "cuda_from"), NULL),
        .cudnn_from = json_string_or(json_get(object, "cudnn_from"), NULL),
        .keras = keras ? version_field(keras, 0) : stack_usual_keras(version),
        .written_for = version_read_or(json_get(object, "written_for"), NULL),
    };
}

void stack_put(cJSON *object, const struct stack *stack)
{
    cJSON *tensorflow = cJSON_AddObjectToObject(object, "tensorflow");
    json_put_string(tensorflow, "distribution", stack->distribution);
    json_put_string(tensorflow, "version", stack->tensorflow);
    json_put_string(object, "build", stack->build);
    json_put_string(object, "python", stack->python);
    put_engine(object, stack->engine);
    json_put_string(object, "cuda", stack->cuda);
    json_put_string(object, "cudnn", stack->cudnn);
    json_put_string(object, "cuda_from", stack->cuda_from);
    json_put_string(object, "cudnn_from", stack->cudnn_from);
    json_put_string(object, "keras", stack->keras == 2 ? "2" : "3");
    json_put_string(object, "written_for", stack->written_for);
}

static void add_library(struct text *text, const char *name, const char *version, const char *from)
{
    if (version)
        text_addf(text, ", %s %s", name, version);
    if (version && from)
        text_addf(text, " from %s", from);
}

char *stack_describe(struct pool *pool, const struct stack *stack)
{
    struct text text = {.pool = pool};
    text_addf(&text, "%s %s, Python %s", stack->distribution, stack->tensorflow, stack->python);
    if (stack->engine.tensorflow)
        text_addf(&text, ", relayed to TensorFlow %s", stack->engine.tensorflow);
    add_library(&text, "CUDA", stack->cuda, stack->cuda_from);
    add_library(&text, "cuDNN", stack->cudnn, stack->cudnn_from);
    if (stack_adds_keras_2(stack))
        text_add(&text, ", Keras 2");
    if (stack->written_for)
        text_addf(&text, ", for code written for %s", stack->written_for);
    return text.data;
}

bool stack_equal(const struct stack *a, const struct stack *b)
{
    SCOPED_POOL(scratch);
    return text_equal(a->build, b->build) && text_equal(a->engine.python, b->engine.python) &&
           text_equal(stack_describe(scratch, a), stack_describe(scratch, b));
}
