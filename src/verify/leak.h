/* Telling a leak from the ordinary drift of a card's memory use. */
#pragma once

#include "base/list.h"

#include <stdint.h>

/* MiB in use after each of several identical runs. */
typedef LIST(uint64_t) leak_samples;

/* Whether every run added some, over at least two runs. */
bool leak_is_steady(leak_samples samples);

/* Whether every one of at least LEAK_REPEATS runs added some, and about as much as the others.
 * A leak does that, and a neighbour or a cache does not. */
enum { LEAK_REPEATS = 3 };
bool leak_repeats(leak_samples samples);

/* Whether the last sample is further above the first than drift would explain. */
bool leak_is_large(leak_samples samples);

uint64_t leak_total(leak_samples samples);
