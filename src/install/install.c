#include "install/install.h"

#include "base/human.h"
#include "base/path.h"
#include "base/unicode.h"
#include "env/registry.h"
#include "fetch/client.h"
#include "install/acquire.h"
#include "install/binaries.h"
#include "install/build.h"
#include "install/carry.h"
#include "install/prefix.h"
#include "install/records.h"
#include "util/log.h"
#include "util/workqueue.h"

#include <string.h>

/* conda's binaries have this much room for the prefix. */
enum { MAX_PREFIX_BYTES = 255 };

/* Packages paste their prefix into shell and Python source as it is, and ':' splits PATH. */
static const char *unusable_characters(void)
{
    return system_is_windows ? ";\n" : ":'\"`$\\\n";
}

char *install_default_prefix(struct pool *pool, const char *home, const char *name,
                             const char *project)
{
    char *usable = unicode_printable(pool, name);
    for (char *c = usable; *c; c++)
        if (strchr(unusable_characters(), *c) || (*c == '?' && !strchr(name, '?')))
            *c = '_';
    const char *first = text_format(pool, "%s/envs/%s", home, usable);
    /* The project may have NAME-3 although NAME-2 has been removed. */
    environment_list environments = project ? registry_list(pool, home) : (environment_list){0};
    EACH (environment, environments) {
        const char *number = text_after(environment->prefix, text_format(pool, "%s-", first));
        if (number && text_consists_of(number, TEXT_DIGITS) &&
            text_equal(request_read(pool, environment->prefix).project, project))
            return text_copy(pool, environment->prefix);
    }
    const char *own = request_read(pool, first).project;
    if (!project || !own || path_compare(own, project) == 0)
        return fs_resolve(pool, first);
    for (unsigned number = 2;; number++) {
        const char *prefix = text_format(pool, "%s-%u", first, number);
        if (!fs_is_file(path_join(pool, prefix, ENVIRONMENT_MANIFEST)))
            return fs_resolve(pool, prefix);
    }
}

bool install_check_prefix(const char *prefix, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *unusable = strpbrk(prefix, unusable_characters());
    if (unusable && *unusable != '\n')
        error_set(err, ERROR_BAD_PREFIX, "the path %s holds %c, which breaks conda packages",
                  prefix, *unusable);
    else if (unusable || !text_equal(prefix, unicode_printable(scratch, prefix)))
        error_set(err, ERROR_BAD_PREFIX, "the path %s holds a control character or is not UTF-8",
                  prefix);
    else if (strlen(prefix) > MAX_PREFIX_BYTES && !system_is_windows)
        error_set(err, ERROR_BAD_PREFIX, "the path %s is longer than %d bytes", prefix,
                  MAX_PREFIX_BYTES);
    else
        return true;
    return error_hint(err, "Choose another with -n, -p or ENVFIX_HOME. Spaces are fine, and so is "
                           "any language.");
}

static bool check_may_build(const struct install_job *job, const struct environment *present,
                            struct error *err)
{
    SCOPED_POOL(scratch);
    const char *prefix = job->prefix;
    enum fs_kind kind = fs_inspect(prefix).kind;
    bool is_empty = kind == FS_MISSING || (kind == FS_FOLDER && !fs_list(scratch, prefix).count);
    if (!present->is_ours && !is_empty && !registry_holds_only_user_files(job->home, prefix)) {
        error_set(err, ERROR_NOT_OURS, "%s exists, and envfix did not make it", prefix);
        return error_hint(err, "Choose another name with -n, or another folder with -p.");
    }
    if (text_equal(prefix, fs_resolve(scratch, "."))) {
        error_set(err, ERROR_BAD_PREFIX, "%s is the current folder, and would be replaced", prefix);
        return error_hint(err, "Choose a folder inside it, as in -p ./env.");
    }
    return process_check_none_holds(STRINGS(prefix), err);
}

static bool check_may_reuse(const struct install_job *job, const struct environment *present,
                            struct error *err)
{
    SCOPED_POOL(scratch);
    const char *project = job->request.project;
    const char *own = request_read(scratch, job->prefix).project;
    if (own && project && path_compare(own, project) != 0 &&
        path_compare(path_name(own), path_name(project)) == 0)
        error_set(err, ERROR_EXISTS, "%s belongs to another checkout: %s", job->prefix, own);
    else if (!stack_equal(&present->stack, &job->lock->stack))
        error_set(err, ERROR_EXISTS, "%s holds a different stack: %s", job->prefix,
                  stack_describe(scratch, &present->stack));
    else
        return environment_check_complete(present, err);
    return error_hint(err, "Replace it with --force, or choose another name with -n.");
}

