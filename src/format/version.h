/* Dotted versions, compared field by field: 2.10 comes after 2.9, and 570.124 after 570.26. */
#pragma once

#include "util/json.h"

/* One to four numbers with dots between them. */
bool version_is_valid(const char *version);

/* Field 0 is the major version. A field that is not there is 0. */
unsigned version_field(const char *version, unsigned index);
unsigned version_field_count(const char *version);

/* The first two fields: "1.15" for 1.15.5. */
char *version_minor(struct pool *pool, const char *version);

/* Negative, zero or positive, like strcmp. */
int version_compare(const char *a, const char *b);

/* Whether `version` belongs to `series`: 1.15.5 is within 1.15 and 1, but not within 1.1. */
bool version_is_within(const char *version, const char *series);

/* Reads a JSON field that must hold a version. A bad one is rejected, and reads as "0". */
const char *version_read(struct json value);
const char *version_read_or(struct json value, const char *fallback);
struct strings version_read_list(struct json list);
