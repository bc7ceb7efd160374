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
struct fetch_item {
    struct fetcher *fetcher;
    const struct package *package;
    bool done;
    bool has_error;
    struct error last_error; /* the most telling reason why a source did not serve */
};

/* The items that one registry's mirrors left over. */
struct source_state {
    struct fetcher *fetcher;
    enum source source;
    struct route route;
};

struct fetcher {
    const struct fetch_job *job;
    LIST(struct fetch_item) items;
    struct strings local_files;
    struct source_state states[SOURCE_COUNT];
    atomic_bool mirrors_down[SOURCE_COUNT];
    struct workqueue *unpackers;
};

static bool unpack(void *argument, struct error *err)
{
    const struct fetch_item *item = argument;
    return store_unpack(item->fetcher->job->store, item->package, err);
}

static bool mark_done(struct fetch_item *item)
{
    item->done = true;
    if (item->fetcher->job->unpack)
        workqueue_submit(item->fetcher->unpackers, unpack, item);
    return true;
}

/* Notes why a source did not serve. False when trying another would be no use. */
static bool record_error(struct fetch_item *item, const struct error *err)
{
    if (err->code == ERROR_CANCELLED || err->code == ERROR_DISK_FULL)
        return false;
    log_detail("%s", err->message);
    if (!item->has_error || item->last_error.code == ERROR_NO_ARCHIVE)
        item->last_error = *err;
    item->has_error = true;
    return true;
}

static bool try_mirrors(struct fetch_item *item, const struct route *route, struct error *err)
{
    struct fetcher *fetcher = item->fetcher;
    atomic_bool *down = &fetcher->mirrors_down[item->package->source];
    size_t unreachable = 0;
    EACH (mirror, route->mirrors) {
        if (*down)
            return true;
        if (mirror_fetch(fetcher->job->store, &route->network, mirror->location, item->package,
                         err))
            return mark_done(item);
        if ((mirror->chosen && err->code != ERROR_NO_ARCHIVE) || !record_error(item, err))
            return false;
        unreachable += err->code == ERROR_NETWORK;
    }
    /* Spare the other archives the same wait. */
    if (unreachable && unreachable == route->mirrors.count)
        *down = true;
    return true;
}

static bool fetch_one(void *argument, struct error *err)
{
    SCOPED_POOL(scratch);
    struct fetch_item *item = argument;
    const struct fetcher *fetcher = item->fetcher;
    const struct store *store = fetcher->job->store;
    const struct package *package = item->package;
    if (!store_claim(scratch, store, package, err))
        return false;
    if (store_has_archive(store, package))
        return mark_done(item);
    EACH (path, fetcher->local_files) {
        if (!text_equal(path_name(*path), package->file))
            continue;
        log_detail("found %s", *path);
        if (store_copy_in(store, package, *path, err))
            return mark_done(item);
        if (!record_error(item, err))
            return false;
    }
    return try_mirrors(item, &fetcher->states[package->source].route, err);
}

static bool is_pending(const struct fetch_item *item, const struct source_state *state)
{
    return item->package->source == state->source && !item->done;
}

/* The item whose error says the most, or NULL when none is left. */
static const struct fetch_item *first_pending(const struct source_state *state)
{
    const struct fetch_item *worst = NULL;
    EACH (item, state->fetcher->items) {
        if (!is_pending(item, state))
            continue;
        if (item->has_error && item->last_error.code != ERROR_NO_ARCHIVE)
            return item;
        worst = worst ? worst : item;
    }
    return worst;
}

