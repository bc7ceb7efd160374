#include "host/cudnn_version.h"

#include "base/path.h"
#include "host/probe.h"
#include "platform/library.h"
#include "platform/system.h"

bool cudnn_version_query(struct pool *pool, const char *library, struct cudnn_version *answer,
                         struct error *err)
{
    struct command_line command = probe_own_command(pool, "cudnn");
    const char *search_path = system_variable("PATH");
    STRINGS_ADD(pool, &command.arguments, library);
    /* On Windows, cuDNN looks for its other DLLs on PATH. */
    if (system_is_windows)
        STRINGS_ADD(pool, &command.variables,
                    text_format(pool, "PATH=%s;%s", path_native(pool, path_parent(pool, library)),
                                search_path ? search_path : ""));
    struct probe *probe = probe_start(pool, command, DRIVER_LIMIT_S, err);
    if (!probe || !probe_finish(probe, err))
        return false;
    *answer = (struct cudnn_version){0};
    EACH (event, probe->events) {
        answer->version = json_string_or(json_get(*event, "version"), NULL);
        answer->cuda = json_string_or(json_get(*event, "cuda"), NULL);
    }
    return true;
}

void cudnn_version_put(cJSON *event, size_t number, size_t cuda_number)
{
    SCOPED_POOL(scratch);
    /* 7605 is 7.6.5. From version 9, the minor has two digits: 91002 is 9.10.2. */
    size_t major_unit = number >= 90000 ? 10000 : 1000;
    json_put_string(event, "version",
                    text_format(scratch, "%zu.%zu.%zu", number / major_unit,
                                number % major_unit / 100, number % 100));
    if (cuda_number)
        json_put_string(
            event, "cuda",
            text_format(scratch, "%zu.%zu", cuda_number / 1000, cuda_number % 1000 / 10));
}

static void emit_version(size_t number, size_t cuda_number)
{
    SCOPED_POOL(scratch);
    cJSON *event = probe_new_event(scratch, "version");
    cudnn_version_put(event, number, cuda_number);
    probe_emit(event);
}

void cudnn_version_probe(const char *path)
{
    size_t (*get_version)(void);
    size_t (*get_cuda_version)(void);
    /* cuDNN 9 gets its version from this part, and might otherwise find another cuDNN's. */
    SCOPED_POOL(scratch);
    library_open(path_join(scratch, path_parent(scratch, path), "libcudnn_graph.so.9"),
                 IGNORED_ERROR);
    void *library = library_open(path, IGNORED_ERROR);
    if (!library || !library_bind(library, "cudnnGetVersion", &get_version))
        return;
    emit_version(get_version(), 0);
    /* This call aborts if a part of cuDNN is missing, so the version has been emitted first. */
    if (library_bind(library, "cudnnGetCudartVersion", &get_cuda_version))
        emit_version(get_version(), get_cuda_version());
}
