#include "install/pylock.h"

#include "format/simple_index.h"
#include "format/toml.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *file_name(struct pool *pool, struct toml_node file)
{
    const char *name = toml_get(file, "name").text;
    const char *url = toml_get(file, "url").text;
    const char *path = toml_get(file, "path").text;
    return name ? name : simple_index_file(pool, url ? url : path ? path : "");
}

/* The minor version of the oldest glibc that the wheel runs on. Compiled wheels rank before pure
 * ones, which are often the slow fallback of the same package. */
static unsigned long rank_of(const char *wheel)
{
    const char *tag = strstr(wheel, "manylinux_2_");
    if (strstr(wheel, "manylinux1_"))
        return 5;
    if (strstr(wheel, "manylinux2010_"))
        return 12;
    if (strstr(wheel, "manylinux2014_"))
        return 17;
    if (tag)
        return strtoul(tag + strlen("manylinux_2_"), NULL, 10);
    return text_ends_with(wheel, "-any.whl") ? INT_MAX : 0;
}

static struct toml_node best_file(struct pool *pool, struct toml_node package)
{
    struct toml_node best = toml_get(package, "sdist");
    unsigned long best_rank = ULONG_MAX;
    EACH (wheel, toml_get(package, "wheels")) {
        unsigned long rank = rank_of(file_name(pool, *wheel));
        best = rank < best_rank ? *wheel : best;
        best_rank = rank < best_rank ? rank : best_rank;
    }
    return best;
}

static const char *sha256_of_file(struct toml_node file)
{
    return toml_get(toml_get(file, "hashes"), "sha256").text;
}

bool pylock_parse(struct pool *pool, const char *text, struct pylock *lock, struct error *err)
{
    struct toml_node root;
    *lock = (struct pylock){0};
    if (!toml_parse(pool, text, &root, err))
        return error_wrap(err, "cannot read the solver's answer");
    EACH (package, toml_get(root, "packages")) {
        struct toml_node file = best_file(pool, *package);
        struct pin pin = {.name = toml_get(*package, "name").text,
                          .version = toml_get(*package, "version").text,
                          .sha256 = sha256_of_file(toml_get(*package, "archive")),
                          .commit = toml_get(toml_get(*package, "vcs"), "commit-id").text};
        if (file.type == TOML_TABLE) {
            pin.file = file_name(pool, file);
            pin.sha256 = sha256_of_file(file);
            const char *size = toml_get(file, "size").text;
            pin.size = size ? strtoull(size, NULL, 10) : 0;
            lock->has_dates |= toml_get(file, "upload-time").type != TOML_MISSING;
        }
        if (pin.file && !pin.sha256) {
            error_set(err, ERROR_CLIENT, "the index gives no SHA-256 for %s", pin.file);
            return error_hint(err, "Choose another with --mirror, or in pip's settings.");
        }
        LIST_ADD(pool, &lock->pins, pin);
    }
    return true;
}

char *pylock_print(struct pool *pool, pin_list pins)
{
    struct text text = {.pool = pool};
    text_add(&text, "lock-version = \"1.0\"\ncreated-by = \"envfix\"\npackages = [\n");
    EACH (pin, pins)
        if (pin->version && pin_find(pins, pin->name) == pin)
            text_addf(&text, "  {name = \"%s\", version = \"%s\"},\n", pin->name, pin->version);
    text_add(&text, "]\n");
    return text.data;
}
