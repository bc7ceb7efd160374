/* The user's container engine. */
#pragma once

#include "platform/process.h"

struct engine {
    const char *name;
    const char *gpu_option; /* gives a container every GPU */
};

/* The one named, or else the first of docker, podman and buildah that is installed and answers. */
const struct engine *engine_find(struct pool *pool, const char *name, struct error *err);
/* Likewise, but Apptainer or else Singularity for a .sif file. */
const struct engine *engine_find_for(struct pool *pool, const char *name, const char *image,
                                     struct error *err);

/* Refuses what an engine could take for an option. */
bool engine_check_tag(const char *tag, struct error *err);

struct engine_build {
    const char *recipe;
    const char *tag;
    const char *conda_mirror; /* URLs, folders or NULL */
    const char *pypi_mirror;
    struct strings arguments; /* "NAME=VALUE", which outrank the mirrors */
};

bool engine_build(const struct engine *engine, const struct engine_build *build,
                  const char *scratch_parent, struct error *err);

struct engine_run {
    const char *image;
    const char *program; /* on this machine; it is mounted, and replaces the entry point */
    struct strings arguments;
    struct strings variables; /* "NAME=VALUE" */
    bool with_gpus;
};

/* Never pulls, and leaves no container. NULL only when the engine itself cannot be run. */
struct process *engine_run(struct pool *pool, const struct engine *engine,
                           const struct engine_run *run, struct error *err);
