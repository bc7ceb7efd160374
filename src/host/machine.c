#include "host/machine.h"

#include "format/version.h"

size_t machine_visible_gpus(const struct machine *machine)
{
    size_t count = 0;
    EACH (gpu, machine->gpus)
        count += gpu->visible;
    return count;
}

const struct finding *machine_driver_error(const struct machine *machine)
{
    return finding_has_error(machine->findings) ? finding_gravest(machine->findings) : NULL;
}

bool machine_find_gpu(struct pool *pool, const struct machine *machine, const char *word,
                      const struct gpu **chosen, struct error *err)
{
    if (!word || machine->gpus.count == 0)
        return true;
    size_t matches = 0;
    EACH (gpu, machine->gpus)
        if (text_equal(word, text_format(pool, "%td", gpu - machine->gpus.items)) ||
            (gpu->uuid && text_after(gpu->uuid, word)) ||
            (gpu->parent_uuid && text_after(gpu->parent_uuid, word))) {
            *chosen = gpu;
            matches++;
        }
    /* When CUDA can use no card at all, the report says why. */
    if (matches == 1 && ((*chosen)->visible || machine_driver_error(machine)))
        return true;
    error_set(err, ERROR_USAGE, "--device %s %s", word,
              matches == 1 ? "is hidden from CUDA" : "does not name one GPU");
    return error_hint(err,
                      "`envfix detect` numbers the GPUs, and CUDA_VISIBLE_DEVICES hides them.");
}

void machine_put(cJSON *object, const struct machine *machine)
{
    static const char *const modes[] = {"default", "exclusive-process", "prohibited"};
    json_put_string(object, "platform", machine->system.platform);
    json_put_string(object, "driver", machine->driver);
    json_put_string(object, "driver_cuda", machine->driver_cuda);
    cJSON *gpus = cJSON_AddArrayToObject(object, "gpus");
    EACH (gpu, machine->gpus) {
        cJSON *item = json_append_object(gpus);
        json_put_string(item, "name", gpu->name);
        json_put_string(item, "uuid", gpu->uuid);
        json_put_string(item, "capability", gpu->capability);
        json_put_count(item, "memory_mib", gpu->memory_mib);
        cJSON_AddBoolToObject(item, "visible", gpu->visible);
        json_put_string(item, "compute_mode", gpu->visible ? modes[gpu->compute_mode] : NULL);
    }
    cJSON_AddBoolToObject(object, "avx", machine->system.avx);
    cJSON_AddBoolToObject(object, "avx2", machine->system.avx2);
    json_put_string(object, "glibc", machine->system.glibc);
    cJSON_AddBoolToObject(object, "wsl", machine->system.wsl);
    json_put_string(object, "container", machine->system.container);
}

static struct gpu read_gpu(struct json item)
{
    struct json capability = json_get(item, "capability");
    bool visible = json_bool_or(json_get(item, "visible"), true);
    return (struct gpu){
        .name = json_string_or(json_get(item, "name"), "GPU"),
        .uuid = json_string_or(json_get(item, "uuid"), NULL),
        .capability = visible ? version_read(capability) : version_read_or(capability, NULL),
        .memory_mib = json_count_or(json_get(item, "memory_mib"), 0),
        .visible = visible,
    };
}

bool machine_load(struct pool *pool, const char *path, struct machine *machine, struct error *err)
{
    struct json root;
    if (json_load(pool, path, &root, err)) {
        json_expect_format(root);
        *machine = (struct machine){
            .system.platform = json_string(json_get(root, "platform")),
            .system.glibc = version_read_or(json_get(root, "glibc"), NULL),
            .system.container = json_string_or(json_get(root, "container"), NULL),
            .system.wsl = json_bool_or(json_get(root, "wsl"), false),
            .system.avx = json_bool_or(json_get(root, "avx"), true),
            .system.avx2 = json_bool_or(json_get(root, "avx2"), true),
            .driver = version_read_or(json_get(root, "driver"), NULL),
            .driver_cuda = version_read_or(json_get(root, "driver_cuda"), NULL),
            .findings = finding_read_all(pool, root),
        };
        JSON_EACH (item, json_get(root, "gpus"))
            LIST_ADD(pool, &machine->gpus, read_gpu(item));
        if (json_check(root, err))
            return true;
    }
    err->code = ERROR_BAD_FILE;
    return error_hint(err, "Write a machine file with `envfix detect --json` on that machine.");
}
