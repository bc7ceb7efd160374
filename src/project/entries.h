/* A package as Poetry, Pipenv and uv describe it in TOML: a range, or a table with a version, a
 * source and conditions. */
#pragma once

#include "format/toml.h"
#include "project/project.h"

/* The file's top table. It is empty, and `skipped` says why, if the file cannot be read. */
struct toml_node entries_read_file(struct project *project, const char *file);

/* Whether the node is a string. Another value adds to `skipped`, since TOML reads 3.10 as 3.1. */
bool entries_expect_string(struct project *project, const char *file, struct toml_node node);

/* The address or path in the table's git, url, path or file key, as pip takes it; or NULL. */
const char *entries_source(struct pool *pool, struct toml_node entry);

/* Returns false, and adds to `skipped`, for an entry that cannot be used. */
bool entries_parse(struct project *project, const char *file, const char *name,
                   struct toml_node entry, struct need *need);
