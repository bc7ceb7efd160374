/* Finds the user's conda, mamba or micromamba and reads its settings, changing nothing. */
#pragma once

#include "format/settings.h"

/* The settings of one file, or of the environment variables. */
struct conda_source {
    setting_list settings;
    bool is_in_root; /* so an installer may have written it */
};

struct conda_setup {
    struct strings roots; /* the installations that exist, the one in use first */
    /* The strongest first, which is the order in which conda joins their lists. */
    LIST(struct conda_source) sources;
    setting_list settings; /* of all sources, for settings_last: the strongest comes last */
};

/* A file that cannot be parsed gets a warning, and is left out. */
struct conda_setup conda_read_setup(struct pool *pool);

/* The path of micromamba, mamba or conda, in that order of preference. NULL when there is none. */
const char *conda_find_client(struct pool *pool);

/* The package caches that exist, in the order in which conda searches them. */
struct strings conda_package_caches(struct pool *pool, const struct conda_setup *setup);

/* The prefix that conda would take for that name, else one of another installation, or NULL. */
const char *conda_find_environment(struct pool *pool, const struct conda_setup *setup,
                                   const char *name);
