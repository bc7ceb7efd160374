#include "platform/library.h"

#include "base/path.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

void *library_open(const char *name, struct error *err)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        error_set(err, ERROR_SYSTEM, "%s", dlerror());
    return library;
}

void *library_open_driver(enum driver_library which, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *name = which == LIBRARY_CUDA ? "libcuda.so.1" : "libnvidia-ml.so.1";
    void *library = library_open(name, err);
    /* WSL mounts the Windows driver here, and some distributions leave it out of the search. */
    return library ? library
                   : library_open(path_join(scratch, "/usr/lib/wsl/lib", name), IGNORED_ERROR);
}

bool library_bind(void *library, const char *symbol, void *slot)
{
    void *address = dlsym(library, symbol);
    memcpy(slot, &address, sizeof address);
    return address != NULL;
}

const char *library_path(void *library)
{
    struct link_map *map = NULL;
    return dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}
