#include "format/version.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FIELDS = 4, MAX_DIGITS = 9 };

bool version_is_valid(const char *version)
{
    for (unsigned fields = 1; fields <= MAX_FIELDS; fields++) {
        size_t digits = strspn(version, TEXT_DIGITS);
        if (digits == 0 || digits > MAX_DIGITS)
            return false;
        if (version[digits] != '.')
            return version[digits] == '\0';
        version += digits + 1;
    }
    return false;
}

unsigned version_field(const char *version, unsigned index)
{
    for (; index > 0; index--) {
        version = strchr(version, '.');
        if (!version)
            return 0;
        version++;
    }
    return (unsigned)strtoul(version, NULL, 10);
}

unsigned version_field_count(const char *version)
{
    unsigned count = 1;
    for (; *version; version++)
        count += *version == '.';
    return count;
}

char *version_minor(struct pool *pool, const char *version)
{
    return text_format(pool, "%u.%u", version_field(version, 0), version_field(version, 1));
}

static int compare_fields(const char *a, const char *b, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (version_field(a, i) != version_field(b, i))
            return version_field(a, i) < version_field(b, i) ? -1 : 1;
    return 0;
}

int version_compare(const char *a, const char *b)
{
    return compare_fields(a, b, MAX_FIELDS);
}

bool version_is_within(const char *version, const char *series)
{
    return compare_fields(version, series, version_field_count(series)) == 0;
}

const char *version_read(struct json value)
{
    const char *version = cJSON_GetStringValue((cJSON *)value.node);
    if (version && version_is_valid(version))
        return version;
    json_reject(value, "a version in quotes, such as \"7.5\"");
    return "0";
}

const char *version_read_or(struct json value, const char *fallback)
{
    return value.node ? version_read(value) : fallback;
}

struct strings version_read_list(struct json list)
{
    JSON_EACH (item, list)
        version_read(item);
    return json_strings(list);
}
