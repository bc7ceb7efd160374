/* The parts of doctor. Each adds findings, and says what repair would have to do about them. */
#pragma once

#include "doctor/result.h"

struct doctor {
    struct pool *pool;
    struct doctor_result *result;
    const struct build *build;
    struct json traps;
    struct facts facts;
    bool knows_why_import_fails;
    struct strings broken_projects; /* that have an error among the findings */
};

/* Adds a finding with the facts that are known so far. `fix` is NULL for the cause's usual one.
 * repair carries out the fixes whose ids start with "repair-". */
PRINTF_LIKE(5, 6)
void doctor_add(struct doctor *doctor, enum severity severity, const char *cause, const char *fix,
                const char *format, ...);
#define ADD_ERROR(doctor, ...) doctor_add(doctor, SEVERITY_ERROR, __VA_ARGS__)
#define ADD_WARNING(doctor, ...) doctor_add(doctor, SEVERITY_WARNING, __VA_ARGS__)

/* The fix that keeps Python from searching a folder that is not the environment's. */
const char *checks_fix_for_shadow(struct doctor *doctor, const char *folder);

/* For each CUDA library that TensorFlow asks for, finds the file that it will get and a better one.
 * Asks each cuDNN its version in a child, and fails only when that cannot start. */
bool libraries_examine(struct pool *pool, const struct doctor_result *result,
                       struct imports *imports, struct libraries *libraries, struct error *err);

/* The names of those that cannot be found, and of what the others lack. */
struct strings libraries_missing(struct pool *pool, const struct libraries *libraries);

/* Returns whether TensorFlow has all its files, and adds a finding if not. */
bool check_has_all_files(struct doctor *doctor);
/* TensorFlow's build, and its Python dependencies. */
void check_packages(struct doctor *doctor);
/* CUDA, cuDNN and XLA's tools, and how they suit the cards and the driver. */
bool check_runtime(struct doctor *doctor, struct error *err);
/* The faults that only Windows has. Call it after check_runtime. */
bool check_windows(struct doctor *doctor, struct error *err);
/* Tries the import. Call it last: it does not repeat a cause that another check has found. */
bool check_import(struct doctor *doctor, struct error *err);
