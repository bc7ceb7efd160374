/* What Windows's loader reads in a program or DLL. */
#pragma once

#include "format/binary.h"

struct pe {
    bool is_x86_64;
    struct strings imports;  /* DLLs, those that it loads on first use too */
    size_t imports_at_start; /* how many of them it cannot be loaded without */
    const char *version;     /* from its resources, as "14.29.30139.0"; or NULL */
    section_list sections;
};

/* False for a file that is missing or damaged. It reads a few kilobytes, whatever the size. */
bool pe_read(struct pool *pool, const char *path, struct pe *pe);
