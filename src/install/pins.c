#include "install/pins.h"

#include "base/human.h"
#include "base/path.h"
#include "util/file.h"
#include "util/log.h"

#include <string.h>

static int compare_changes(const void *left, const void *right)
{
    const struct package_change *a = left;
    const struct package_change *b = right;
    return strcmp(a->name, b->name);
}

change_list pins_compare(struct pool *pool, const struct site_packages *before,
                         const struct site_packages *after)
{
    change_list changes = {0};
    EACH (now, after->distributions) {
        const struct distribution *old = site_packages_find(before, now->project);
        if (now == site_packages_find(after, now->project) &&
            (!old || !text_equal(old->version, now->version)))
            LIST_ADD(pool, &changes,
                     {.name = now->project, .from = old ? old->version : NULL, .to = now->version});
    }
    EACH (old, before->distributions)
        if (!site_packages_find(after, old->project))
            LIST_ADD(pool, &changes, {.name = old->project, .from = old->version});
    LIST_SORT(changes, compare_changes);
    return changes;
}

static bool is_installed(const struct site_packages *sites, const struct pins_job *job,
                         const struct pin *pin)
{
    SCOPED_POOL(scratch);
    const struct distribution *present = site_packages_find(sites, pin->name);
    const struct pin *earlier = pin_find(job->earlier->solution.pins, pin->name);
    bool is_as_before = earlier && text_equal(earlier->sha256, pin->sha256) &&
                        text_equal(earlier->line, pin->line) &&
                        text_equal(earlier->commit, pin->commit);
    if (!present || (earlier && !is_as_before))
        return false;
    if (!pin->file)
        return is_as_before;
    /* A package may spell its version otherwise than its index does. */
    return text_equal(present->version, pin->version) ||
           (is_as_before &&
            requirement_allows(text_format(scratch, "==%s", pin->version), present->version));
}

/* Its list of what it needs is as old as its last installation. */
static bool is_editable(const struct distribution *distribution)
{
    SCOPED_POOL(scratch);
    return strstr(file_text_or_empty(scratch, distribution->metadata, "direct_url.json"),
                  "\"editable\"") != NULL;
}

/* Takes off the list what the packages that stay, such as the user's own, still need. */
static struct strings without_needed(struct pool *pool, const struct site_packages *sites,
                                     const struct pins_job *job, struct strings unwanted)
{
    struct strings needed = {0};
    EACH (each, sites->distributions)
        if (!strings_contain(job->earlier->added, each->project) && !is_editable(each))
            STRINGS_ADD(pool, &needed, each->project);
    for (size_t i = 0; unwanted.count && i < needed.count; i++) {
        const struct distribution *present = site_packages_find(sites, needed.items[i]);
        if (present)
            EACH (dependency, site_packages_dependencies(pool, sites, present))
                strings_add_once(pool, &needed, dependency->project);
    }
    struct strings rest = {0};
    EACH (name, unwanted)
        STRINGS_ADD(pool, &rest, strings_contain(needed, *name) ? NULL : *name);
    return rest;
}

static bool is_opencv(const char *name)
{
    return text_matches(name, "opencv*-python*");
}

struct pins_work pins_plan(struct pool *pool, const struct site_packages *sites,
                           const struct pins_job *job)
{
    struct pins_work work = {0};
    struct strings unwanted = {0};
    EACH (name, job->earlier->added)
        if (!pin_find(job->wanted, *name) && site_packages_find(sites, *name))
            STRINGS_ADD(pool, &unwanted, *name);
    work.to_remove = without_needed(pool, sites, job, unwanted);

    /* OpenCV's packages all have the same files, so a change to one undoes the other. */
    bool touches_opencv = false;
    EACH (name, work.to_remove)
        touches_opencv |= is_opencv(*name);
    EACH (pin, job->wanted)
        if (!pin->is_spare &&
            (!is_installed(sites, job, pin) || (touches_opencv && is_opencv(pin->name)))) {
            LIST_ADD(pool, &work.to_install, *pin);
            touches_opencv |= is_opencv(pin->name);
        }
    EACH (pin, job->wanted)
        if (pin->is_spare && (job->takes_spares || site_packages_find(sites, pin->name)) &&
            (touches_opencv || !is_installed(sites, job, pin)))
            LIST_ADD(pool, &work.to_install, *pin);
    return work;
}

/* git+https://host/a/b.git@master#egg=b, perhaps with a name before it and a marker after it. */
static const char *at_commit(struct pool *pool, const char *text, const char *commit)
{
    const char *scheme_end = strstr(text, "://");
    const char *path = scheme_end ? strchr(scheme_end + strlen("://"), '/') : NULL;
    if (!path)
        return text;
    return text_format(pool, "%.*s@%s%s", (int)((size_t)(path - text) + strcspn(path, "@# ;")),
                       text, commit, path + strcspn(path, "# ;"));
}

const char *pin_address(struct pool *pool, const char *text, pin_list pins, const char *line)
{
    /* Only a folder can be editable. */
    const char *repository = *text == '-' ? strstr(text, "git+") : NULL;
    text = repository ? repository : text;
    EACH (pin, pins)
        if (pin->commit && text_equal(pin->line, line) && strstr(text, "git+"))
            return at_commit(pool, text, pin->commit);
    return text;
}

const char *pin_requirement(struct pool *pool, const struct pin *pin, setting_list direct)
{
    struct pin copy = *pin;
    const char *text = settings_last(direct, pin->line);
    if (pin->file)
        text = text_format(pool, "%s==%s", pin->name, pin->version);
    else if (text)
        text = pin_address(pool, text, (pin_list){.items = &copy, .count = 1}, pin->line);
    return text && pin->sha256 ? text_format(pool, "%s --hash=sha256:%s", text, pin->sha256) : text;
}

static bool is_plain_wheel(const struct pin *pin)
{
    return pin->file && !pin_is_source(pin) && !pin->is_spare;
}

/* The environment comes first: it needs no network, and has the numpy that the result must fit. */
static bool build(const struct uv *uv, const struct pins_job *job, const struct pin *pin,
                  struct error *err)
{
    const char *line = pin_requirement(uv->pool, pin, job->direct);
    if (!line) {
        error_set(err, ERROR_BAD_FILE, "%s comes from an address, which a lock does not hold",
                  pin->name);
        return error_hint(err, "Install from the project's folder, with any -r file that it had.");
    }
    if (!pin->is_spare)
        log_info("Building %s.", pin->name);
    if (uv_install(uv, STRINGS(line), false, err))
        return true;
    return err->code == ERROR_CLIENT && uv_install(uv, STRINGS(line), true, err);
}

bool pins_apply(const struct uv *uv, const struct pins_job *job, struct pins_work work,
                const char **unbuilt, struct error *err)
{
    SCOPED_POOL(scratch);
    struct strings wheels = {0};
    *unbuilt = NULL;
    EACH (pin, work.to_install)
        if (is_plain_wheel(pin))
            STRINGS_ADD(scratch, &wheels, pin_requirement(scratch, pin, job->direct));
    if (work.to_install.count)
        log_info("Installing %s.", human_count(scratch, work.to_install.count, "package"));
    if (!uv_uninstall(uv, work.to_remove, err) || !uv_install(uv, wheels, false, err))
        return false;
    EACH (pin, work.to_install) {
        if (is_plain_wheel(pin) || build(uv, job, pin, err))
            continue;
        *unbuilt = err->code == ERROR_CLIENT && !pin->is_spare ? pin->name : NULL;
        return error_wrap(err, "cannot install %s", pin->name);
    }
    return true;
}
