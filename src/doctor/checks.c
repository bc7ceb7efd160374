#include "doctor/checks.h"

#include "base/path.h"
#include "format/version.h"
#include "install/binaries.h"
#include "platform/fs.h"

void check_prefix(struct doctor *doctor)
{
    SCOPED_POOL(scratch);
    struct pool *pool = doctor->pool;
    const struct environment *environment = doctor->result->environment;
    if (!environment->is_ours)
        return;
    facts_set(&doctor->facts, "rebuild", environment_rebuild_command(pool, environment));
    facts_set(&doctor->facts, "install", environment_install_command(pool, environment));
    if (environment_has_moved(environment)) {
        ADD_ERROR(doctor, CAUSE("environment-moved"), NULL,
                  "%s was built for %s, and its scripts still name that folder",
                  environment->prefix, environment->built_for);
        return;
    }
    struct inventory inventory = inventory_read(scratch, environment->prefix);
    binary_list changed = binaries_changed(scratch, &inventory);
    EACH (file, changed)
        ADD_ERROR(doctor, CAUSE("file-changed"), NULL, "%s is not as %s %s has it",
                  path_join(scratch, environment->prefix, (*file)->path), (*file)->owner->name,
                  (*file)->owner->version);
}

void doctor_add(struct doctor *doctor, enum severity severity, const char *cause, const char *fix,
                const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding finding =
        finding_error(cause, fix, text_vformat(doctor->pool, format, arguments), doctor->facts);
    va_end(arguments);
    finding.severity = severity;
    LIST_ADD(doctor->pool, &doctor->result->findings, finding);
}

const char *checks_fix_for_shadow(struct doctor *doctor, const char *folder)
{
    const struct site_packages *sites = &doctor->result->sites;
    const char *resolved = fs_resolve(doctor->pool, folder);
    if (strings_contain(sites->python_path, resolved))
        return FIX("shadow-python-path");
    return strings_contain(sites->user_site, resolved) ? FIX("shadow-user-site")
                                                       : FIX("shadow-folder");
}

bool checks_is_within(struct json range, const char *minor)
{
    return version_compare(minor, version_read_or(json_get(range, "from"), "0")) >= 0 &&
           version_compare(minor, version_read_or(json_get(range, "to"), minor)) <= 0;
}
