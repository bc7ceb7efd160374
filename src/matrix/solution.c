#include "matrix/solution.h"

#include "format/url.h"
#include "util/sha256.h"

#include <string.h>

bool solution_is_direct(const struct requirement *requirement)
{
    const char *text = requirement->text;
    return !requirement->is_option &&
           (!requirement->project || strcspn(text, "@/\\") < strcspn(text, ";"));
}

const char *solution_line(struct pool *pool, const struct requirement *requirement,
                          const char *folder)
{
    const char *text = requirement->text;
    if (!requirement->is_option && !solution_is_direct(requirement)) {
        const char *hashes = strstr(text, " --");
        return hashes ? text_slice(pool, text, (size_t)(hashes - text)) : text;
    }
    if (folder)
        text = text_replace(pool, text_replace(pool, text, url_from_path(pool, folder), "."),
                            folder, ".");
    /* A short digest of a password could be reversed. */
    text = url_redact(pool, text);
    return text_format(pool, "%s@%.12s", requirement->project ? requirement->project : "",
                       sha256_of(text, strlen(text)).hex);
}

bool solution_is_plain_line(const char *line)
{
    return strspn(line, TEXT_LETTERS TEXT_DIGITS "@") && !strpbrk(line, "\n\r/\\:$") &&
           !strstr(line, " -");
}

const struct pin *pin_find(pin_list pins, const char *name)
{
    EACH (pin, pins)
        if (text_equal(pin->name, name))
            return pin;
    return NULL;
}

static int compare_pins(const void *left, const void *right)
{
    const struct pin *a = left;
    const struct pin *b = right;
    return strcmp(a->name, b->name);
}

void pin_sort(pin_list pins)
{
    LIST_SORT(pins, compare_pins);
}

bool pin_is_source(const struct pin *pin)
{
    return pin && pin->file && !text_ends_with(pin->file, ".whl");
}

static void put_if_set(cJSON *object, const char *key, const char *value)
{
    if (value)
        json_put_string(object, key, value);
}

static void put_pin(cJSON *object, const struct pin *pin)
{
    json_put_string(object, "name", pin->name);
    put_if_set(object, "version", pin->version);
    put_if_set(object, "source", pin->file ? package_source_id(SOURCE_PYPI) : NULL);
    put_if_set(object, "file", pin->file);
    if (pin->file)
        json_put_count(object, "size", pin->size);
    put_if_set(object, "sha256", pin->sha256);
    put_if_set(object, "line", pin->line);
    put_if_set(object, "commit", pin->commit);
    if (pin->is_spare)
        cJSON_AddTrueToObject(object, "spare");
}

package_list solution_archives(struct pool *pool, const struct solution *solution,
                               const char *python)
{
    package_list archives = {0};
    EACH (pin, solution->pins) {
        cJSON *object = json_new(pool);
        struct json entry;
        put_pin(object, pin);
        if (pin->file &&
            json_parse(pool, pin->name, json_print(pool, object, false), &entry, IGNORED_ERROR))
            LIST_ADD(pool, &archives, package_read(entry, python));
    }
    LIST_ADD_ALL(pool, &archives, solution->programs);
    return archives;
}

static const char *read_word_or_null(struct json value)
{
    return value.node ? package_read_word(value) : NULL;
}

static struct pin read_pin(struct json entry)
{
    struct pin pin = {.name = package_read_word(json_get(entry, "name")),
                      .version = read_word_or_null(json_get(entry, "version")),
                      .sha256 = read_word_or_null(json_get(entry, "sha256")),
                      .line = json_string_or(json_get(entry, "line"), NULL),
                      .commit = read_word_or_null(json_get(entry, "commit")),
                      .is_spare = json_bool_or(json_get(entry, "spare"), false)};
    if (pin.line)
        return pin;
    struct package package = package_read(entry, NULL);
    pin.file = package_read_word(json_get(entry, "file"));
    pin.size = package.size;
    return pin;
}

static struct strings read_requirements(struct json list)
{
    struct strings lines = json_strings(list);
    EACH (line, lines)
        if (!solution_is_plain_line(*line))
            json_reject(list, "a list of requirements with no address and no option");
    return lines;
}

struct solution solution_read(struct pool *pool, struct json object)
{
    struct solution solution = {
        .day = read_word_or_null(json_get(object, "as_of")),
        .tensorflow = read_word_or_null(json_get(object, "given_tensorflow")),
        .inputs = read_word_or_null(json_get(object, "inputs")),
        .asked = read_requirements(json_get(object, "requirements")),
        .more = read_requirements(json_get(object, "more_requirements")),
    };
    JSON_EACH (entry, json_get(object, "packages"))
        LIST_ADD(pool, &solution.pins, read_pin(entry));
    JSON_EACH (entry, json_get(object, "not_met"))
        LIST_ADD(pool, &solution.departures,
                 {.asked = json_string(json_get(entry, "requirement")),
                  .name = read_word_or_null(json_get(entry, "takes")),
                  .reason = json_string(json_get(entry, "reason"))});
    JSON_EACH (name, json_get(object, "programs"))
        LIST_ADD(pool, &solution.program_names, package_read_word(name));
    JSON_EACH (entry, json_get(object, "program_packages"))
        LIST_ADD(pool, &solution.programs, package_read(entry, NULL));
    return solution;
}

void solution_put_departures(cJSON *object, const struct solution *solution)
{
    cJSON *list = cJSON_AddArrayToObject(object, "not_met");
    EACH (departure, solution->departures) {
        cJSON *entry = json_append_object(list);
        json_put_string(entry, "requirement", departure->asked);
        json_put_string(entry, "takes", departure->name);
        json_put_string(entry, "reason", departure->reason);
    }
}

void solution_put(cJSON *object, const struct solution *solution)
{
    json_put_string(object, "as_of", solution->day);
    put_if_set(object, "given_tensorflow", solution->tensorflow);
    put_if_set(object, "inputs", solution->inputs);
    json_put_strings(object, "requirements", solution->asked);
    json_put_strings(object, "more_requirements", solution->more);
    solution_put_departures(object, solution);
    cJSON *list = cJSON_AddArrayToObject(object, "packages");
    EACH (pin, solution->pins)
        put_pin(json_append_object(list), pin);
    json_put_strings(object, "programs", solution->program_names);
    list = cJSON_AddArrayToObject(object, "program_packages");
    EACH (package, solution->programs)
        cJSON_AddItemToArray(list, cJSON_Duplicate(package->entry.node, true));
}
