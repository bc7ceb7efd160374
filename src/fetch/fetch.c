#include "fetch/fetch.h"

#include "base/path.h"
#include "fetch/client.h"
#include "fetch/http.h"
#include "fetch/mirror.h"
#include "format/url.h"
#include "util/log.h"
#include "util/workqueue.h"

#include <stdatomic.h>

/* There are more unpackers than a small machine has cores, so that no single-threaded archive waits
 * in the queue. bzip2, which can use every core, takes up the slack. */
enum { PARALLEL_FETCHES = 6, UNPACKERS = 6 };

/* A client can download, or say where it would. */
enum { WAYS_PER_CLIENT = 2 };

/* One archive. A single task works on it at a time. */
struct fetch_item {
    struct fetcher *fetcher;
    const struct package *package;
    bool done;
    bool has_error;
    struct error last_error; /* why a source failed; any other error outranks "not found" */
};

/* How the items of one registry are fetched. */
struct source_state {
    struct fetcher *fetcher;
    enum source source;
    struct route route;
    atomic_bool mirrors_down;
    bool asked_client;
    bool tried_address;   /* the one that the client fetches from */
    bool may_replace_pip; /* by the stack's own, if it turns out too old or broken */
};

struct fetcher {
    const struct fetch_job *job;
    LIST(struct fetch_item) items;
    struct strings local_files;
    struct source_state states[SOURCE_COUNT];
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

/* Remembers why a source failed. Fails when trying another source would be no use. */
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

static bool try_mirrors(struct fetch_item *item, struct error *err)
{
    const struct store *store = item->fetcher->job->store;
    struct source_state *state = &item->fetcher->states[item->package->source];
    size_t unreachable = 0;
    EACH (mirror, state->route.mirrors) {
        if (state->mirrors_down)
            return true;
        if (mirror_fetch(store, &state->route.network, mirror->location, item->package,
                         !item->fetcher->job->unpack, err))
            return mark_done(item);
        if ((mirror->chosen && err->code != ERROR_NO_ARCHIVE) || !record_error(item, err))
            return false;
        unreachable += err->code == ERROR_NETWORK;
    }
    /* Spare the other archives the same wait. */
    if (unreachable && unreachable == state->route.mirrors.count)
        state->mirrors_down = true;
    return true;
}

/* An item that no source has stays pending, which is not yet a failure. */
static bool fetch_one(void *argument, struct error *err)
{
    SCOPED_POOL(scratch);
    struct fetch_item *item = argument;
    const struct fetcher *fetcher = item->fetcher;
    const struct store *store = fetcher->job->store;
    const struct package *package = item->package;
    if (!store_lock_package(scratch, store, package, err))
        return false;
    /* Another process may have made the tree meanwhile, and kept no archive. */
    if ((fetcher->job->unpack && store_has_tree(store, package)) ||
        store_has_archive(store, package))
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
    return try_mirrors(item, err);
}

static bool is_pending(const struct fetch_item *item, const struct source_state *state)
{
    return item->package->source == state->source && !item->done;
}

/* The first pending item with an error other than "not found", else the first pending, or NULL. */
static struct fetch_item *first_pending(const struct source_state *state)
{
    struct fetch_item *first = NULL;
    EACH (item, state->fetcher->items) {
        if (!is_pending(item, state))
            continue;
        if (item->has_error && item->last_error.code != ERROR_NO_ARCHIVE)
            return item;
        first = first ? first : item;
    }
    return first;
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

/* Whether something is left to try after the client has failed like this. */
static bool prepare_other_way(struct source_state *state, const struct error *err)
{
    struct route *route = &state->route;
    if (err->code == ERROR_NO_ARCHIVE)
        return route->may_fetch_directly && !state->tried_address;
    if (err->code != ERROR_CLIENT || !state->may_replace_pip || client_pip_is_fit(route->client))
        return false;
    log_info("That pip is too old or does not run, so envfix uses one of its own.");
    route->client = (struct strings){0};
    route->may_bootstrap_pip = true;
    return true;
}

/* A client serves one Python at a time, and the relay has two. */
static bool fetch_with_client(void *argument, struct error *err)
{
    SCOPED_POOL(scratch);
    struct source_state *state = argument;
    struct fetcher *fetcher = state->fetcher;
    for (struct fetch_item *first; (first = first_pending(state));) {
        package_list packages = {0};
        LIST(struct fetch_item *) items = {0};
        EACH (item, fetcher->items)
            if (is_pending(item, state) &&
                text_equal(item->package->python, first->package->python)) {
                LIST_ADD(scratch, &items, item);
                LIST_ADD(scratch, &packages, *item->package);
            }
        if (!client_fetch(fetcher->job->store, state->route.client, packages, err))
            return prepare_other_way(state, err) ? record_error(first, err) : false;
        EACH (item, items)
            mark_done(*item);
    }
    return true;
}

/* Makes the client's own address the route's only mirror. Unless the user has asked for that, a
 * failure only leaves the items pending. */
static bool fetch_directly(struct pool *pool, struct source_state *state, struct workqueue *queue,
                           struct error *err)
{
    struct route *route = &state->route;
    bool is_chosen = state->fetcher->job->sources->options.mode == FETCH_DIRECT;
    state->tried_address = true;
    const char *address = client_address(pool, route->client, state->source, err);
    if (!address)
        return !is_chosen && err->code != ERROR_CANCELLED;
    log_info("Fetching from %s", url_redact(pool, address));
    route->mirrors = (mirror_list){0};
    LIST_ADD(pool, &route->mirrors, {.location = address, .chosen = is_chosen});
    state->mirrors_down = false;
    EACH (item, state->fetcher->items)
        if (is_pending(item, state))
            workqueue_submit(queue, fetch_one, item);
    return true;
}

/* Starts on the pending items with the client or with its address, whichever is next. */
static bool start_next_way(struct pool *pool, struct source_state *state, struct workqueue *queue,
                           struct error *err)
{
    const struct route *route = &state->route;
    const struct fetch_item *pending = first_pending(state);
    bool is_direct = state->fetcher->job->sources->options.mode == FETCH_DIRECT;
    bool has_client = !is_direct && !state->asked_client;
    bool has_address = (is_direct || route->may_fetch_directly) && !state->tried_address;
    if (!pending || route->client.count == 0 || (!has_client && !has_address))
        return true;
    if (pending->has_error && pending->last_error.code != ERROR_CLIENT)
        log_warning("%s", pending->last_error.message);
    if (has_address && (!has_client || client_is_classic_conda(route->client)))
        return fetch_directly(pool, state, queue, err);
    state->asked_client = true;
    workqueue_submit(queue, fetch_with_client, state);
    return true;
}

/* Gives each registry's pending items to its client, and waits for the outcome. */
static bool fall_back_to_clients(struct pool *pool, struct fetcher *fetcher,
                                 struct workqueue *queue, struct error *err)
{
    for (unsigned way = 0; way < WAYS_PER_CLIENT; way++) {
        for (enum source source = 0; source < SOURCE_COUNT; source++)
            if (!start_next_way(pool, &fetcher->states[source], queue, err))
                return false;
        if (!workqueue_wait(queue, err))
            return false;
    }
    return true;
}

/* Costly archives start first, so that none holds up the end. bzip2 unpacks ten times slower. */
static uint64_t cost(const struct fetch_item *item)
{
    return item->package->size * (text_ends_with(item->package->file, ".bz2") ? 10 : 1);
}

static int compare_costliest_first(const void *a, const void *b)
{
    return (cost(a) < cost(b)) - (cost(a) > cost(b));
}

static void init_fetcher(struct pool *pool, struct fetcher *fetcher)
{
    const struct sources *sources = fetcher->job->sources;
    struct strings names = {0};
    EACH (package, fetcher->job->packages) {
        LIST_ADD(pool, &fetcher->items, {.fetcher = fetcher, .package = package});
        LIST_ADD(pool, &names, package->file);
    }
    LIST_SORT(fetcher->items, compare_costliest_first);
    EACH (path, sources->chosen_paths)
        strings_add_all(pool, &fetcher->local_files, sources_find_local(pool, *path, names));
    EACH (path, sources->caches)
        strings_add_all(pool, &fetcher->local_files, sources_find_local(pool, *path, names));
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        fetcher->states[source] = (struct source_state){
            .fetcher = fetcher, .source = source, .route = sources->routes[source]};
    fetcher->states[SOURCE_PYPI].may_replace_pip = fetcher->job->bootstrap_pip != NULL;
}

bool fetch_all(const struct fetch_job *job, struct error *err)
{
    if (job->packages.count == 0)
        return true;
    SCOPED_POOL(memory);
    struct fetcher fetcher = {.job = job};
    init_fetcher(memory, &fetcher);
    http_start();

    /* Declared last, so the threads end before the memory that they use. */
    SCOPED_POOL(threads);
    fetcher.unpackers = workqueue_start(threads, UNPACKERS);
    struct workqueue *queue = workqueue_start(threads, PARALLEL_FETCHES);
    workqueue_depend_on(queue, fetcher.unpackers);
    EACH (item, fetcher.items)
        workqueue_submit(queue, fetch_one, item);
    if (!workqueue_wait(queue, err))
        return false;
    if (!fall_back_to_clients(memory, &fetcher, queue, err))
        return false;
    if (!check_none_pending(&fetcher.states[SOURCE_CONDA_FORGE], err))
        return false;

    struct source_state *wheels = &fetcher.states[SOURCE_PYPI];
    if (first_pending(wheels) && job->bootstrap_pip && wheels->route.may_bootstrap_pip) {
        /* That pip runs from the conda packages, so they have to be unpacked first. */
        if (!workqueue_wait(fetcher.unpackers, err))
            return false;
        if (!job->bootstrap_pip(job->context, &wheels->route.client, err))
            return false;
        wheels->asked_client = wheels->may_replace_pip = false;
        if (!fall_back_to_clients(memory, &fetcher, queue, err))
            return false;
    }
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        if (!check_none_pending(&fetcher.states[source], err))
            return false;
    return workqueue_wait(fetcher.unpackers, err);
}
