/* Progress of work that is measured in bytes: bars on a terminal, plain lines elsewhere. */
#pragma once

#include "base/text.h"

struct progress;

/* Shows the work until the pool is released. */
struct progress *progress_start(struct pool *pool, const char *label, uint64_t total);

/* Counts bytes that an earlier run did, and so say nothing of the speed. */
void progress_resume(struct progress *progress, uint64_t done);

void progress_set_total(struct progress *progress, uint64_t total);
void progress_update(struct progress *progress, uint64_t done);

/* Leaves a line that says how much was done, and how fast. */
void progress_report(const struct progress *progress);
