#include "doctor/checks.h"

#include "base/path.h"
#include "install/binaries.h"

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
