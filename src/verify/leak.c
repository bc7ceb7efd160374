#include "verify/leak.h"

enum { SMALLEST_STEP_MIB = 2, DRIFT_MIB = 32 };

bool creep_is_steady(creep_samples samples)
{
    for (size_t i = 1; i < samples.count; i++)
        if (samples.items[i] < samples.items[i - 1] + SMALLEST_STEP_MIB)
            return false;
    return samples.count > 2;
}

bool creep_repeats(creep_samples samples)
{
    if (samples.count <= CREEP_REPEATS || !creep_is_steady(samples))
        return false;
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    for (size_t i = 1; i < samples.count; i++) {
        uint64_t step = samples.items[i] - samples.items[i - 1];
        least = step < least ? step : least;
        most = step > most ? step : most;
    }
    return most <= 2 * least;
}

bool creep_is_large(creep_samples samples)
{
    return creep_total(samples) > DRIFT_MIB;
}

uint64_t creep_total(creep_samples samples)
{
    if (samples.count == 0 || samples.items[samples.count - 1] < samples.items[0])
        return 0;
    return samples.items[samples.count - 1] - samples.items[0];
}
