/* Finds the files that matter among a project's data sets, environments and build products. */
#pragma once

#include "base/text.h"

/* Paths start at the project's folder, and the shallower come first. */
struct project_files {
    struct strings code;
    struct strings declarations; /* files that may list its dependencies */
    struct strings top_texts;    /* files in the top folder that only their content can tell */
    struct strings notes;        /* Dockerfiles, then READMEs, then other prose and scripts */
    struct strings kernels;      /* CUDA source */
    struct strings builds;       /* Makefiles and shell scripts, at any depth */
    struct strings modules;      /* every name that could be imported from inside it, sorted */
};

/* Follows no link to a folder. */
struct project_files walk_project(struct pool *pool, const char *folder);

/* Whether the path has one of the space-separated `words`, as "reqs-dev.txt" has "dev". */
bool walk_path_mentions(const char *path, const char *words);
/* Whether the path is named for tests, docs, development, options or another platform. */
bool walk_is_for_other_use(const char *path);
