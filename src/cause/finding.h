/* The one vocabulary of causes, and a diagnosis in it: cause, evidence, fix. */
#pragma once

#include "util/json.h"

enum cause {
    CAUSE_NONE,
    CAUSE_UNDETERMINED,
    CAUSE_NO_DRIVER,
    CAUSE_NO_DEVICE,
    CAUSE_DRIVER_MISMATCH,
    CAUSE_DRIVER_TOO_OLD,
    CAUSE_GPU_TOO_NEW,
    CAUSE_GPU_TOO_OLD,
    CAUSE_GPU_MEMORY,
    CAUSE_MEMORY_GROWTH_OFF,
    CAUSE_CPU_NO_AVX,
    CAUSE_CPU_BUILD,
    CAUSE_GLIBC_TOO_OLD,
    CAUSE_NO_ARCHIVE,
    CAUSE_LIBRARY_MISSING,
    CAUSE_CUDNN_VERSION,
    CAUSE_XLA_TOOLCHAIN,
    CAUSE_PYTHON_DEPS,
    CAUSE_WRONG_RESULT,
    CAUSE_TIMEOUT,
    CAUSE_CRASH,
    CAUSE_MODEL_TOO_LARGE,
    CAUSE_ZLIB_MISSING,
    CAUSE_MSVC_RUNTIME,
    CAUSE_LIBRARY_SHADOWED,
    CAUSE_CONTAINER_TOOLKIT,
    CAUSE_CUSTOM_OPS,
    CAUSE_PYTHON_2,
    CAUSE_GPU_BUSY,
    CAUSE_DRIVER_NOT_READY,
    CAUSE_ENVIRONMENT_MOVED,
    CAUSE_FILE_CHANGED,
};

enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_ERROR };

/* Borrows its strings. */
struct finding {
    enum cause cause;
    enum severity severity;
    const char *evidence;
    const char *fix;
    const char *command; /* ready to paste, or NULL */
    const char *summary; /* the cause in words, or NULL */
};

typedef LIST(struct finding) finding_list;

/* The names in JSON output. Scripts depend on these. */
const char *finding_cause_id(enum cause cause);
const char *finding_severity_id(enum severity severity);

/* CAUSE_UNDETERMINED for a name that this release does not know. */
enum cause finding_cause_named(const char *id);

/* The first of the most severe, or NULL when the list is empty. */
const struct finding *finding_gravest(finding_list findings);

/* As the object's "findings". */
void finding_put_all(cJSON *object, finding_list findings);
finding_list finding_read_all(struct pool *pool, struct json object);
