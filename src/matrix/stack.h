/* A stack is the versions of TensorFlow, Python, CUDA and cuDNN in one environment. */
#pragma once

#include "cause/facts.h"
#include "matrix/matrix.h"

struct stack {
    const char *build; /* its name */
    const char *distribution;
    const char *tensorflow;
    const char *python;
    struct relay_engine engine;
    const char *cuda; /* these two are NULL for DirectML, and the engine's for the relay */
    const char *cudnn;
    const char *cuda_from; /* the user's folder or archive, or NULL */
    const char *cudnn_from;
    unsigned keras;          /* the major version that tf.keras is */
    const char *written_for; /* an earlier minor version whose behaviour it keeps, or NULL */
};

/* The Keras that a version of TensorFlow comes with. */
unsigned stack_usual_keras(const char *tensorflow);
/* Whether it has tf-keras in place of that. */
bool stack_adds_keras_2(const struct stack *stack);

/* Sets the facts about a version of TensorFlow that choose among fixes. NULL sets none. */
void stack_add_facts(struct facts *facts, const char *tensorflow);

struct stack stack_read(struct json object);
void stack_put(cJSON *object, const struct stack *stack);
bool stack_equal(const struct stack *a, const struct stack *b);
/* "tensorflow-gpu 1.15.5, Python 3.7, CUDA 10.0, cuDNN 7.6.5" */
char *stack_describe(struct pool *pool, const struct stack *stack);
