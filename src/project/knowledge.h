/* What projects.json, packages.json, wheels.json and traps.json know of Python packages. The pool
 * that loaded them owns all that is returned. */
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
__extension__ typedef unsigned __int128 rule_set;

/* The versions of a package that start alike, such as 0.14.0 to 0.14.5. */
struct series {
    const char *version;
    const char *began; /* the first day of the month */
};

typedef LIST(struct series) series_list;

struct knowledge {
    struct pool *pool;
    struct json projects;
    struct json packages;
    struct json wheels;
    struct json traps;
    LIST(struct api_rule) rules;
    struct strings known; /* the packages that any table names, sorted */
    struct strings compiled;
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
/* Whether a table has it as a Python package. */
bool knowledge_has_package(const struct knowledge *knowledge, const char *package);
/* pip's name for what habit calls `name`. */
const char *knowledge_real_name(const struct knowledge *knowledge, const char *name);
/* pip's name for what conda calls `name`. */
const char *knowledge_name_for_conda(const struct knowledge *knowledge, const char *name);

/* conda-forge's name for a program that conda or apt calls `name`, or NULL. */
const char *knowledge_program(const struct knowledge *knowledge, const char *name);
/* The program without which the package is useless, or NULL. */
const char *knowledge_program_for(const struct knowledge *knowledge, const char *package);

/* These give specifiers, which are "" where there is no limit. */
const char *knowledge_cap(const struct knowledge *knowledge, const char *package,
                          const char *minor);
/* It stands for the time of that TensorFlow, where the package's series are not on record. */
const char *knowledge_era_cap(const struct knowledge *knowledge, const char *package,
                              const char *minor);
const char *knowledge_floor(const struct knowledge *knowledge, const char *package);
/* The system's library that the package brings with it from its floor on, or NULL. */
const char *knowledge_bundled_library(const struct knowledge *knowledge, const char *package);
/* A neighbouring version, where the specifiers pin one that fails with TensorFlow. */
const char *knowledge_in_place_of(const struct knowledge *knowledge, const char *package,
                                  const char *specifiers);
/* For a package that has versions for each TensorFlow. */
const char *knowledge_add_on(const struct knowledge *knowledge, const char *package,
                             const char *minor);
const char *knowledge_keras(const struct knowledge *knowledge, const char *minor);
const char *knowledge_tensorflow_requires(const struct knowledge *knowledge, const char *package,
                                          const char *minor);

/* Lines such as "scipy!=1.4.0", for the versions that fail with TensorFlow. */
struct strings knowledge_faulty(const struct knowledge *knowledge);

/* Oldest first. */
series_list knowledge_series(const struct knowledge *knowledge, const char *package);
/* How many had begun before the day's month. One from that month may be later than the day. */
size_t knowledge_series_begun(series_list series, const char *day);
/* These give a day, or NULL. */
const char *knowledge_began(const struct knowledge *knowledge, const char *package,
                            const char *version);
const char *knowledge_python_began(const struct knowledge *knowledge, const char *python);
/* Lines such as "scikit-image<0.15", which keep each package but TensorFlow to the series that it
 * had reached on the day. They know nothing of any stack. */
struct strings knowledge_caps_on(const struct knowledge *knowledge, const char *day);

/* Whether it is on record which of its versions have wheels. */
bool knowledge_has_wheels(const struct knowledge *knowledge, const char *package);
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

/* conda-forge's package of a program without which this one may not build, or NULL. */
const char *knowledge_program_to_build(const struct knowledge *knowledge, const char *package);
/* The requirement that ends this error of an import, or NULL. */
const char *knowledge_cure(const struct knowledge *knowledge, const char *message);
/* Debian's package for the library whose lack gives this error, or NULL. */
const char *knowledge_system_library(const struct knowledge *knowledge, const char *message);
