/* What the readers of several kinds of file do with needs. */
#pragma once

#include "format/package_list.h"
#include "project/project.h"

struct need needs_from_list(struct project *project, struct listed_package listed,
                            const char *file);

/* Makes the need come from an address, or from a path that starts at the folder of `file`. Returns
 * false, and adds to `skipped`, if the path is missing. */
bool needs_locate(struct project *project, struct need *need, const char *file, const char *target);

/* Adds the needs of an optional group that is there to bring TensorFlow. Of another it takes the
 * claims, and adds the name to `unused`. */
void needs_add_extra(struct project *project, const char *name, need_list needs,
                     struct strings *unused);

/* Marks the needs from index `first` on, if a tool seems to have listed them. */
void needs_detect_freeze(struct project *project, size_t first);

/* The first of the first `count` needs that asks pip or conda for the package, or for any package
 * if that is NULL. NULL if none does. */
const struct need *needs_find(const struct project *project, size_t count, const char *package);

/* Takes back the needs from index `first` on, which `file` gave, and names those that are lost. */
void needs_withdraw(struct project *project, size_t first, const char *file);
