/* Finds envfix's JSON documents in a job's log. Each is known by its "format" key, so one that
 * cannot be taken out whole is still counted. The time is linear in the log's size. */
#pragma once

#include "base/text.h"

struct cluster_log {
    struct strings documents; /* from '{' to '}', without colours and the lines' prefixes */
    /* For each document of which only a part is there: the host that it names, or NULL. */
    LIST(const char *) broken;
};

struct cluster_log cluster_log_split(struct pool *pool, const char *bytes, size_t length);

/* The first host that a document names, even a damaged one, or NULL. */
const char *cluster_log_host(struct pool *pool, const char *document);
