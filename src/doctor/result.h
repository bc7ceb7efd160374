/* What doctor found in an environment. */
#pragma once

#include "env/imports.h"
#include "host/machine.h"

struct library {
    const char *name;        /* as TensorFlow asks for it: "libcudnn.so.7" */
    const char *path;        /* that the loader picks, or NULL */
    enum origin origin;      /* why */
    const char *version;     /* of that file, or NULL when it does not say */
    struct strings shadowed; /* other files on the loader's path */
    const char *own_copy;    /* the first that is inside the environment, or NULL */
    const char *lacks;       /* a library that this one needs and cannot find, or NULL */
    bool is_sound;
};

struct libraries {
    LIST(struct library) all; /* cuDNN is the last */
    /* Files on this machine that would serve if they were loaded by path, in order. Each list is
     * empty when there is no whole set. */
    struct strings usable_cuda;
    struct strings usable_cudnn;
    const char *usable_cudnn_version;
};

/* What `repair` would have to do. */
struct needs {
    bool settings; /* the hook, for memory growth */
    bool preloads; /* the loader picks a wrong library, or none */
    bool cuda;     /* and the machine has no usable one */
    bool cudnn;
    bool xla;
    bool gpu_build;  /* TensorFlow itself must be installed afresh */
    bool own_files;  /* so must this very build, which has lost some */
    bool one_record; /* a second distribution claims its files */
    dependency_list packages;
};

struct doctor_result {
    const struct matrix *matrix;
    const struct machine *machine;
    const struct environment *environment;

    bool is_relayed;
    const struct doctor_result *engine; /* the relay's, if it could be examined; or NULL */

    struct site_packages sites;
    struct installed tensorflow;
    struct imports *imports;
    struct libraries libraries;
    struct libraries bare_libraries; /* on Windows, for a Python that starts without activation */
    const struct runtime_components *runtime; /* that envfix can supply for this build, or NULL */
    finding_list findings;
    struct needs needs;
};
