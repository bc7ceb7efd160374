#include "base/human.h"

#include "base/path.h"

#include <string.h>

enum { MAX_COMPARED_BYTES = 64 };

char *human_size(struct pool *pool, uint64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 999.5; unit++)
        amount /= 1000;
    return text_format(pool, "%.*f %s", unit && amount < 9.95 ? 1 : 0, amount, units[unit]);
}

char *human_duration(struct pool *pool, uint64_t seconds)
{
    unsigned minutes = (unsigned)(seconds / 60);
    if (minutes >= 60)
        return text_format(pool, "%u h %u min", minutes / 60, minutes % 60);
    return minutes ? text_format(pool, "%u min %u s", minutes, (unsigned)(seconds % 60))
                   : text_format(pool, "%u s", (unsigned)seconds);
}

char *human_count(struct pool *pool, size_t count, const char *noun)
{
    return text_format(pool, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static bool needs_quotes(const char *word)
{
    return !text_consists_of(word, TEXT_LETTERS TEXT_DIGITS "_-+=.,/:@");
}

char *human_quote_posix(struct pool *pool, const char *word)
{
    return needs_quotes(word) ? text_format(pool, "'%s'", text_replace(pool, word, "'", "'\\''"))
                              : text_copy(pool, word);
}

char *human_quote(struct pool *pool, const char *word)
{
    return system_is_windows && needs_quotes(word)
               ? text_format(pool, "\"%s\"", text_replace(pool, word, "\"", "\"\""))
               : human_quote_posix(pool, word);
}

static size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours count one each. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a);
    size_t columns = strlen(b);
    if (rows > MAX_COMPARED_BYTES || columns > MAX_COMPARED_BYTES)
        return SIZE_MAX;
    size_t cost[MAX_COMPARED_BYTES + 1][MAX_COMPARED_BYTES + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j)
                best = min_size(min_size(cost[i - 1][j], cost[i][j - 1]) + 1,
                                cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = min_size(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *human_nearest(const char *typed, struct strings candidates)
{
    SCOPED_POOL(scratch);
    const char *nearest = NULL;
    size_t best = strlen(typed) / 3 + 2;
    EACH (candidate, candidates) {
        size_t distance =
            edit_distance(text_lower(scratch, typed), text_lower(scratch, *candidate));
        if (distance < best) {
            best = distance;
            nearest = *candidate;
        }
    }
    return nearest;
}
