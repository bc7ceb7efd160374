#include "explain/ending.h"

#include "base/unicode.h"

#include <string.h>

/* More lines than this after an exception mean that the program caught it and went on. */
enum { MAX_LINES_AFTER_IMPORT = 12, MAX_QUOTED_BYTES = 300 };

static bool is_exception(struct pool *pool, const char *line)
{
    size_t length = strspn(line, TEXT_LETTERS TEXT_DIGITS "._");
    return (line[length] == ':' || !line[length]) &&
           TEXT_MATCHES_ANY(text_slice(pool, line, length), "*Error", "*Exception") &&
           !text_after(line, "Error");
}

/* Paths are left out, since an environment may well be named "gpu". */
static bool could_concern_gpu(struct pool *pool, struct strings lines)
{
    EACH (line, lines)
        if (!text_matches(*line, "*File \"*") &&
            TEXT_MATCHES_ANY(text_lower(pool, *line), "*gpu*", "*cuda*", "*cudnn*", "*blas*",
                             "*device*", "*nccl*", "*nhwc*", "*nchw*", "*dll*", "*libcu*",
                             "*internalerror*", "*unknownerror*", "*resourceexhausted*",
                             "*native tensorflow*", "*relay*"))
            return true;
    return false;
}

void ending_add_facts(struct facts *facts, const char *tail)
{
    SCOPED_POOL(scratch);
    struct strings lines = text_split(scratch, tail, "\r\n");
    size_t after = 0;
    while (after < lines.count && !is_exception(scratch, lines.items[lines.count - 1 - after]))
        after++;
    if (after == lines.count)
        return;
    size_t index = lines.count - 1 - after;
    /* The statement that raised it stands above, perhaps with a line of carets between. */
    size_t first = index;
    while (first > 0 && index - first < 2 && *lines.items[first - 1] == ' ')
        first--;
    const char *line = text_format(scratch, "%.*s", MAX_QUOTED_BYTES, lines.items[index]);
    line = unicode_printable(facts->pool, unicode_repair_lines(facts->pool, line));
    bool is_absent = TEXT_MATCHES_ANY(line, "*Error: No module named*", "*: cannot import name*");
    if (!is_absent && could_concern_gpu(scratch, strings_from(lines, first)))
        return;
    facts_set(facts, "own-error", line);
    if (after <= MAX_LINES_AFTER_IMPORT &&
        TEXT_MATCHES_ANY(line, "ImportError:*", "ModuleNotFoundError:*"))
        facts_set(facts, "ends-at-import", line);
}
