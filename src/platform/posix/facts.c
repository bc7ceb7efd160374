/* What Linux says about the machine. */
#include "platform/system.h"

#include "platform/fs_common.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char *read_if_present(struct pool *pool, const char *path)
{
    struct text content = fs_read_system_file(pool, path);
    return text_string(&content);
}

static const char *container_kind(struct pool *pool)
{
    if (system_variable("APPTAINER_CONTAINER") || system_variable("SINGULARITY_CONTAINER"))
        return "apptainer";
    const char *groups = read_if_present(pool, "/proc/1/cgroup");
    if (system_variable("KUBERNETES_SERVICE_HOST") || strstr(groups, "kubepods"))
        return "kubernetes";
    if (fs_is_file("/run/.containerenv"))
        return "podman";
    if (fs_is_file("/.dockerenv") || strstr(groups, "/docker"))
        return "docker";
    return system_variable("container");
}

static const char *glibc_version(struct pool *pool)
{
    char name[64] = "";
    confstr(_CS_GNU_LIBC_VERSION, name, sizeof name);
    return text_after(text_copy(pool, name), "glibc ");
}

struct system_facts system_describe(struct pool *pool)
{
    struct utsname kernel = {0};
    uname(&kernel);
    const char *processor = text_equal(kernel.machine, "x86_64") ? "64" : kernel.machine;
    return (struct system_facts){
        .platform = text_format(pool, "linux-%s", processor),
        .glibc = glibc_version(pool),
        .container = container_kind(pool),
        .wsl = strstr(text_lower(pool, kernel.release), "microsoft") ||
               system_variable("WSL_DISTRO_NAME"),
#ifdef __x86_64__
        .avx = __builtin_cpu_supports("avx"),
        .avx2 = __builtin_cpu_supports("avx2"),
#endif
    };
}

char *system_kernel_driver(struct pool *pool)
{
    char *version = text_trim(pool, read_if_present(pool, "/sys/module/nvidia/version"));
    return *version ? version : NULL;
}

char *system_host_name(struct pool *pool)
{
    struct utsname names;
    return text_copy(pool, uname(&names) == 0 ? names.nodename : "");
}
