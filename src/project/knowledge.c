#include "project/knowledge.h"

#include "format/version.h"
#include "matrix/compat.h"
#include "util/data.h"

#include <string.h>

enum { MAX_RULES = 128, CACHE_SLOTS = 4096, MAX_CACHED_NAME_BYTES = 120 };

struct cached_name {
    char name[MAX_CACHED_NAME_BYTES];
    rule_set rules;
};

/* Long lists are kept as lines of words. */
static struct strings words_of(struct pool *pool, struct json lines)
{
    return text_split(pool, text_join(pool, json_strings(lines), " "), " ");
}

static struct api_rule read_rule(struct pool *pool, struct json item)
{
    struct api_rule rule = {.patterns = words_of(pool, json_get(item, "names")),
                            .is_restored = json_bool_or(json_get(item, "restored"), false)};
    struct strings needs = text_split(pool, json_string_or(json_get(item, "needs"), ""), " ");
    const char *prefers = json_string_or(json_get(item, "prefers"), NULL);
    const char *start = json_string_or(json_get(item, "in"), "");
    /* A name stands for all that is below it, too. */
    EACH (pattern, rule.patterns)
        *pattern = text_format(pool, "%s%s%s.*", start, *start ? "." : "", *pattern);
    EACH (need, needs)
        LIST_ADD(pool, &rule.needs, requirement_parse(pool, *need));
    if (prefers)
        rule.prefers = requirement_parse(pool, prefers);
    return rule;
}

static struct strings keys_of(struct pool *pool, struct json object)
{
    struct strings keys = {0};
    const cJSON *entry;
    cJSON_ArrayForEach (entry, object.node)
        STRINGS_ADD(pool, &keys, entry->string);
    return keys;
}

static void list_packages(struct knowledge *knowledge)
{
    struct pool *pool = knowledge->pool;
    struct strings *known = &knowledge->known;
    struct json conda = json_get(knowledge->packages, "conda");
    knowledge->compiled = words_of(pool, json_get(knowledge->packages, "compiled"));
    EACH (name, keys_of(pool, json_get(knowledge->wheels, "compiled")))
        strings_add_once(pool, &knowledge->compiled, *name);
    EACH (name, words_of(pool, json_get(knowledge->projects, "wheels_only")))
        strings_add_once(pool, &knowledge->compiled, *name);
    strings_add_all(pool, known, knowledge->compiled);
    strings_add_all(pool, known, keys_of(pool, json_get(knowledge->packages, "series")));
    EACH (name, keys_of(pool, conda))
        STRINGS_ADD(pool, known, json_string(json_get(conda, *name)));
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(knowledge->packages, "modules").node)
        strings_add_all(pool, known, text_split(pool, cJSON_GetStringValue(entry), " "));
    strings_sort(known);
}

bool knowledge_load(struct pool *pool, const struct matrix *matrix, struct knowledge *knowledge,
                    struct error *err)
{
    *knowledge = (struct knowledge){.pool = pool};
    if (!data_load(pool, matrix->folder, "projects.json", &knowledge->projects, err))
        return false;
    if (!data_load(pool, matrix->folder, "wheels.json", &knowledge->wheels, err))
        return false;
    if (!data_load(pool, matrix->folder, "traps.json", &knowledge->traps, err))
        return false;
    if (!data_load(pool, matrix->folder, "packages.json", &knowledge->packages, err))
        return false;
    list_packages(knowledge);
    struct json code = json_get(knowledge->projects, "code");
    JSON_EACH (item, code)
        LIST_ADD(pool, &knowledge->rules, read_rule(pool, item));
    if (knowledge->rules.count > MAX_RULES)
        json_reject(code, "a list of at most 128 rules");
    knowledge->cache = pool_alloc(pool, CACHE_SLOTS, sizeof *knowledge->cache);
    return knowledge_check(knowledge, err);
}

bool knowledge_check(const struct knowledge *knowledge, struct error *err)
{
    return json_check(knowledge->projects, err) && json_check(knowledge->wheels, err) &&
           json_check(knowledge->traps, err) && json_check(knowledge->packages, err);
}

/* Code repeats a few hundred names, and there are as many patterns, so answers are kept. */
rule_set knowledge_rules_for(const struct knowledge *knowledge, const char *name)
{
    size_t slot = 0;
    for (const char *at = name; *at; at++)
        slot = (slot * 31 + (unsigned char)*at) % CACHE_SLOTS;
    struct cached_name *entry = &knowledge->cache[slot];
    if (text_equal(entry->name, name))
        return entry->rules;

    SCOPED_POOL(scratch);
    const char *dotted = text_format(scratch, "%s.", name);
    rule_set rules = 0;
    for (size_t i = 0; i < knowledge->rules.count; i++)
        EACH (pattern, knowledge->rules.items[i].patterns)
            rules |= (rule_set)text_matches(dotted, *pattern) << i;
    size_t size = strlen(name) + 1;
    if (size <= sizeof entry->name) {
        memcpy(entry->name, name, size);
        entry->rules = rules;
    }
    return rules;
}

