/* Which file the system's loader would pick for a library name, worked out without loading any. */
#pragma once

#include "base/text.h"

/* Why a file is picked, the strongest reason first. */
enum origin {
    ORIGIN_LD_PRELOAD,
    ORIGIN_LOADED_BY_PATH, /* by Python code that ran earlier, such as envfix's hook */
    ORIGIN_RPATH,
    ORIGIN_LD_LIBRARY_PATH,
    ORIGIN_RUNPATH,
    ORIGIN_BESIDE, /* the DLL that imports it */
    ORIGIN_PROGRAM_FOLDER,
    ORIGIN_CURRENT_FOLDER,
    ORIGIN_PATH,
    ORIGIN_CACHE, /* from here on, every program gets the same file */
    ORIGIN_SYSTEM,
};

struct shared_object {
    const char *path;
    enum origin origin;
    const struct shared_object *requester; /* NULL for the program */
    const char *name;                      /* that it answers to once loaded, or NULL */
    struct strings needed;
    const char *version; /* these three may be NULL */
    const char *rpath;
    const char *runpath;
};

typedef LIST(const struct shared_object *) object_list;

/* A process of some program, started with our own environment. Its pool owns every object. */
struct loader {
    struct pool *pool;
    const struct shared_object *program; /* NULL when it is not a 64-bit binary */
    object_list loaded;
    struct text cache;
    /* On Windows, the caller sets these: */
    struct strings search_path;
    struct strings import_folders; /* from Python 3.8, what serves an import in place of PATH */
    bool imports_skip_path;
};

struct loader loader_start(struct pool *pool, const char *program);

/* Records that `requester` loads `path`. Returns NULL when that file is not a library. */
const struct shared_object *loader_open(struct loader *loader,
                                        const struct shared_object *requester, const char *path);

/* The file that `requester` would get for `name`, or NULL. */
const struct shared_object *loader_find(struct loader *loader,
                                        const struct shared_object *requester, const char *name);

/* That file, and then those that it shadows. */
object_list loader_find_all(struct loader *loader, const struct shared_object *requester,
                            const char *name);

/* Appends what must be opened by path, dependencies first, for another program to get the same
 * files as this one. Returns the name of a library that cannot be found, or NULL. */
const char *loader_add_closure(struct loader *loader, const struct shared_object *object,
                               struct strings *paths);

const char *loader_origin_id(enum origin origin);
