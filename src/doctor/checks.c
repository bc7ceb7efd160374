#include "doctor/checks.h"

#include "base/path.h"
#include "format/version.h"
#include "install/binaries.h"
#include "platform/fs.h"

static void report(struct doctor *doctor, enum cause cause, const char *evidence,
                   const char *command)
{
    struct finding finding =
        advice_complete(doctor->result->advice, (struct finding){cause, SEVERITY_ERROR, evidence},
                        finding_cause_id(cause), &doctor->facts);
    finding.command = command;
    checks_add_unmendable(doctor, finding);
}

void check_prefix(struct doctor *doctor)
{
    SCOPED_POOL(scratch);
    struct pool *pool = doctor->pool;
    const struct environment *environment = doctor->result->environment;
    if (!environment->is_ours)
        return;
    if (environment_has_moved(environment)) {
        report(doctor, CAUSE_ENVIRONMENT_MOVED,
               text_format(pool, "%s was built for %s, and its scripts still name that folder",
                           environment->prefix, environment->built_for),
               environment_rebuild_command(pool, environment));
        return;
    }
    struct inventory inventory = inventory_read(scratch, environment->prefix);
    binary_list changed = binaries_changed(scratch, &inventory);
    EACH (file, changed)
        report(doctor, CAUSE_FILE_CHANGED,
               text_format(pool, "%s is not as %s %s has it",
                           path_join(scratch, environment->prefix, (*file)->path),
                           (*file)->owner->name, (*file)->owner->version),
               environment_install_command(pool, environment));
}

void checks_find(struct doctor *doctor, enum cause cause, enum severity severity, const char *fix,
                 const char *format, ...)
{
    struct doctor_result *result = doctor->result;
    va_list arguments;
    va_start(arguments, format);
    struct finding finding = {cause, severity,
                              .evidence = text_vformat(doctor->pool, format, arguments)};
    va_end(arguments);
    finding = advice_complete(result->advice, finding, fix, &doctor->facts);
    LIST_ADD(doctor->pool, &result->findings, finding);
    if (!text_after(fix, "repair"))
        LIST_ADD(doctor->pool, &result->unmendable, finding);
}

void checks_add_unmendable(struct doctor *doctor, struct finding finding)
{
    LIST_ADD(doctor->pool, &doctor->result->findings, finding);
    LIST_ADD(doctor->pool, &doctor->result->unmendable, finding);
}

const char *checks_fix_for_shadow(struct doctor *doctor, const char *folder)
{
    const struct site_packages *sites = &doctor->result->sites;
    const char *resolved = fs_resolve(doctor->pool, folder);
    if (strings_contain(sites->python_path, resolved))
        return "shadow-python-path";
    return strings_contain(sites->user_site, resolved) ? "shadow-user-site" : "shadow-folder";
}

bool checks_is_within(struct json range, const char *minor)
{
    return version_compare(minor, version_read_or(json_get(range, "from"), "0")) >= 0 &&
           version_compare(minor, version_read_or(json_get(range, "to"), minor)) <= 0;
}
