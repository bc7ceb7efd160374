#include "fetch/fetch.h"

#include "base/path.h"
#include "fetch/client.h"
#include "fetch/http.h"
#include "fetch/local.h"
#include "fetch/mirror.h"
#include "format/url.h"
#include "util/log.h"
#include "util/workqueue.h"

#include <stdatomic.h>
#include <stdlib.h>

/* More unpackers than a small machine has cores: an archive that can use only one starts at once,
 * and bzip2, which can use them all, fills the gaps. */
enum { PARALLEL_FETCHES = 6, UNPACKERS = 6 };

/* One archive. A single task works on it at a time. */
struct errand {
    struct fetcher *fetcher;
    const struct package *package;
    bool done;
    bool has_setback;
    struct error setback; /* the most telling reason why a source did not serve */
};

/* The errands that one registry's mirrors left over. */
struct remainder {
    struct fetcher *fetcher;
    enum source source;
    struct route route;
};

struct fetcher {
    const struct fetch_job *job;
    LIST(struct errand) errands;
    struct strings local_files;
    struct remainder remainders[SOURCE_COUNT];
    atomic_bool mirrors_down[SOURCE_COUNT];
    struct crew *unpackers;
};

static bool unpack(void *argument, struct error *err)
{
    const struct errand *errand = argument;
    return store_unpack(errand->fetcher->job->store, errand->package, err);
}

static bool finish(struct errand *errand)
{
    errand->done = true;
    if (errand->fetcher->job->unpack)
        crew_submit(errand->fetcher->unpackers, unpack, errand);
    return true;
}

/* Notes why a source did not serve. False when trying another would be no use. */
static bool survive(struct errand *errand, const struct error *err)
{
    if (err->code == ERROR_CANCELLED || err->code == ERROR_DISK_FULL)
        return false;
    log_detail("%s", err->message);
    if (!errand->has_setback || errand->setback.code == ERROR_NO_ARCHIVE)
        errand->setback = *err;
    errand->has_setback = true;
    return true;
}

static bool try_mirrors(struct errand *errand, const struct route *route, struct error *err)
{
    struct fetcher *fetcher = errand->fetcher;
    atomic_bool *down = &fetcher->mirrors_down[errand->package->source];
    size_t unreachable = 0;
    EACH (mirror, route->mirrors) {
        if (*down)
            return true;
        if (mirror_fetch(fetcher->job->store, &route->network, mirror->location, errand->package,
                         err))
            return finish(errand);
        if ((mirror->chosen && err->code != ERROR_NO_ARCHIVE) || !survive(errand, err))
            return false;
        unreachable += err->code == ERROR_NETWORK;
    }
    /* Spare the other archives the same wait. */
    if (unreachable && unreachable == route->mirrors.count)
        *down = true;
    return true;
}

static bool run_errand(void *argument, struct error *err)
{
    SCOPED_POOL(scratch);
    struct errand *errand = argument;
    const struct fetcher *fetcher = errand->fetcher;
    const struct store *store = fetcher->job->store;
    const struct package *package = errand->package;
    if (!store_claim(scratch, store, package, err))
        return false;
    if (store_has_archive(store, package))
        return finish(errand);
    EACH (path, fetcher->local_files) {
        if (!text_equal(path_name(*path), package->file))
            continue;
        log_detail("found %s", *path);
        if (store_copy_in(store, package, *path, err))
            return finish(errand);
        if (!survive(errand, err))
            return false;
    }
    return try_mirrors(errand, &fetcher->remainders[package->source].route, err);
}

static bool is_left(const struct errand *errand, const struct remainder *remainder)
{
    return errand->package->source == remainder->source && !errand->done;
}

/* The errand whose setback says the most, or NULL when none is left. */
static const struct errand *worst_left(const struct remainder *remainder)
{
    const struct errand *worst = NULL;
    EACH (errand, remainder->fetcher->errands) {
        if (!is_left(errand, remainder))
            continue;
        if (errand->has_setback && errand->setback.code != ERROR_NO_ARCHIVE)
            return errand;
        worst = worst ? worst : errand;
    }
    return worst;
}

static bool check_none_left(const struct remainder *remainder, struct error *err)
{
    const struct errand *errand = worst_left(remainder);
    const struct source_options *options = &remainder->fetcher->job->sources->options;
    if (!errand)
        return true;
    if (errand->has_setback)
        *err = errand->setback;
    else
        error_set(err, ERROR_NO_ARCHIVE, "%s is not on this machine", errand->package->file);
    if (err->code != ERROR_NO_ARCHIVE)
        return false;
    if (options->mode == FETCH_CLIENT && !options->offline)
        return error_hint(err, "--fetch client needs micromamba, mamba or conda on PATH.");
    return error_hint(err,
                      "%s `envfix mirror SPEC -o DIR`, on a machine with a network, makes a folder "
                      "that --mirror DIR can use.",
                      options->offline ? "With --offline, nothing is downloaded."
                                       : "Choose another --mirror.");
}

