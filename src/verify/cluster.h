/* The results of `verify --json` from many machines. */
#pragma once

#include "verify/report.h"

struct node {
    const char *host;
    const char *file;
    enum report_status status;
    const char *cause;  /* as the file has it, since a later release may know more causes */
    const char *driver; /* or NULL */
    struct strings gpus;
    finding_list findings; /* only the gravest, if there is one */
};

typedef LIST(struct node) node_list;

/* Nodes that did not pass, with one status and one cause. */
struct node_group {
    const struct node *first;
    struct strings hosts;
};

struct cluster {
    node_list nodes; /* from the best status to the worst, then by cause and by name */
    LIST(struct node_group) groups;
    size_t counts[REPORT_FAILED + 1];
    enum report_status status; /* the worst */
};

/* Reads each result in the files, or in a folder's .json files, whatever stands around it. A result
 * that cannot be read, or a file with none, counts as a failed node: a dead node leaves that.
 * Fails only when a path itself cannot be read, or is something else of envfix's. */
bool cluster_read(struct pool *pool, struct strings paths, struct cluster *cluster,
                  struct error *err);
