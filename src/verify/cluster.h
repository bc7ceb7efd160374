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
    struct finding finding; /* the gravest; its evidence is NULL when there is none */
};

typedef LIST(struct node) node_list;

/* Adds each result in the file, or in a folder's .json files, whatever stands around it. A result
 * that cannot be read, or a file with none, counts as a failed node: a dead node leaves that.
 * Fails only when `path` itself cannot be read, or is something else of envfix's. */
bool cluster_read(struct pool *pool, const char *path, node_list *nodes, struct error *err);

/* From the best status to the worst, then by cause and by name. */
void cluster_sort(node_list *nodes);
