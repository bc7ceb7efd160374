#include "repair/repair_plan.h"

#include "base/human.h"
#include "base/path.h"
#include "format/simple_index.h"
#include "format/version.h"
#include "host/layout.h"
#include "platform/fs.h"

/* ROOT/lib/pythonX.Y/site-packages */
static const char *root_of_site(struct pool *pool, const char *site)
{
    return path_parent(pool, path_parent(pool, path_parent(pool, site)));
}

static bool is_system_python(struct pool *pool, const struct environment *environment)
{
    return !fs_is_folder(path_join(pool, environment->prefix, "conda-meta")) &&
           !fs_is_file(path_join(pool, environment->prefix, "pyvenv.cfg"));
}

/* A system's Python gets its packages in /usr/local or ~/.local. */
const char *remedy_root(struct pool *pool, const struct environment *environment)
{
    struct sites sites = sites_read(pool, environment);
    const char *site = sites_folder_with(&sites, "tensorflow");
    bool is_usual = site && text_matches(site, "*/lib*/python*/*-packages");
    return is_usual && is_system_python(pool, environment) ? root_of_site(pool, site)
                                                           : environment->prefix;
}

static bool check_changeable(struct pool *pool, const struct remedy *remedy, struct error *err)
{
    const struct examination *examination = remedy->examination;
    const char *minor = examination->tensorflow.build.minor;
    if (!path_below(remedy->site, remedy->root)) {
        error_set(err, ERROR_BAD_PREFIX, "this environment takes TensorFlow from outside it, in %s",
                  remedy->site);
        return error_hint(err, "Remove that copy, or start afresh: envfix install tf%s", minor);
    }
    if (!fs_is_writable(remedy->site) || !fs_is_writable(path_join(pool, remedy->root, "lib")))
        error_set(err, ERROR_READ_ONLY, "%s is read-only for you", remedy->site);
    else if (version_compare(examination->sites.python, "3.6") < 0)
        error_set(err, ERROR_UNSUPPORTED, "repair needs Python 3.6 or later, and this is %s",
                  examination->sites.python);
    else
        return true;
    return error_hint(err, "Make an environment of your own instead: envfix install tf%s", minor);
}

struct replacement remedy_replacement(const struct remedy *remedy, struct dependency wanted)
{
    SCOPED_POOL(scratch);
    struct replacement replacement = {
        wanted, sites_find(&remedy->examination->sites, wanted.project), NULL};
    if (remedy->lock)
        EACH (package, remedy->lock->packages)
            if (package->sha256 &&
                text_equal(simple_index_project(scratch, package->name), wanted.project) &&
                requirement_allows(wanted.specifiers, package->version))
                replacement.locked = package;
    return replacement;
}

PRINTF_LIKE(5, 6)
static void refuse(struct pool *pool, struct remedy *remedy, struct dependency wanted,
                   const char *fix, const char *format, ...)
{
    const struct examination *examination = remedy->examination;
    struct facts facts = {.pool = pool};
    facts_set(&facts, "tf", examination->tensorflow.build.minor);
    facts_set(&facts, "prefix", examination->environment->prefix);
    facts_set(&facts, "python", examination->environment->python);
    facts_set(&facts, "project", wanted.project);
    facts_set(&facts, "requirement", text_format(pool, "%s%s", wanted.project, wanted.specifiers));
    va_list arguments;
    va_start(arguments, format);
    struct finding finding = {CAUSE_PYTHON_DEPS, SEVERITY_ERROR,
                              .evidence = text_vformat(pool, format, arguments)};
    va_end(arguments);
    LIST_ADD(pool, &remedy->refusals, advice_complete(examination->advice, finding, fix, &facts));
}

/* Narrows `wanted` by what the other packages ask. False, with a refusal, when nothing is left. */
static bool respect_others(struct pool *pool, struct remedy *remedy, struct dependency *wanted)
{
    const struct sites *sites = &remedy->examination->sites;
    struct dependency narrowed = *wanted;
    EACH (other, sites->distributions) {
        SCOPED_POOL(scratch);
        bool is_leaving =
            tensorflow_is_project(other->project) && tensorflow_is_project(wanted->project);
        EACH (package, remedy->examination->needs.packages)
            is_leaving |= text_equal(package->project, other->project);
        dependency_list needs =
            is_leaving ? (dependency_list){0} : sites_dependencies(scratch, sites, other);
        EACH (need, needs) {
            if (!text_equal(need->project, wanted->project) || !*need->specifiers)
                continue;
            narrowed.specifiers = text_format(pool, "%s,%s", narrowed.specifiers, need->specifiers);
            if (requirement_is_satisfiable(narrowed.specifiers))
                continue;
            refuse(pool, remedy, *wanted, "conflict", "%s%s would break %s %s, which needs %s%s",
                   wanted->project, wanted->specifiers, other->project, other->version,
                   need->project, need->specifiers);
            return false;
        }
    }
    *wanted = narrowed;
    return true;
}

