/* From a failed check to its cause, evidence and fix. */
#pragma once

#include "verify/failure.h"
#include "verify/report.h"
#include "verify/stack_fit.h"

struct finding diagnosis_of_failure(struct pool *pool, const struct failure *failure);
struct finding diagnosis_missing_library(struct pool *pool, const struct verify_target *target);

/* For a card that is too old or too new. */
struct finding diagnosis_of_misfit(struct pool *pool, const struct verify_target *target,
                                   struct stack_fit fit);

/* For a check that was meant for `gpu`, and trained on the card with that UUID. */
struct finding diagnosis_other_card(struct pool *pool, const struct gpu *gpu, const char *uuid);

/* True, with a finding, when this TensorFlow would refuse that version of cuDNN. */
bool diagnosis_refuses_cudnn(struct pool *pool, const struct verify_target *target,
                             const char *version, struct finding *finding);

/* Names a process that holds much of the card, and says how to end it. For the desktop, it is only
 * a note, with no command. */
struct finding diagnosis_of_holder(struct pool *pool, const struct gpu_usage *usage,
                                   const struct holder *holder);

/* How to turn memory growth on. */
struct finding diagnosis_growth_off(const char *evidence);

/* For a run that failed without growth and passes with it. `idle` is the check of the process
 * that it ran alongside, or NULL. */
struct finding diagnosis_mended_by_growth(struct pool *pool, const char *evidence,
                                          const struct check *idle);

/* `gpu` is the card's index. */
struct finding diagnosis_room_for_one(struct pool *pool, size_t gpu);

/* An error if it is certain, and otherwise a warning. */
struct finding diagnosis_leak(const char *evidence, bool is_certain);
