/* Weighs what a project says about its TensorFlow. */
#pragma once

#include "project/chooser.h"

/* Narrows the wanted releases by each kind of evidence in turn, from the strongest. */
void evidence_weigh(struct chooser *chooser);
/* Adds the code that bears on the chosen release, and marks each claim that it does not meet. */
void evidence_judge(struct chooser *chooser, size_t chosen, const struct stack *stack);
