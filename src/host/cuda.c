#include "host/cuda.h"

#include "host/probe.h"

/* Static because error_name is a callback with no context argument. */
static struct cuda driver;
static int computing_device;

static const char *error_name(int code)
{
    const char *name = NULL;
    return driver.cuGetErrorName && driver.cuGetErrorName(code, &name) == 0 ? name : NULL;
}

static void *load_driver(struct cuda *api)
{
    struct error err;
    vendor_emit_step("loading the CUDA driver");
    void *library = library_open_driver(LIBRARY_CUDA, &err);
    if (!library)
        vendor_fail("load", VENDOR_NOT_LOADED, err.message);
    api->describe = error_name;
    bool is_bound = library && CUDA_FUNCTIONS(VENDOR_BIND) true;
    return is_bound ? library : NULL;
}

const struct cuda *cuda_start_computing(void)
{
    struct cuda *api = &driver;
    void *library = load_driver(api);
    void *context = NULL;
    bool is_bound = library && CUDA_COMPUTE_FUNCTIONS(VENDOR_BIND) true;
    if (!is_bound || !VENDOR_CALL(api, cuInit, 0))
        return NULL;
    if (!VENDOR_CALL(api, cuDeviceGet, &computing_device, 0))
        return NULL;
    if (!VENDOR_CALL(api, cuDevicePrimaryCtxRetain, &context, computing_device))
        return NULL;
    return VENDOR_CALL(api, cuCtxSetCurrent, context) ? api : NULL;
}

static const char *query_uuid(struct pool *pool, int (*call)(struct cuda_uuid *, int), int device)
{
    struct cuda_uuid uuid;
    struct text text = {.pool = pool};
    if (!call || call(&uuid, device) != 0)
        return NULL;
    for (size_t i = 0; i < sizeof uuid.bytes; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        text_addf(&text, "%s%02x", starts_group ? "-" : "", uuid.bytes[i]);
    }
    return text.data;
}

/* Only the _v2 call tells a MIG slice from its card. */
static const char *device_uuid(struct pool *pool, int device)
{
    const char *uuid = query_uuid(pool, driver.cuDeviceGetUuid_v2, device);
    return uuid ? uuid : query_uuid(pool, driver.cuDeviceGetUuid, device);
}

const char *cuda_computing_uuid(struct pool *pool)
{
    return device_uuid(pool, computing_device);
}

void cuda_memory_probe(void)
{
    SCOPED_POOL(scratch);
    const struct cuda *api = cuda_start_computing();
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    if (!api || !VENDOR_CALL(api, cuMemGetInfo_v2, &free_bytes, &total_bytes))
        return;
    cJSON *memory = probe_new_event(scratch, "memory");
    json_put_count(memory, "memory_mib", total_bytes >> 20);
    json_put_count(memory, "used_mib", (total_bytes - free_bytes) >> 20);
    probe_emit(memory);
}

static void emit_gpu(const struct cuda *api, int ordinal)
{
    SCOPED_POOL(scratch);
    int device = 0;
    char name[256] = "";
    int major = 0;
    int minor = 0;
    size_t memory = 0;
    if (!VENDOR_CALL(api, cuDeviceGet, &device, ordinal) ||
        !VENDOR_CALL(api, cuDeviceGetName, name, sizeof name - 1, device) ||
        !VENDOR_CALL(api, cuDeviceGetAttribute, &major, CUDA_ATTRIBUTE_MAJOR, device) ||
        !VENDOR_CALL(api, cuDeviceGetAttribute, &minor, CUDA_ATTRIBUTE_MINOR, device) ||
        !VENDOR_CALL(api, cuDeviceTotalMem_v2, &memory, device))
        return;
    cJSON *gpu = probe_new_event(scratch, "gpu");
    json_put_count(gpu, "ordinal", (uint64_t)ordinal);
    json_put_string(gpu, "name", name);
    json_put_string(gpu, "capability", text_format(scratch, "%d.%d", major, minor));
    json_put_count(gpu, "memory_mib", memory >> 20);
    json_put_string(gpu, "uuid", device_uuid(scratch, device));
    json_put_string(gpu, "card_uuid", query_uuid(scratch, api->cuDeviceGetUuid, device));
    int mode = 0;
    api->cuDeviceGetAttribute(&mode, CUDA_ATTRIBUTE_COMPUTE_MODE, device);
    cJSON_AddNumberToObject(gpu, "mode", mode);
    probe_emit(gpu);
}

void cuda_probe(void)
{
    SCOPED_POOL(scratch);
    struct cuda *api = &driver;
    void *library = load_driver(api);
    if (!library)
        return;
    cJSON *event = probe_new_event(scratch, "driver");
    json_put_string(event, "library", library_path(library));
    int version = 0;
    vendor_emit_step("cuDriverGetVersion");
    if (api->cuDriverGetVersion(&version) == 0 && version > 0)
        json_put_string(event, "cuda",
                        text_format(scratch, "%d.%d", version / 1000, version % 1000 / 10));
    probe_emit(event);

    int count = 0;
    if (VENDOR_CALL(api, cuInit, 0) && VENDOR_CALL(api, cuDeviceGetCount, &count))
        for (int ordinal = 0; ordinal < count; ordinal++)
            emit_gpu(api, ordinal);
}
