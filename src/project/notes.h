/* Finds versions that a project states in passing, such as "tested with TensorFlow 1.12". */
#pragma once

#include "project/project.h"

/* These add a claim for each version in a file, or in one line of it. */
void notes_read(struct project *project, const char *file);
void notes_read_line(struct project *project, const char *file, size_t number, const char *line);
/* For a line that a shell or a notebook runs. It also adds a hazard for CUDA_VISIBLE_DEVICES. */
void notes_read_command(struct project *project, const char *file, size_t number, const char *line);
