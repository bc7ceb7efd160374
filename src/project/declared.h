/* Reads the dependencies that a project declares, in any of the usual kinds of file. */
#pragma once

#include "project/project.h"

/* Picks the files that count, and adds to the project's needs and claims. */
void declared_read(struct project *project, struct strings files);
