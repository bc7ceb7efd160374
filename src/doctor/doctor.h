/* Examines an environment by reading its files, and by importing its TensorFlow in a child. It
 * changes nothing there. */
#pragma once

#include "cause/advice.h"
#include "doctor/libraries.h"
#include "host/machine.h"
#include "matrix/lock.h"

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
    const struct advice *advice;
    const struct machine *machine;
    const struct environment *environment;

    struct site_packages sites;
    struct installed tensorflow;
    struct imports *imports;
    struct libraries libraries;
    struct libraries bare_libraries; /* on Windows, for a Python that starts without activation */
    const struct runtime_parts *runtime; /* that envfix can supply for this build, or NULL */
    finding_list findings;
    finding_list unmendable; /* those of them that repair can do nothing about */
    struct needs needs;
};

/* The caller sets the first four members, and zeroes the rest. */
bool doctor_examine(struct pool *pool, struct doctor_result *result, struct error *err);
