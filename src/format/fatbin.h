/* Which GPUs a library has code for, from the containers that nvcc puts in it. */
#pragma once

#include "format/binary.h"

/* Compute capabilities, such as "7.5", oldest first. */
struct gpu_code {
    struct strings machine_code;
    struct strings ptx;
};

/* `sections` are those of the ELF or PE file at `path`. False when a container is damaged. It reads
 * only headers, and decompresses nothing. */
bool fatbin_read(struct pool *pool, const char *path, section_list sections, struct gpu_code *code);