static bool check_none_pending(const struct source_state *state, struct error *err)
{
    const struct fetch_item *item = first_pending(state);
    const struct source_options *options = &state->fetcher->job->sources->options;
    if (!item)
        return true;
    if (item->has_error)
        *err = item->last_error;
    else
        error_set(err, ERROR_NO_ARCHIVE, "%s is not on this machine", item->package->file);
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
    const struct source_state *state = argument;
    struct fetcher *fetcher = state->fetcher;
    package_list packages = {0};
    EACH (item, fetcher->items)
        if (is_pending(item, state))
            LIST_ADD(scratch, &packages, *item->package);
    if (!client_fetch(fetcher->job->store, state->route.client, packages, err))
        return false;
    EACH (item, fetcher->items)
        if (is_pending(item, state))
            mark_done(item);
    return true;
}

/* Makes the client's own address the route's only mirror. */
static bool go_direct(struct pool *pool, struct source_state *state, struct workqueue *queue,
                      struct error *err)
{
    struct route *route = &state->route;
    const char *address = client_address(pool, route->client, state->source, err);
    if (!address)
        return false;
    log_info("Fetching from %s", url_redact(pool, address));
    *route = (struct route){.network = route->network};
    LIST_ADD(pool, &route->mirrors, {.location = address, .chosen = true});
    state->fetcher->mirrors_down[state->source] = false;
    EACH (item, state->fetcher->items)
        if (is_pending(item, state))
            workqueue_submit(queue, fetch_one, item);
    return true;
}

static bool fall_back_to_client(struct pool *pool, struct source_state *state,
                                struct workqueue *queue, struct error *err)
{
    const struct fetch_item *left = first_pending(state);
    if (!left || state->route.client.count == 0)
        return true;
    if (left->has_error)
        log_warning("%s", left->last_error.message);
    if (state->fetcher->job->sources->options.mode == FETCH_DIRECT)
        return go_direct(pool, state, queue, err);
    workqueue_submit(queue, ask_client, state);
    return true;
}

/* Longest first, so that nothing big starts last. bzip2 is about ten times slower to unpack. */
static uint64_t effort(const struct fetch_item *item)
{
    return item->package->size * (text_ends_with(item->package->file, ".bz2") ? 10 : 1);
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
        LIST_ADD(pool, &fetcher->items, {.fetcher = fetcher, .package = package});
        LIST_ADD(pool, &names, package->file);
    }
    LIST_SORT(fetcher->items, by_falling_effort);
    EACH (path, sources->chosen_paths)
        strings_add_all(pool, &fetcher->local_files, local_find(pool, *path, names));
    EACH (path, sources->caches)
        strings_add_all(pool, &fetcher->local_files, local_find(pool, *path, names));
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        fetcher->states[source] = (struct source_state){fetcher, source, sources->routes[source]};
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
    fetcher.unpackers = workqueue_start(threads, UNPACKERS);
    struct workqueue *queue = workqueue_start(threads, PARALLEL_FETCHES);
    workqueue_depend_on(queue, fetcher.unpackers);
    EACH (item, fetcher.items)
        workqueue_submit(queue, fetch_one, item);

    struct source_state *conda = &fetcher.states[SOURCE_CONDA_FORGE];
    struct source_state *wheels = &fetcher.states[SOURCE_PYPI];
    if (!workqueue_wait(queue, err) || !fall_back_to_client(memory, conda, queue, err) ||
        !fall_back_to_client(memory, wheels, queue, err) || !workqueue_wait(queue, err) ||
        !check_none_pending(conda, err))
        return false;

    bool may_bootstrap = job->bootstrap_pip && wheels->route.may_bootstrap_pip;
    if (first_pending(wheels) && may_bootstrap &&
        !(workqueue_wait(fetcher.unpackers, err) &&
          job->bootstrap_pip(job->context, &wheels->route.client, err) &&
          fall_back_to_client(memory, wheels, queue, err) && workqueue_wait(queue, err)))
        return false;
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        if (!check_none_pending(&fetcher.states[source], err))
            return false;
    return workqueue_wait(fetcher.unpackers, err);
}

void fetch_show_licences(licence_list licences)
{
    if (licences.count)
        log_info("By downloading or using this, you accept:");
    EACH (licence, licences)
        log_info("  %s: %s", licence->name, licence->url);
}