static bool ask_client(void *argument, struct error *err)
{
    SCOPED_POOL(scratch);
    const struct remainder *remainder = argument;
    struct fetcher *fetcher = remainder->fetcher;
    package_list packages = {0};
    EACH (errand, fetcher->errands)
        if (is_left(errand, remainder))
            LIST_ADD(scratch, &packages, *errand->package);
    if (!client_fetch(fetcher->job->store, remainder->route.client, packages, err))
        return false;
    EACH (errand, fetcher->errands)
        if (is_left(errand, remainder))
            finish(errand);
    return true;
}

/* Makes the client's own address the route's only mirror. */
static bool go_direct(struct pool *pool, struct remainder *remainder, struct crew *crew,
                      struct error *err)
{
    struct route *route = &remainder->route;
    const char *address = client_address(pool, route->client, remainder->source, err);
    if (!address)
        return false;
    log_info("Fetching from %s", url_redact(pool, address));
    *route = (struct route){.network = route->network};
    LIST_ADD(pool, &route->mirrors, {.location = address, .chosen = true});
    remainder->fetcher->mirrors_down[remainder->source] = false;
    EACH (errand, remainder->fetcher->errands)
        if (is_left(errand, remainder))
            crew_submit(crew, run_errand, errand);
    return true;
}

static bool turn_to_client(struct pool *pool, struct remainder *remainder, struct crew *crew,
                           struct error *err)
{
    const struct errand *left = worst_left(remainder);
    if (!left || remainder->route.client.count == 0)
        return true;
    if (left->has_setback)
        log_warning("%s", left->setback.message);
    if (remainder->fetcher->job->sources->options.mode == FETCH_DIRECT)
        return go_direct(pool, remainder, crew, err);
    crew_submit(crew, ask_client, remainder);
    return true;
}

/* Longest first, so that nothing big starts last. bzip2 is about ten times slower to unpack. */
static uint64_t effort(const struct errand *errand)
{
    return errand->package->size * (text_ends_with(errand->package->file, ".bz2") ? 10 : 1);
}

static int by_falling_effort(const void *a, const void *b)
{
    return (effort(a) < effort(b)) - (effort(a) > effort(b));
}

static void prepare(struct pool *pool, struct fetcher *fetcher)
{
    const struct sources *sources = fetcher->job->sources;
    struct strings names = {0};
    EACH (package, fetcher->job->packages) {
        LIST_ADD(pool, &fetcher->errands, {.fetcher = fetcher, .package = package});
        LIST_ADD(pool, &names, package->file);
    }
    LIST_SORT(fetcher->errands, by_falling_effort);
    EACH (path, sources->chosen_paths)
        strings_add_all(pool, &fetcher->local_files, local_find(pool, *path, names));
    EACH (path, sources->caches)
        strings_add_all(pool, &fetcher->local_files, local_find(pool, *path, names));
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        fetcher->remainders[source] = (struct remainder){fetcher, source, sources->routes[source]};
}

bool fetch_all(const struct fetch_job *job, struct error *err)
{
    if (job->packages.count == 0)
        return true;
    SCOPED_POOL(memory);
    struct fetcher fetcher = {.job = job};
    prepare(memory, &fetcher);
    http_start();

    /* Declared last, so the threads end before the memory that they use. */
    SCOPED_POOL(threads);
    fetcher.unpackers = crew_start(threads, UNPACKERS);
    struct crew *crew = crew_start(threads, PARALLEL_FETCHES);
    crew_depend_on(crew, fetcher.unpackers);
    EACH (errand, fetcher.errands)
        crew_submit(crew, run_errand, errand);

    struct remainder *conda = &fetcher.remainders[SOURCE_CONDA_FORGE];
    struct remainder *wheels = &fetcher.remainders[SOURCE_PYPI];
    if (!crew_wait(crew, err) || !turn_to_client(memory, conda, crew, err) ||
        !turn_to_client(memory, wheels, crew, err) || !crew_wait(crew, err) ||
        !check_none_left(conda, err))
        return false;

    bool may_borrow = job->borrow_pip && wheels->route.may_borrow_client;
    if (worst_left(wheels) && may_borrow &&
        !(crew_wait(fetcher.unpackers, err) &&
          job->borrow_pip(job->context, &wheels->route.client, err) &&
          turn_to_client(memory, wheels, crew, err) && crew_wait(crew, err)))
        return false;
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        if (!check_none_left(&fetcher.remainders[source], err))
            return false;
    return crew_wait(fetcher.unpackers, err);
}

void fetch_show_licences(licence_list licences)
{
    if (licences.count)
        log_info("By downloading or using this, you accept:");
    EACH (licence, licences)
        log_info("  %s: %s", licence->name, licence->url);
}
