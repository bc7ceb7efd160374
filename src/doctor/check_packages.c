#include "doctor/checks.h"
#include "format/version.h"
#include "host/conda.h"
#include "matrix/compat.h"
#include "util/file.h"

#include <string.h>

/* repair takes wheels with pip or from a lock, so it leaves conda's and uv's to those tools. */
static const char *fix_for_files(struct doctor *doctor, const struct missing_files *missing)
{
    const struct installed *tensorflow = &doctor->result->tensorflow;
    if (missing->conda_package)
        return FIX("files-by-conda");
    if (site_packages_is_from(tensorflow->distribution, "uv"))
        return FIX("files-by-uv");
    doctor->result->needs.own_files = true;
    return FIX("repair-files");
}

bool check_has_all_files(struct doctor *doctor)
{
    const struct doctor_result *result = doctor->result;
    const struct distribution *own = result->tensorflow.distribution;
    struct missing_files missing =
        tensorflow_missing_files(doctor->pool, result->environment, &result->tensorflow);
    const char *client = missing.conda_package ? conda_find_client(doctor->pool) : NULL;
    facts_set(&doctor->facts, "client", client ? client : "conda");
    facts_set(&doctor->facts, "package", missing.conda_package);
    facts_note_if(&doctor->facts, "conda-forge", missing.is_from_conda_forge);
    if (!missing.paths.count)
        return true;
    ADD_ERROR(doctor, CAUSE("python-deps"), fix_for_files(doctor, &missing),
              "%s has lost %zu of the %zu files of its code, such as %s",
              missing.conda_package
                  ? missing.conda_package
                  : text_format(doctor->pool, "%s %s", own->project, own->version),
              missing.paths.count, missing.recorded, missing.paths.items[0]);
    return false;
}

static void examine_build(struct doctor *doctor)
{
    const struct installed *tensorflow = &doctor->result->tensorflow;
    const struct distribution *own = tensorflow->distribution;
    const struct distribution *duplicate = tensorflow->duplicate;
    struct needs *needs = &doctor->result->needs;
    const char *clash =
        duplicate ? text_format(doctor->pool, "%s %s has overwritten the files of %s %s",
                                own->project, own->version, duplicate->project, duplicate->version)
                  : NULL;
    if (doctor->build->is_cpu_only && !tensorflow->has_cuda) {
        ADD_ERROR(doctor, CAUSE("cpu-build"), FIX("native-windows"),
                  "%s %s has no GPU support on native Windows", own->project, own->version);
    } else if (!tensorflow->has_cuda && !tensorflow->uses_directml) {
        needs->gpu_build = doctor->build->distribution != NULL;
        ADD_ERROR(doctor, CAUSE("cpu-build"),
                  needs->gpu_build ? FIX("repair-build") : FIX("start-afresh"),
                  "%s %s was built without CUDA%s%s", own->project, own->version, clash ? "; " : "",
                  clash ? clash : "");
    } else if (duplicate && !text_equal(own->version, duplicate->version) &&
               doctor->build->distribution) {
        needs->gpu_build = true;
        ADD_ERROR(doctor, CAUSE("python-deps"), FIX("repair-build"), "%s", clash);
    } else if (duplicate && version_compare(own->version, "2.1") < 0) {
        /* From 2.1 the two names hold the same build. */
        needs->one_record = true;
        ADD_WARNING(doctor, CAUSE("python-deps"), FIX("repair-record"), "%s", clash);
    }
}

/* Builds from conda are often patched, or generated afresh, so some traps look at the source. */
static bool source_confirms(const struct doctor *doctor, struct json trap)
{
    struct json source = json_get(trap, "only_if");
    if (!source.node)
        return true;
    const char *path = path_join(doctor->pool, doctor->result->tensorflow.folder,
                                 json_string(json_get(source, "file")));
    const char *text = file_try_read_text(doctor->pool, path);
    return !text || strstr(text, json_string(json_get(source, "holds")));
}

/* Says where the package is, unless it is beside TensorFlow, and which copy it hides. */
static const char *describe_place(const struct doctor *doctor, const struct distribution *present,
                                  const struct distribution *shadowed)
{
    if (shadowed)
        return text_format(doctor->pool, " in %s, where it shadows the environment's %s",
                           present->site, shadowed->version);
    return text_equal(present->site, doctor->result->tensorflow.distribution->site)
               ? ""
               : text_format(doctor->pool, " in %s", present->site);
}

static void report_trap(struct doctor *doctor, const struct package_rule *rule,
                        const struct distribution *present)
{
    struct doctor_result *result = doctor->result;
    /* Where TensorFlow comes from the same folder, that folder is the environment. */
    const struct distribution *shadowed =
        text_equal(present->site, result->tensorflow.distribution->site)
            ? NULL
            : site_packages_find_shadowed(&result->sites, present);
    struct dependency safe = rule->works;
    if (!shadowed)
        LIST_ADD(doctor->pool, &result->needs.packages, rule->preferred);
    if (!rule->is_warning)
        LIST_ADD(doctor->pool, &doctor->broken_projects, safe.project);
    doctor_add(doctor, rule->is_warning ? SEVERITY_WARNING : SEVERITY_ERROR, CAUSE("python-deps"),
               shadowed ? checks_fix_for_shadow(doctor, present->site) : FIX("repair-package"),
               "%s %s is installed%s, and TensorFlow %s needs %s%s. It fails with: %s",
               safe.project, present->version, describe_place(doctor, present, shadowed),
               doctor->build->minor, safe.project, safe.specifiers,
               json_string(json_get(rule->row, "symptom")));
}

static void examine_dependencies(struct doctor *doctor)
{
    struct strings reported = {0};
    EACH (rule, compat_package_rules(doctor->pool, doctor->traps, doctor->build->minor)) {
        const char *project = rule->works.project;
        const struct distribution *present = site_packages_find(&doctor->result->sites, project);
        if (!present || strings_contain(reported, project) ||
            requirement_allows(rule->works.specifiers, present->version) ||
            !source_confirms(doctor, rule->row))
            continue;
        LIST_ADD(doctor->pool, &reported, project);
        report_trap(doctor, rule, present);
    }
}

static void examine_place(struct doctor *doctor)
{
    const struct distribution *own = doctor->result->tensorflow.distribution;
    const struct distribution *shadowed = site_packages_find_shadowed(&doctor->result->sites, own);
    if (shadowed)
        ADD_WARNING(doctor, CAUSE("library-shadowed"), checks_fix_for_shadow(doctor, own->site),
                    "%s %s is installed in %s, where it shadows the environment's %s", own->project,
                    own->version, own->site, shadowed->version);
}

void check_packages(struct doctor *doctor)
{
    examine_place(doctor);
    if (!doctor->result->is_relayed)
        examine_build(doctor);
    examine_dependencies(doctor);
}
