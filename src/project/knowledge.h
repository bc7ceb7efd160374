/* What projects.json, wheels.json and traps.json know of Python packages. The pool that
 * loaded them owns all that is returned. */
#pragma once

#include "format/requirement.h"
#include "matrix/matrix.h"

/* Names in code that only some versions of a package have. */
struct api_rule {
    struct strings patterns;
    LIST(struct dependency) needs;
    struct dependency prefers; /* where nothing else decides; `project` may be NULL */
    bool is_restored;          /* on later releases, by envfix's Keras 2 */
};

/* One bit for each rule. */
typedef uint64_t rule_set;

struct knowledge {
    struct pool *pool;
    struct json projects;
    struct json packages;
    struct json wheels;
    struct json traps;
    LIST(struct api_rule) rules;
    struct cached_name *cache;
};

bool knowledge_load(struct pool *pool, const struct matrix *matrix, struct knowledge *knowledge,
                    struct error *err);
/* Fails if anything that was looked up since loading had the wrong form. */
bool knowledge_check(const struct knowledge *knowledge, struct error *err);

/* Those that cover a full name, such as "tensorflow.log". */
rule_set knowledge_rules_for(const struct knowledge *knowledge, const char *name);

/* The words of one of the file's lists, sorted. */
struct strings knowledge_list(const struct knowledge *knowledge, const char *name);

/* The package to install for a module, then patterns for others that have it too. */
struct strings knowledge_providers(const struct knowledge *knowledge, const char *module);
bool knowledge_has_package(const struct knowledge *knowledge, const char *package);
/* pip's name for what conda, or habit, calls `name`. */
const char *knowledge_real_name(const struct knowledge *knowledge, const char *name);

/* These give specifiers, which are "" where there is no limit. */
const char *knowledge_cap(const struct knowledge *knowledge, const char *package,
                          const char *minor);
const char *knowledge_keras(const struct knowledge *knowledge, const char *minor);
const char *knowledge_tensorflow_requires(const struct knowledge *knowledge, const char *package,
                                          const char *minor);

/* The limit that keeps a package to the series that it had reached on a day, such as "<0.15". It is
 * "" if the package is unknown, had not appeared, or has had no series since. */
const char *knowledge_cap_on(const struct knowledge *knowledge, const char *package,
                             const char *day);
/* Those of all packages but TensorFlow, as "scikit-image<0.15". They know nothing of any stack. */
struct strings knowledge_caps_on(const struct knowledge *knowledge, const char *day);
/* The packages that have wheels for each platform, and should never be built from source. */
struct strings knowledge_compiled(const struct knowledge *knowledge);

/* Limits that these versions of a package should have put on their own dependencies. */
struct strings knowledge_companions(const struct knowledge *knowledge, const char *package,
                                    const char *specifiers);

/* Where every version that the specifiers allow would have to be compiled for this Python, the
 * specifiers of the nearest that has a wheel. Otherwise NULL. */
const char *knowledge_nearest_wheel(const struct knowledge *knowledge, const char *package,
                                    const char *specifiers, const char *python);

/* The first version of the package that accepts this numpy, or NULL if none is known to refuse. */
const char *knowledge_first_for_numpy(const struct knowledge *knowledge, const char *package,
                                      const char *numpy);

/* The newest major version that this CUDA's nvcc accepts, or NULL. */
const char *knowledge_newest_gcc(const struct knowledge *knowledge, const char *cuda);