struct strings knowledge_list(const struct knowledge *knowledge, const char *name)
{
    struct strings words = words_of(knowledge->pool, json_get(knowledge->projects, name));
    strings_sort(&words);
    return words;
}

struct strings knowledge_providers(const struct knowledge *knowledge, const char *module)
{
    struct json entry = json_get(json_get(knowledge->packages, "modules"), module);
    return text_split(knowledge->pool, json_string_or(entry, ""), " ");
}

bool knowledge_has_package(const struct knowledge *knowledge, const char *package)
{
    return strings_contain_sorted(knowledge->known, package);
}

static const char *look_up(struct json file, const char *table, const char *key,
                           const char *fallback)
{
    return json_string_or(json_get(json_get(file, table), key), fallback);
}

const char *knowledge_in_place_of(const struct knowledge *knowledge, const char *package,
                                  const char *specifiers)
{
    return look_up(knowledge->projects, "faulty",
                   text_format(knowledge->pool, "%s%s", package, specifiers), "");
}

struct strings knowledge_faulty(const struct knowledge *knowledge)
{
    struct strings lines = keys_of(knowledge->pool, json_get(knowledge->projects, "faulty"));
    EACH (line, lines)
        *line = text_replace(knowledge->pool, *line, "==", "!=");
    return lines;
}

const char *knowledge_real_name(const struct knowledge *knowledge, const char *name)
{
    return look_up(knowledge->projects, "real_names", name, name);
}

const char *knowledge_name_for_conda(const struct knowledge *knowledge, const char *name)
{
    return look_up(knowledge->packages, "conda", name, name);
}

const char *knowledge_program(const struct knowledge *knowledge, const char *name)
{
    return look_up(knowledge->projects, "programs", name, NULL);
}

const char *knowledge_program_for(const struct knowledge *knowledge, const char *package)
{
    return look_up(knowledge->projects, "needs_program", package, NULL);
}

/* In {"1.15": A, "2.3": B}, A holds up to 1.15, and B from there to 2.3. */
static const char *value_for_version(const struct knowledge *knowledge, struct json steps,
                                     const char *version)
{
    const cJSON *step;
    cJSON_ArrayForEach (step, steps.node)
        if (step->string && version_compare(version, step->string) <= 0)
            return text_replace(knowledge->pool, json_string(json_get(steps, step->string)),
                                "{minor}", version);
    return "";
}

static const char *limit_in(const struct knowledge *knowledge, const char *table,
                            const char *package, const char *minor)
{
    struct json limits = json_get(knowledge->projects, table);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, limits.node)
        if (entry->string && text_matches(package, entry->string))
            return value_for_version(knowledge, json_get(limits, entry->string), minor);
    return "";
}

const char *knowledge_cap(const struct knowledge *knowledge, const char *package, const char *minor)
{
    return limit_in(knowledge, "caps", package, minor);
}

const char *knowledge_era_cap(const struct knowledge *knowledge, const char *package,
                              const char *minor)
{
    return limit_in(knowledge, "era_caps", package, minor);
}

const char *knowledge_add_on(const struct knowledge *knowledge, const char *package,
                             const char *minor)
{
    return limit_in(knowledge, "add_ons", package, minor);
}

const char *knowledge_bundled_library(const struct knowledge *knowledge, const char *package)
{
    return look_up(knowledge->projects, "bundles", package, NULL);
}

const char *knowledge_floor(const struct knowledge *knowledge, const char *package)
{
    return look_up(knowledge->projects, "floors", package, "");
}

series_list knowledge_series(const struct knowledge *knowledge, const char *package)
{
    struct pool *pool = knowledge->pool;
    struct strings words =
        text_split(pool, look_up(knowledge->packages, "series", package, ""), " :");
    series_list series = {0};
    for (size_t i = 0; i + 1 < words.count; i += 2)
        LIST_ADD(
            pool, &series,
            {.version = words.items[i], .began = text_format(pool, "%s-01", words.items[i + 1])});
    return series;
}

size_t knowledge_series_begun(series_list series, const char *day)
{
    size_t count = series.count;
    while (count && strncmp(series.items[count - 1].began, day, strlen("0000-00")) >= 0)
        count--;
    return count;
}