/* Opens the store until the pool is released. Returns the result's lock, which it sets. */
static const struct lock *fill_store(struct pool *pool, const struct install_job *job,
                                     struct store *store, struct install_result *result,
                                     struct error *err)
{
    if (!store_open(pool, job->home, store, err))
        return NULL;
    struct acquire_job acquire = {.store = store,
                                  .sources = job->sources,
                                  .lock = job->lock,
                                  .goal = ACQUIRE_FOR_PREFIX,
                                  .destination = job->prefix};
    result->lock = acquire_packages(result->kept.pool, &acquire, err);
    return result->lock;
}

static bool build(const struct install_job *job, const struct environment *present,
                  struct install_result *result, struct error *err)
{
    SCOPED_POOL(scratch);
    struct store store;
    const struct lock *lock = fill_store(scratch, job, &store, result, err);
    if (!lock || !registry_mark_building(job->home, job->prefix, err))
        return false;
    log_info("Linking %s.", human_count(scratch, lock->archives.count, "package"));
    const char *built = prefix_prepare(scratch, job->prefix, err);
    const char *channel = client_public_channel(scratch, job->sources);
    if (!built || !build_prefix(&store, lock, built, job->prefix, channel, err))
        return false;
    if (present->is_ours) {
        struct request earlier = request_read(scratch, job->prefix);
        if (!carry_over(present, built, &lock->stack, job->dropped, &result->kept, err))
            return false;
        if (!request_add(built, &earlier, true, err))
            return false;
    }
    if (!request_add(built, &job->request, true, err) || !cancel_check(err))
        return false;
    if (!registry_record(job->home, job->prefix, NULL, err))
        return false;
    return prefix_commit(built, job->prefix, &result->kept, err);
}

/* A prefix from the first release shares every file with the store, and lacks files.json. */
static bool migrate(const struct inventory *inventory, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *prefix = inventory->root;
    if (fs_is_file(path_join(scratch, prefix, OWN_FILES)) || !fs_is_writable(prefix))
        return true;
    log_info("Giving the environment its own copies of the files that it shares.");
    if (!binaries_unshare_others(inventory, err))
        return false;
    return own_files_migrate(prefix, err);
}

static bool reuse(const struct install_job *job, struct install_result *result, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *prefix = job->prefix;
    struct inventory inventory = inventory_read(scratch, prefix);
    binary_list changed = binaries_changed(scratch, &inventory);
    result->changed = changed.count > 0;
    EACH (file, changed)
        log_info("Restoring %s, which has changed.", (*file)->path);
    if (result->changed) {
        struct store store;
        const struct lock *lock = fill_store(scratch, job, &store, result, err);
        if (!lock || !binaries_restore(&store, lock->archives, prefix, changed, &result->kept, err))
            return false;
    }
    /* The last check says nothing of an environment that has changed since. */
    bool is_as_checked = !result->changed && !inventory_lacks_files(&inventory);
    const char *checked_on = is_as_checked ? registry_checked_on(scratch, job->home, prefix) : NULL;
    if (!migrate(&inventory, err))
        return false;
    if (!request_add(prefix, &job->request, false, err))
        return false;
    return registry_record(job->home, prefix, checked_on, err);
}

bool install_stack(const struct install_job *job, struct install_result *result, struct error *err)
{
    SCOPED_POOL(scratch);
    struct environment present;
    result->lock = job->lock;
    if (!registry_lock(scratch, job->home, job->prefix, err))
        return false;
    if (!prefix_recover(job->prefix, &result->kept, err))
        return false;
    if (!environment_open(scratch, job->prefix, &present, err)) {
        if (!job->force)
            return error_hint(err, "Rebuild the environment with --force.");
        present.built_for = NULL;
    }
    if (present.is_ours && !job->force) {
        if (!check_may_reuse(job, &present, err))
            return false;
        return reuse(job, result, err);
    }
    result->changed = result->was_built = true;
    if (!check_may_build(job, &present, err))
        return false;
    return build(job, &present, result, err);
}
