/* Reads the central directory that ends a ZIP file. libarchive cannot, unless it may then go back
 * to the entries. */
#pragma once

#include "base/text.h"

struct zip_record {
    const char *name;
    bool is_special; /* neither a file nor a folder whose name ends in a slash */
    bool is_executable;
};

typedef LIST(struct zip_record) zip_record_list;

/* `bytes` is the end of the file, from somewhere after the last entry's data. False unless that
 * holds exactly one whole directory. */
bool zip_directory_parse(struct pool *pool, const char *bytes, size_t length,
                         zip_record_list *records);
