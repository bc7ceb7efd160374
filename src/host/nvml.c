#include "host/nvml.h"

#include "host/probe.h"

#include <limits.h>
#include <stdio.h>

enum { MAX_PROCESSES = 1024, MAX_READINGS = 3 };

struct nvml {
    NVML_FUNCTIONS(VENDOR_POINTER)
    const char *(*describe)(int);
};

static bool init_nvml(struct nvml *api)
{
    struct error err;
    vendor_emit_step("loading NVML");
    void *library = library_open_driver(LIBRARY_NVML, &err);
    if (!library) {
        vendor_fail("load", VENDOR_NOT_LOADED, err.message);
        return false;
    }
    bool is_bound = NVML_FUNCTIONS(VENDOR_BIND) true;
    api->describe = api->nvmlErrorString;
    return is_bound && VENDOR_CALL(api, nvmlInit_v2, );
}

static void add_processes(cJSON *list, void *device, bool draws,
                          int (*v2)(void *, unsigned *, struct nvml_process_v2 *),
                          int (*v1)(void *, unsigned *, struct nvml_process *))
{
    SCOPED_POOL(scratch);
    /* The buffer is twice the size that NVML needs, in case a driver writes longer records. */
    void *records = pool_alloc(scratch, MAX_PROCESSES, 2 * sizeof(struct nvml_process_v2));
    unsigned count = MAX_PROCESSES;
    bool is_v2 = v2 && v2(device, &count, records) == 0;
    if (!is_v2) {
        count = MAX_PROCESSES;
        if (!v1 || v1(device, &count, records) != 0)
            return;
    }
    for (unsigned i = 0; i < count && i < MAX_PROCESSES; i++) {
        const struct nvml_process_v2 *as_v2 = (struct nvml_process_v2 *)records + i;
        const struct nvml_process *as_v1 = (struct nvml_process *)records + i;
        unsigned long long bytes = is_v2 ? as_v2->bytes : as_v1->bytes;
        cJSON *item = json_append_object(list);
        json_put_count(item, "pid", is_v2 ? as_v2->pid : as_v1->pid);
        cJSON_AddBoolToObject(item, "draws", draws);
        if (bytes != ULLONG_MAX)
            json_put_count(item, "memory_mib", bytes >> 20);
    }
}

/* All zero where the driver gives no figures. */
static struct nvml_memory_v2 read_memory(const struct nvml *api, void *device)
{
    struct nvml_memory_v2 v2 = {.version = NVML_MEMORY_V2};
    struct nvml_memory v1 = {0};
    vendor_emit_step("nvmlDeviceGetMemoryInfo");
    if (api->nvmlDeviceGetMemoryInfo_v2 && api->nvmlDeviceGetMemoryInfo_v2(device, &v2) == 0)
        return v2;
    if (api->nvmlDeviceGetMemoryInfo(device, &v1) == 0)
        return (struct nvml_memory_v2){.total = v1.total, .free = v1.free};
    return (struct nvml_memory_v2){0};
}

static void put_processes(cJSON *gpu, const struct nvml *api, void *device)
{
    vendor_emit_step("nvmlDeviceGetComputeRunningProcesses");
    cJSON_DeleteItemFromObject(gpu, "processes");
    cJSON *processes = cJSON_AddArrayToObject(gpu, "processes");
    add_processes(processes, device, false, api->nvmlDeviceGetComputeRunningProcesses_v2,
                  api->nvmlDeviceGetComputeRunningProcesses);
    add_processes(processes, device, false, api->nvmlDeviceGetMPSComputeRunningProcesses_v2, NULL);
    add_processes(processes, device, true, api->nvmlDeviceGetGraphicsRunningProcesses_v2,
                  api->nvmlDeviceGetGraphicsRunningProcesses);
}

/* The totals and the processes come from separate calls, so a change between them means a retry. */
static void put_usage(cJSON *gpu, const struct nvml *api, void *device)
{
    struct nvml_memory_v2 memory = read_memory(api, device);
    for (int i = 0; i < MAX_READINGS; i++) {
        unsigned long long free_before = memory.free;
        put_processes(gpu, api, device);
        memory = read_memory(api, device);
        if (memory.free == free_before)
            break;
    }
    if (memory.total == 0 || memory.free > memory.total)
        return;
    json_put_count(gpu, "memory_mib", memory.total >> 20);
    json_put_count(gpu, "used_mib", (memory.total - memory.free) >> 20);
    json_put_count(gpu, "reserved_mib", memory.reserved >> 20);
}

static void emit_gpu(const struct nvml *api, unsigned index)
{
    SCOPED_POOL(scratch);
    void *device = NULL;
    char name[NVML_TEXT_SIZE + 1] = "";
    char uuid[NVML_TEXT_SIZE + 1] = "";
    if (!VENDOR_CALL(api, nvmlDeviceGetHandleByIndex_v2, index, &device) ||
        !VENDOR_CALL(api, nvmlDeviceGetName, device, name, NVML_TEXT_SIZE) ||
        !VENDOR_CALL(api, nvmlDeviceGetUUID, device, uuid, NVML_TEXT_SIZE))
        return;
    cJSON *gpu = probe_new_event(scratch, "gpu");
    json_put_string(gpu, "name", name);
    json_put_string(gpu, "uuid", uuid);

    /* Old drivers and partitioned cards refuse this and the memory. CUDA can supply both. */
    int major = 0;
    int minor = 0;
    vendor_emit_step("nvmlDeviceGetCudaComputeCapability");
    if (api->nvmlDeviceGetCudaComputeCapability &&
        api->nvmlDeviceGetCudaComputeCapability(device, &major, &minor) == 0)
        json_put_string(gpu, "capability", text_format(scratch, "%d.%d", major, minor));
    put_usage(gpu, api, device);
    probe_emit(gpu);
}

void nvml_probe(void)
{
    SCOPED_POOL(scratch);
    struct nvml api = {0};
    char version[NVML_TEXT_SIZE + 1] = "";
    if (!init_nvml(&api) || !VENDOR_CALL(&api, nvmlSystemGetDriverVersion, version, NVML_TEXT_SIZE))
        return;
    cJSON *driver = probe_new_event(scratch, "driver");
    json_put_string(driver, "version", version);
    probe_emit(driver);

    unsigned count = 0;
    char request[64];
    if (!VENDOR_CALL(&api, nvmlDeviceGetCount_v2, &count))
        return;
    do {
        for (unsigned i = 0; i < count; i++)
            emit_gpu(&api, i);
        probe_emit(probe_new_event(scratch, "listed"));
    } while (fgets(request, sizeof request, stdin));
}
