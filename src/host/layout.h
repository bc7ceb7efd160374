/* Where a Python environment keeps things on this system, and what libraries are called. */
#pragma once

#include "base/text.h"

/* Paths are from the prefix. */
struct layout {
    const char *pythons;         /* the places where its interpreter may be, with spaces between */
    const char *scripts;         /* entry points */
    const char *libraries;       /* conda's shared libraries */
    const char *wheel_libraries; /* inside one of NVIDIA's wheels */
    const char *repairs;         /* what repair adds */
    const char *pip_settings;
    const char *ptxas;
    const char *extension; /* of a compiled module */
    const char *driver;    /* the library */
};

#define LAYOUT_LIBDEVICE "nvvm/libdevice/libdevice.10.bc"

const struct layout *layout(void);
const struct layout *layout_of(bool is_windows);

/* From "cudart" and "10.1": libcudart.so.10.1, or cudart64_101.dll. */
char *layout_library(struct pool *pool, const char *stem, const char *version);

/* The reverse, for either system's names: "10.1" from libcudart.so.10.1, and "101" from
 * cudart64_101.dll. NULL unless the file is the library `stem`, or with NULL for that, any library
 * with a version in its name. */
char *layout_library_version(struct pool *pool, const char *path, const char *stem);

/* Whether a binary holds the start of the name that this system gives the library `stem`. */
bool layout_mentions_library(const struct text *binary, const char *stem);

/* The CUDA version that the digits in a DLL's name stand for: "101" is 10.1. */
char *layout_dll_cuda_version(struct pool *pool, const char *digits);

/* What activating the environment puts at the front of PATH. */
struct strings layout_activation(struct pool *pool, const char *prefix);
/* Those folders, as PATH has them, and then `rest` unless it is NULL. */
char *layout_search_path(struct pool *pool, const char *prefix, const char *rest);
