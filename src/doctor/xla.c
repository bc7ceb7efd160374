#include "doctor/xla.h"

#include "base/path.h"
#include "format/version.h"
#include "host/layout.h"
#include "platform/system.h"
#include "util/file.h"

#include <string.h>

static const char flag[] = "--xla_gpu_cuda_data_dir=";

static const char *folder_in_flags(struct pool *pool)
{
    const char *flags = system_variable("XLA_FLAGS");
    const char *value = flags ? strstr(flags, flag) : NULL;
    if (!value)
        return NULL;
    value += strlen(flag);
    bool is_quoted = *value == '"' || *value == '\'';
    return text_slice(pool, value + is_quoted, strcspn(value + is_quoted, is_quoted ? "\"'" : " "));
}

/* conda-forge's builds, and TensorFlow's guide for conda, set the flag on activation. */
static bool activation_sets_flag(struct pool *pool, const char *prefix)
{
    const char *folder = path_join(pool, prefix, "etc/conda/activate.d");
    struct strings names = fs_list(pool, folder);
    EACH (name, names) {
        struct error ignored;
        const char *script = file_read_text(pool, path_join(pool, folder, *name), &ignored);
        if (script && strstr(script, flag))
            return true;
    }
    return false;
}

static bool any_has(struct pool *pool, struct strings folders, const char *file)
{
    EACH (folder, folders)
        if (fs_is_file(path_join(pool, *folder, file)))
            return true;
    return false;
}

struct strings xla_missing_tools(struct pool *pool, const struct environment *environment,
                                 const struct site_packages *sites, const char *hooked,
                                 const struct build *build, struct strings usual)
{
    const char *prefix = environment->prefix;
    const char *wheel = "nvidia/cuda_nvcc";
    struct strings folders = {0};
    STRINGS_ADD(pool, &folders, folder_in_flags(pool) ? folder_in_flags(pool) : hooked);
    if (activation_sets_flag(pool, prefix))
        STRINGS_ADD(pool, &folders, prefix, path_join(pool, prefix, "lib"));
    if (version_compare(build->minor, "2.14") >= 0)
        STRINGS_ADD(pool, &folders,
                    path_join(pool, site_packages_folder_with(sites, wheel), wheel));
    EACH (folder, usual)
        STRINGS_ADD(pool, &folders,
                    text_replace(pool, *folder, "{cuda}", build->runtime.cuda->version));

    struct strings missing = {0};
    if (!any_has(pool, folders, LAYOUT_LIBDEVICE))
        STRINGS_ADD(pool, &missing, "libdevice");
    STRINGS_ADD(pool, &folders, prefix);
    if (!any_has(pool, folders, layout()->ptxas) &&
        !process_find(pool, "ptxas", system_variable("PATH")))
        STRINGS_ADD(pool, &missing, "ptxas");
    return missing;
}
