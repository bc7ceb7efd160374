/* Gets archives into the store, each from the first source that has it:
 * the store itself, files on this machine, mirrors, and then the user's client. */
#pragma once

#include "fetch/sources.h"
#include "store/store.h"

struct fetch_job {
    const struct store *store;
    const struct sources *sources;
    package_list packages;
    bool unpack; /* make the trees too, while the other archives arrive */

    /* Asked for a pip when wheels remain and the machine has none that is fit. May be NULL. */
    bool (*bootstrap_pip)(void *context, struct strings *client, struct error *err);
    void *context;
};

/* Archives that arrived stay in the store even when the call fails. */
bool fetch_all(const struct fetch_job *job, struct error *err);
