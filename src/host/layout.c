#include "host/layout.h"

#include "format/version.h"
#include "platform/fs.h"
#include "platform/system.h"

#include <string.h>

const struct layout *layout_of(bool is_windows)
{
    static const struct layout on_linux = {
        .pythons = "bin/python bin/python3",
        .scripts = "bin",
        .libraries = "lib",
        .wheel_libraries = "lib",
        .repairs = "lib/envfix",
        .pip_settings = "pip.conf",
        .ptxas = "bin/ptxas",
        .extension = ".so",
        .driver = "libcuda.so.1",
    };
    static const struct layout on_windows = {
        .pythons = "python.exe Scripts/python.exe",
        .scripts = "Scripts",
        .libraries = "Library/bin",
        .wheel_libraries = "bin",
        .repairs = "Lib/envfix",
        .pip_settings = "pip.ini",
        .ptxas = "bin/ptxas.exe",
        .extension = ".pyd",
        .driver = "nvcuda.dll",
    };
    return is_windows ? &on_windows : &on_linux;
}

const struct layout *layout(void)
{
    return layout_of(system_is_windows);
}

/* What stands before the version. */
static char *name_start(struct pool *pool, const char *stem, bool is_dll)
{
    return is_dll ? text_format(pool, "%s64_", stem) : text_format(pool, "lib%s.so.", stem);
}

char *layout_library(struct pool *pool, const char *stem, const char *version)
{
    const char *start = name_start(pool, stem, system_is_windows);
    return system_is_windows
               ? text_format(pool, "%s%s.dll", start, text_replace(pool, version, ".", ""))
               : text_format(pool, "%s%s", start, version);
}

char *layout_library_version(struct pool *pool, const char *path, const char *stem)
{
    const char *file = path_name(path);
    bool is_dll = text_ends_with(text_lower(pool, file), ".dll");
    const char *separator = strstr(file, is_dll ? "64_" : ".so.");
    const char *version = stem ? text_after(file, name_start(pool, stem, is_dll)) : NULL;
    if (!stem && separator)
        version = separator + strlen(is_dll ? "64_" : ".so.");
    return version ? text_slice(pool, version, strlen(version) - (is_dll ? strlen(".dll") : 0))
                   : NULL;
}

bool layout_mentions_library(const struct text *binary, const char *stem)
{
    SCOPED_POOL(scratch);
    char *start = name_start(scratch, stem, system_is_windows);
    /* cuDNN may add the dot and the version at run time. */
    if (!system_is_windows)
        start[strlen(start) - 1] = '\0';
    return text_find(binary->data, binary->length, start);
}

char *layout_dll_cuda_version(struct pool *pool, const char *digits)
{
    return text_format(pool, "%u.%u", version_field(digits, 0) / 10, version_field(digits, 0) % 10);
}

struct strings layout_activation(struct pool *pool, const char *prefix)
{
    struct strings folders = {0};
    if (system_is_windows && fs_is_folder(path_join(pool, prefix, "conda-meta")))
        STRINGS_ADD(pool, &folders, prefix, path_join(pool, prefix, "Library/mingw-w64/bin"),
                    path_join(pool, prefix, "Library/usr/bin"),
                    path_join(pool, prefix, layout()->libraries));
    else if (system_is_windows && fs_is_file(path_join(pool, prefix, "python.exe")))
        STRINGS_ADD(pool, &folders, prefix);
    STRINGS_ADD(pool, &folders, path_join(pool, prefix, layout()->scripts));
    return folders;
}

char *layout_search_path(struct pool *pool, const char *prefix, const char *rest)
{
    struct strings folders = layout_activation(pool, prefix);
    EACH (folder, folders)
        *folder = path_native(pool, *folder);
    STRINGS_ADD(pool, &folders, rest);
    return text_join(pool, folders, system_path_separator);
}
