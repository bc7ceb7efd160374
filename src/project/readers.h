/* The readers of each kind of file in a project. Each adds what it finds to the project, and adds
 * a file that it cannot parse to the project's `skipped`. */
#pragma once

#include "project/project.h"

/* Reads a script or notebook for claims and hazards, and appends every import to `imports`. */
void code_read(struct project *project, const char *file, import_list *imports);

/* Picks the files that count among those that declare dependencies, and adds needs and claims. */
void declared_read(struct project *project, struct strings files);

/* pyproject.toml, in the standard form or Poetry's, and Pipfile. */
void manifests_read_toml(struct project *project, const char *file);
void manifests_read_setup_cfg(struct project *project, const char *file);
/* environment.yml. Other YAML files are ignored. */
void manifests_read_conda(struct project *project, const char *file);

/* These add a claim for each version stated in passing, such as "tested with TensorFlow 1.12". */
void notes_read(struct project *project, const char *file);
void notes_read_line(struct project *project, const char *file, size_t number, const char *line);
/* For a line that a shell or a notebook runs. It also adds a hazard for CUDA_VISIBLE_DEVICES. */
void notes_read_command(struct project *project, const char *file, size_t number, const char *line);
