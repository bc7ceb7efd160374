/* Works out where archives may come from, from the options and the user's conda and pip. */
#pragma once

#include "fetch/http.h"
#include "matrix/lock.h"

enum fetch_mode {
    FETCH_AUTO,
    FETCH_CLIENT,  /* no mirrors */
    FETCH_DIRECT,  /* no downloads by a client: it only says where it would go */
    FETCH_MIRRORS, /* no clients, and no fallback preset */
};

struct source_options {
    const char *mirror; /* a URL, a folder, a preset, or NULL */
    struct strings from;
    bool offline;
    enum fetch_mode mode;
};

struct mirror {
    const char *location; /* a URL or folder: a conda channel, or the root of a simple index */
    bool chosen;          /* named with --mirror, so any error but "not found" ends the fetch */
};

typedef LIST(struct mirror) mirror_list;

/* The ways to reach one registry, in the order in which they are tried. */
struct route {
    mirror_list mirrors;
    struct strings client;   /* the start of its command line; empty when there is none to use */
    bool may_bootstrap_pip;  /* the stack's own pip may be the client */
    bool may_fetch_directly; /* from the client's address, where the client itself does badly */
    struct network network;
};

/* Where the user's pip looks for packages that no lock names. */
struct pip_indexes {
    const char *main; /* NULL for the usual one */
    struct strings extra;
    struct strings links; /* pages or folders of files */
    bool is_off;          /* only the links count */
};

struct sources {
    struct source_options options;
    struct strings chosen_paths; /* --from */
    struct strings caches;
    struct route routes[SOURCE_COUNT];
    struct pip_indexes indexes;
    const char
        *conda_channel; /* the first mirror of conda-forge, even if the options rule it out */
};

/* Reads files, but starts no program and contacts nobody. */
bool sources_resolve(struct pool *pool, const struct matrix *matrix, struct source_options options,
                     struct sources *sources, struct error *err);

/* The files at or below `path` whose names match a pattern. Unpacked packages are not searched. */
struct strings sources_find_local(struct pool *pool, const char *path, struct strings patterns);
