#include "cause/finding.h"

static const char *const cause_ids[] = {
    [CAUSE_NONE] = "none",
    [CAUSE_UNDETERMINED] = "undetermined",
    [CAUSE_NO_DRIVER] = "no-driver",
    [CAUSE_NO_DEVICE] = "no-device",
    [CAUSE_DRIVER_MISMATCH] = "driver-mismatch",
    [CAUSE_DRIVER_TOO_OLD] = "driver-too-old",
    [CAUSE_GPU_TOO_NEW] = "gpu-too-new",
    [CAUSE_GPU_TOO_OLD] = "gpu-too-old",
    [CAUSE_GPU_MEMORY] = "gpu-memory",
    [CAUSE_MEMORY_GROWTH_OFF] = "memory-growth-off",
    [CAUSE_CPU_NO_AVX] = "cpu-no-avx",
    [CAUSE_CPU_BUILD] = "cpu-build",
    [CAUSE_GLIBC_TOO_OLD] = "glibc-too-old",
    [CAUSE_NO_ARCHIVE] = "no-archive",
    [CAUSE_LIBRARY_MISSING] = "library-missing",
    [CAUSE_CUDNN_VERSION] = "cudnn-version",
    [CAUSE_XLA_TOOLCHAIN] = "xla-toolchain",
    [CAUSE_PYTHON_DEPS] = "python-deps",
    [CAUSE_WRONG_RESULT] = "wrong-result",
    [CAUSE_TIMEOUT] = "timeout",
    [CAUSE_CRASH] = "crash",
    [CAUSE_MODEL_TOO_LARGE] = "model-too-large",
    [CAUSE_ZLIB_MISSING] = "zlib-missing",
    [CAUSE_MSVC_RUNTIME] = "msvc-runtime",
    [CAUSE_LIBRARY_SHADOWED] = "library-shadowed",
    [CAUSE_CONTAINER_TOOLKIT] = "container-toolkit",
    [CAUSE_CUSTOM_OPS] = "custom-ops",
    [CAUSE_PYTHON_2] = "python-2",
    [CAUSE_GPU_BUSY] = "gpu-busy",
    [CAUSE_DRIVER_NOT_READY] = "driver-not-ready",
    [CAUSE_ENVIRONMENT_MOVED] = "environment-moved",
    [CAUSE_FILE_CHANGED] = "file-changed",
};

static const char *const severity_ids[] = {
    [SEVERITY_INFO] = "info",
    [SEVERITY_WARNING] = "warning",
    [SEVERITY_ERROR] = "error",
};

const char *finding_cause_id(enum cause cause)
{
    return cause_ids[cause];
}

const char *finding_severity_id(enum severity severity)
{
    return severity_ids[severity];
}

enum cause finding_cause_named(const char *id)
{
    for (size_t i = 0; i < COUNT_OF(cause_ids); i++)
        if (text_equal(cause_ids[i], id))
            return (enum cause)i;
    return CAUSE_UNDETERMINED;
}

const struct finding *finding_gravest(finding_list findings)
{
    const struct finding *gravest = NULL;
    EACH (finding, findings)
        if (!gravest || finding->severity > gravest->severity)
            gravest = finding;
    return gravest;
}

void finding_put_all(cJSON *object, finding_list findings)
{
    cJSON *list = cJSON_AddArrayToObject(object, "findings");
    EACH (finding, findings) {
        cJSON *item = json_append_object(list);
        json_put_string(item, "cause", cause_ids[finding->cause]);
        json_put_string(item, "severity", severity_ids[finding->severity]);
        if (finding->summary)
            json_put_string(item, "summary", finding->summary);
        json_put_string(item, "evidence", finding->evidence);
        cJSON *fix = cJSON_AddObjectToObject(item, "fix");
        json_put_string(fix, "text", finding->fix);
        json_put_string(fix, "command", finding->command);
    }
}

static enum severity read_severity(struct json value)
{
    for (size_t i = 0; i < COUNT_OF(severity_ids); i++)
        if (text_equal(severity_ids[i], json_string(value)))
            return (enum severity)i;
    json_reject(value, "\"error\", \"warning\" or \"info\"");
    return SEVERITY_ERROR;
}

finding_list finding_read_all(struct pool *pool, struct json object)
{
    finding_list findings = {0};
    struct json list = json_get(object, "findings");
    if (!list.node)
        return findings;
    JSON_EACH (item, list) {
        struct finding finding = {
            .cause = finding_cause_named(json_string(json_get(item, "cause"))),
            .severity = read_severity(json_get(item, "severity")),
            .evidence = json_string(json_get(item, "evidence")),
            .fix = json_string(json_get(json_get(item, "fix"), "text")),
            .command = json_string_or(json_get(json_get(item, "fix"), "command"), NULL),
        };
        LIST_ADD(pool, &findings, finding);
    }
    return findings;
}
