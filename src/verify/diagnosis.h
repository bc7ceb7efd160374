/* The findings of verify. The pool owns their text. */
#pragma once

#include "verify/failure.h"

/* An error, with the fix that the catalogue gives verify for that cause. */
struct finding diagnosis_error(struct pool *pool, const struct verify_target *target,
                               const char *cause, const char *evidence);

/* Adds to failure_identify's finding the process or the file that is to blame. */
bool diagnosis_of_failure(struct pool *pool, const struct failure *failure, struct finding *finding,
                          struct error *err);

/* True, with a finding, when this TensorFlow would refuse that version of cuDNN. */
bool diagnosis_refuses_cudnn(struct pool *pool, const struct verify_target *target,
                             const char *version, struct finding *finding);

/* Names a process that holds much of the card: a warning, or for the desktop a note. */
struct finding diagnosis_of_holder(struct pool *pool, const struct gpu_usage *usage,
                                   const struct holder *holder);
