/* What a project needs beside one stack. */
#pragma once

#include "format/requirements_file.h"
#include "matrix/lock.h"
#include "project/project.h"

enum import_status {
    IMPORT_PROVIDED, /* by the stack, or by a declared package */
    IMPORT_ADDED,
    IMPORT_OPTIONAL,
    IMPORT_UNKNOWN,
};

struct resolved_import {
    const struct import *import;
    enum import_status status;
    const char *package; /* or NULL */
};

/* Something that the project declares, and that is not asked for. */
struct left_out {
    const char *name;
    const char *place;
    const char *reason;
    bool has_sentence; /* among the plan's reasons */
};

/* A program that a package needs, and that conda-forge lacks. */
struct missing_program {
    const char *name;
    const char *package;
    const char *place;
};

/* The project's pool owns it. */
struct dependencies {
    requirement_list requirements; /* for pip, with the limits that stand for the date */
    requirement_list for_solver;   /* the same packages, without those limits */
    struct strings constraints;    /* the project's limits on packages that it does not ask for */
    struct strings programs;       /* the conda-forge packages of programs, such as ffmpeg */
    LIST(struct missing_program) missing_programs;
    LIST(struct left_out) left_out;
    LIST(struct resolved_import) imports;
    struct strings reasons;
    /* For a pin on Keras that is known to work: the stack's constraint, and the wider one to take
     * in its place. Otherwise both are NULL. */
    const char *keras_limit;
    const char *wider_keras_limit;
};

struct dependency_target {
    const char *minor;
    const char *era; /* the release whose limits on other packages suit the code */
    const char *day; /* the project's date */
    const struct lock *lock;
    requirement_list user_lines; /* from -r, which take the place of the project's own */
    bool is_moved;               /* the project asks for another TensorFlow */
    bool is_image;
};