static bool comes_before(const struct sites *sites, const char *folder, const char *other)
{
    EACH (each, sites->folders)
        if (*each == folder || *each == other)
            return *each != other;
    return false;
}

static void decide_package(struct pool *pool, struct remedy *remedy, struct dependency wanted)
{
    const struct sites *sites = &remedy->examination->sites;
    struct dependency narrowed = wanted;
    /* The same version again breaks nothing. */
    if (!remedy->examination->needs.own_files && !respect_others(pool, remedy, &narrowed))
        return;
    struct replacement replacement = remedy_replacement(remedy, narrowed);
    const struct distribution *present = replacement.present;
    if (present && comes_before(sites, present->site, remedy->site)) {
        refuse(pool, remedy, wanted, "uninstall", "%s %s is in %s, where it would still win",
               present->project, present->version, present->site);
        return;
    }
    if (present && present->site == remedy->site && !*sites_record(pool, present)) {
        refuse(pool, remedy, wanted, "by-conda", "%s %s keeps no list of its files",
               present->project, present->version);
        return;
    }
    LIST_ADD(pool, &remedy->replacements, replacement);
    if (tensorflow_is_project(wanted.project))
        present = remedy->examination->tensorflow.distribution;
    if (remedy->examination->needs.own_files) {
        LIST_ADD(pool, &remedy->changes,
                 text_format(pool, "Install %s%s again", wanted.project, wanted.specifiers));
        return;
    }
    LIST_ADD(
        pool, &remedy->changes,
        text_format(pool, "Replace %s %s with %s%s%s", present ? present->project : wanted.project,
                    present ? present->version : "", wanted.project, replacement.locked ? " " : "",
                    replacement.locked ? replacement.locked->version : wanted.specifiers));
}

static void describe_download(struct pool *pool, struct remedy *remedy, const char *name,
                              const char *version, const struct part *part)
{
    uint64_t size = 0;
    EACH (package, part->packages)
        size += package->size;
    LIST_ADD(pool, &remedy->changes,
             text_format(pool, "Add %s %s (%s) in %s/%s", name, version,
                         size ? human_size(pool, size) : "not pinned", remedy->root,
                         layout()->repairs));
}

static void describe_the_rest(struct pool *pool, struct remedy *remedy)
{
    const struct examination *examination = remedy->examination;
    const struct needs *needs = &examination->needs;
    const struct runtime_parts *parts = examination->runtime;
    if (needs->one_record)
        LIST_ADD(pool, &remedy->changes,
                 text_format(pool, "Make the record of %s claim no files",
                             examination->tensorflow.rival->project));
    if (needs->cuda)
        describe_download(pool, remedy, "CUDA", parts->runtime.cuda->version, &parts->cuda);
    if (needs->cudnn)
        describe_download(pool, remedy, "cuDNN", parts->runtime.cudnn, &parts->cudnn);
    if (needs->xla)
        LIST_ADD(
            pool, &remedy->changes,
            text_format(pool, "Add ptxas and libdevice in %s/%s", remedy->root, layout()->repairs));
    if (needs->preloads)
        STRINGS_ADD(pool, &remedy->changes,
                    "Load the right CUDA and cuDNN by path, before TensorFlow");
    if (needs->settings)
        STRINGS_ADD(pool, &remedy->changes, "Turn memory growth on, however Python is started");
}

static bool load_lock(struct pool *pool, struct remedy *remedy, struct error *err)
{
    const struct examination *examination = remedy->examination;
    const struct matrix *matrix = examination->matrix;
    const struct build *release = matrix_release(matrix, examination->tensorflow.build.minor);
    release = release ? matrix_build(matrix, release->minor, examination->tensorflow.build.platform)
                      : NULL;
    const struct lock_name *name =
        release ? matrix_lock(matrix, release, examination->sites.python) : NULL;
    if (name)
        remedy->lock = lock_load(pool, matrix, (struct lock_choice){.name = name}, err);
    return !name || remedy->lock;
}

bool remedy_decide(struct pool *pool, const struct examination *examination, struct remedy *remedy,
                   struct error *err)
{
    const struct installed *tensorflow = &examination->tensorflow;
    *remedy = (struct remedy){examination, .root = remedy_root(pool, examination->environment)};
    if (!tensorflow->distribution)
        return true;
    remedy->site = tensorflow->distribution->site;
    if (!load_lock(pool, remedy, err))
        return false;
    const struct distribution *own = tensorflow->distribution;
    if (examination->needs.gpu_build || examination->needs.own_files)
        decide_package(pool, remedy,
                       (struct dependency){examination->needs.own_files
                                               ? own->project
                                               : tensorflow->build.distribution,
                                           text_format(pool, "==%s", own->version), ""});
    EACH (package, examination->needs.packages)
        decide_package(pool, remedy, *package);
    describe_the_rest(pool, remedy);
    return remedy->changes.count == 0 || check_changeable(pool, remedy, err);
}
