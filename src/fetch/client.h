/* Fetches through the user's conda or pip client, which has their credentials and policy. */
#pragma once

#include "fetch/sources.h"
#include "store/store.h"

/* `client` is the start of the command line, and every package has the same source. Those from an
 * index are all wheels, or all source archives. What arrives is verified and stored, even when the
 * client then fails. The error is ERROR_NO_ARCHIVE when it succeeds, but leaves no file. */
bool client_fetch(const struct store *store, struct strings client, package_list packages,
                  struct error *err);

/* Gets the records that a conda client would fetch for an unpinned package. They may be absent. */
bool client_resolve(struct pool *pool, const struct store *store, struct strings client,
                    const struct package *package, struct json *records, struct error *err);

struct client_question {
    const struct store *store;
    const char *client;  /* a micromamba */
    const char *channel; /* a name or a URL */
    const char *platform;
    struct strings specs;
};

/* Gets the records of the specs and all that they need, for the plainest machine of the platform.
 * The error is ERROR_NO_ARCHIVE when the channel has no solution. */
bool client_solve(struct pool *pool, const struct client_question *question, struct json *records,
                  struct error *err);

/* Whether this pip runs, and has the options that client_fetch gives it. */
bool client_pip_is_fit(struct strings client);

/* Whether it is a conda with the classic solver. That one solves in full before it downloads, which
 * takes minutes, and before 4.9 it cannot solve a lock at all. */
bool client_is_classic_conda(struct strings client);

/* Where the client would fetch from: the conda-forge channel or the index. NULL on failure. */
char *client_address(struct pool *pool, struct strings client, enum source source,
                     struct error *err);

/* The URL of conda-forge as this user reaches it, for conda's records: from a mirror, or else from
 * their client. It has no credentials. NULL when neither says. */
char *client_public_channel(struct pool *pool, const struct sources *sources);
