/* What the loader reads in an x86-64 ELF program or library. */
#pragma once

#include "format/binary.h"

struct elf {
    const char *soname; /* these three may be NULL */
    const char *rpath;
    const char *runpath;
    struct strings needed;
};

/* False for a file that is missing, damaged or for another processor, which the loader skips too.
 * It reads a few kilobytes, whatever the file's size. */
bool elf_read(struct pool *pool, const char *path, struct elf *elf);
bool elf_read_sections(struct pool *pool, const char *path, section_list *sections);
