#include "install/acquire.h"

#include "env/environment.h"
#include "fetch/export.h"
#include "fetch/fetch.h"
#include "fetch/pin.h"
#include "install/build.h"
#include "platform/fs.h"
#include "platform/system.h"
#include "util/log.h"

/* A prefix on the store's disk shares its large files, and copies at most a quarter. */
enum { COPIED_DIVISOR = 4 };

/* NVIDIA makes accepting its licences a condition of downloading. */
static void show_licences(licence_list licences)
{
    if (licences.count)
        log_info("By downloading or using this, you accept:");
    EACH (licence, licences)
        log_info("  %s: %s", licence->name, licence->url);
}

/* Lists the packages to fetch, and fails unless the disks have room for them. */
static bool find_missing(struct pool *pool, const struct acquire_job *job, package_list *missing,
                         struct error *err)
{
    const struct store *store = job->store;
    uint64_t unpacked_bytes = 0;
    uint64_t destination_bytes = 0;
    if (job->goal == ACQUIRE_FOR_MIRROR) {
        package_list all = {0};
        package_merge(pool, &all, job->lock->archives);
        package_merge(pool, &all, job->more);
        *missing = export_missing(pool, job->destination, all);
        destination_bytes = package_total_size(*missing);
    } else {
        if (!store_missing_trees(pool, store, job->lock->archives, missing, err))
            return false;
        EACH (package, *missing)
            unpacked_bytes += package->unpacked_size;
        EACH (package, job->lock->archives)
            destination_bytes += package->unpacked_size;
        if (fs_volume_of(job->destination).id == fs_volume_of(store->root).id)
            destination_bytes /= COPIED_DIVISOR;
    }
    return store_check_space(store, store_bytes_to_fetch(store, *missing) + unpacked_bytes,
                             job->destination, destination_bytes, err);
}

struct bootstrap {
    struct pool *pool;
    const struct acquire_job *job;
};

/* For a machine with no pip. The lock's own Python goes into a temporary prefix, because the real
 * one must not exist until it is whole. */
static bool bootstrap_pip(void *context, struct strings *client, struct error *err)
{
    const struct bootstrap *bootstrap = context;
    const struct acquire_job *job = bootstrap->job;
    struct pool *pool = bootstrap->pool;
    const struct lock *lock = job->python ? job->python : job->lock;
    const char *platform = lock->target.platform;
    if (!text_equal(platform, system_describe(pool).platform)) {
        error_set(err, ERROR_CLIENT, "fetching wheels for %s needs a pip", platform);
        return error_hint(err, "Put pip 21 or later on PATH, or choose a --mirror.");
    }
    struct fetch_job python = {.store = job->store, .sources = job->sources, .unpack = true};
    EACH (package, lock->packages)
        if (package->source == SOURCE_CONDA_FORGE && !store_has_tree(job->store, package))
            LIST_ADD(pool, &python.packages, *package);
    const char *prefix = store_scratch(pool, job->store, err);
    if (!prefix || !fetch_all(&python, err))
        return false;
    if (!build_bare_python(job->store, lock, prefix, err))
        return false;
    STRINGS_ADD(pool, client, environment_python(pool, prefix), "-I", "-m", "pip");
    return true;
}

/* pip runs a source archive's setup.py to fetch it, which may need the Python of its time. */
static bool fetch_sources(struct fetch_job fetch, const struct lock *lock, struct error *err)
{
    SCOPED_POOL(scratch);
    struct sources sources = *fetch.sources;
    struct route *route = &sources.routes[SOURCE_PYPI];
    if (route->client.count && sources.options.mode != FETCH_DIRECT &&
        text_equal(lock->target.platform, system_describe(scratch).platform)) {
        route->client = (struct strings){0};
        route->may_bootstrap_pip = true;
    }
    fetch.sources = &sources;
    return fetch_all(&fetch, err);
}

const struct lock *acquire_packages(struct pool *pool, struct acquire_job *job, struct error *err)
{
    SCOPED_POOL(scratch);
    struct acquire_job pinned = *job;
    struct fetch_job fetch = {
        .store = job->store,
        .sources = job->sources,
        .unpack = job->goal == ACQUIRE_FOR_PREFIX,
        .bootstrap_pip = bootstrap_pip,
        .context = &(struct bootstrap){.pool = scratch, .job = &pinned},
    };
    bool lacks_hashes = false;
    EACH (package, job->lock->archives)
        lacks_hashes |= !package->sha256;

    show_licences(job->lock->licences);
    /* Learning a hash can mean a large download, so the sizes that are known are checked first. */
    if (lacks_hashes && fetch.unpack && !find_missing(scratch, job, &fetch.packages, err))
        return NULL;
    pinned.lock = pin_lock(pool, job->store, job->sources, job->lock, err);
    if (!pinned.lock || !find_missing(pool, &pinned, &job->missing, err))
        return NULL;
    struct fetch_job sources = fetch;
    fetch.packages = sources.packages = (package_list){0};
    EACH (package, job->missing) {
        bool is_source = package->source == SOURCE_PYPI && !text_ends_with(package->file, ".whl");
        LIST_ADD(scratch, is_source ? &sources.packages : &fetch.packages, *package);
    }
    return fetch_all(&fetch, err) && fetch_sources(sources, pinned.lock, err) ? pinned.lock : NULL;
}