const char *knowledge_began(const struct knowledge *knowledge, const char *package,
                            const char *version)
{
    EACH (series, knowledge_series(knowledge, package))
        if (text_equal(series->version, version))
            return series->began;
    return NULL;
}

const char *knowledge_python_began(const struct knowledge *knowledge, const char *python)
{
    const char *month =
        look_up(knowledge->packages, "pythons", version_minor(knowledge->pool, python), NULL);
    return month ? text_format(knowledge->pool, "%s-01", month) : NULL;
}

struct strings knowledge_caps_on(const struct knowledge *knowledge, const char *day)
{
    struct pool *pool = knowledge->pool;
    struct strings lines = {0};
    EACH (name, keys_of(pool, json_get(knowledge->packages, "series"))) {
        series_list series = knowledge_series(knowledge, *name);
        size_t next = knowledge_series_begun(series, day);
        if (next && next < series.count && !matrix_is_tensorflow(*name))
            LIST_ADD(pool, &lines, text_format(pool, "%s<%s", *name, series.items[next].version));
    }
    return lines;
}

bool knowledge_has_wheels(const struct knowledge *knowledge, const char *package)
{
    return json_get(json_get(knowledge->wheels, "compiled"), package).node;
}

struct strings knowledge_compiled(const struct knowledge *knowledge)
{
    return knowledge->compiled;
}

const char *knowledge_keras(const struct knowledge *knowledge, const char *minor)
{
    const char *works = "";
    EACH (rule, compat_package_rules(knowledge->pool, knowledge->traps, minor))
        if (text_equal(rule->works.project, "keras"))
            works = requirement_join(knowledge->pool, works, rule->works.specifiers);
    return works;
}

const char *knowledge_tensorflow_requires(const struct knowledge *knowledge, const char *package,
                                          const char *minor)
{
    struct json line = json_get(json_get(knowledge->wheels, "tensorflow"), minor);
    struct strings words = text_split(knowledge->pool, json_string_or(line, ""), " ");
    return requirement_find(knowledge->pool, words, package);
}

struct strings knowledge_companions(const struct knowledge *knowledge, const char *package,
                                    const char *specifiers)
{
    struct pool *pool = knowledge->pool;
    struct strings limits = {0};
    JSON_EACH (item, json_get(knowledge->projects, "companions")) {
        const char *below = version_read(json_get(item, "below"));
        if (text_equal(json_string(json_get(item, "of")), package) &&
            !requirement_overlap(specifiers, text_format(pool, ">=%s", below)))
            strings_add_all(pool, &limits,
                            text_split(pool, json_string(json_get(item, "needs")), " "));
    }
    return limits;
}

const char *knowledge_nearest_wheel(const struct knowledge *knowledge, const char *package,
                                    const char *specifiers, const char *python)
{
    struct pool *pool = knowledge->pool;
    struct json entry = json_get(json_get(knowledge->wheels, "compiled"), package);
    struct strings ends = text_split(pool, json_string_or(json_get(entry, python), ""), " -");
    const char *next = NULL;
    for (size_t i = 0; i + 1 < ends.count; i += 2) {
        const char *first = ends.items[i];
        if (requirement_overlap(specifiers,
                                text_format(pool, ">=%s,<=%s", first, ends.items[i + 1])))
            return NULL;
        if (!next && requirement_overlap(specifiers, text_format(pool, "<%s", first)))
            next = text_format(pool, "==%s", first);
    }
    return next || !ends.count ? next : text_format(pool, "<=%s", ends.items[ends.count - 1]);
}

const char *knowledge_first_for_numpy(const struct knowledge *knowledge, const char *package,
                                      const char *numpy)
{
    struct json firsts = json_get(json_get(knowledge->projects, "first_for_numpy"),
                                  version_minor(knowledge->pool, numpy));
    return version_read_or(json_get(firsts, package), NULL);
}

const char *knowledge_newest_gcc(const struct knowledge *knowledge, const char *cuda)
{
    const char *newest =
        value_for_version(knowledge, json_get(knowledge->projects, "newest_gcc"), cuda);
    return *newest ? newest : NULL;
}

const char *knowledge_program_to_build(const struct knowledge *knowledge, const char *package)
{
    return look_up(knowledge->projects, "builds_with", package, NULL);
}

const char *knowledge_system_library(const struct knowledge *knowledge, const char *message)
{
    return look_up(knowledge->projects, "system_libraries", message, NULL);
}

const char *knowledge_cure(const struct knowledge *knowledge, const char *message)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(knowledge->projects, "cures").node)
        if (text_matches(message, entry->string))
            return cJSON_GetStringValue(entry);
    return NULL;
}
