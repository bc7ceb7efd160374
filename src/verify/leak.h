/* Telling a leak from the ordinary drift of a card's memory use. */
#pragma once

#include "base/list.h"

#include <stdint.h>

/* MiB in use after each of several identical runs. */
typedef LIST(uint64_t) creep_samples;

/* Whether every run added some, over at least two runs. */
bool creep_is_steady(creep_samples samples);

/* Whether every one of at least CREEP_REPEATS runs added some, and about as much as the others.
 * A leak does that, and a neighbour or a cache does not. */
enum { CREEP_REPEATS = 3 };
bool creep_repeats(creep_samples samples);

/* Whether the last sample is further above the first than drift would explain. */
bool creep_is_large(creep_samples samples);

uint64_t creep_total(creep_samples samples);
