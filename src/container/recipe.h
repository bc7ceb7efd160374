/* One file from which an engine builds a plan's image. The same input gives the same bytes. */
#pragma once

#include "container/steps.h"

enum recipe_format { RECIPE_DOCKER, RECIPE_APPTAINER };

/* The plan is for Linux, and has its lock. */
char *recipe_write(struct pool *pool, const struct matrix *matrix, const struct plan *plan,
                   struct image_contents contents, enum recipe_format format, struct error *err);
