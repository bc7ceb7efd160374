#include "verify/leak.h"

enum { MIN_STEP_MIB = 2, DRIFT_MIB = 32 };

bool leak_is_steady(leak_samples samples)
{
    for (size_t i = 1; i < samples.count; i++)
        if (samples.items[i] < samples.items[i - 1] + MIN_STEP_MIB)
            return false;
    return samples.count > 2;
}

bool leak_repeats(leak_samples samples)
{
    if (samples.count <= LEAK_REPEATS || !leak_is_steady(samples))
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

bool leak_is_large(leak_samples samples)
{
    return leak_total(samples) > DRIFT_MIB;
}

uint64_t leak_total(leak_samples samples)
{
    if (samples.count == 0 || samples.items[samples.count - 1] < samples.items[0])
        return 0;
    return samples.items[samples.count - 1] - samples.items[0];
}
