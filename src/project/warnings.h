/* A project's hazards, as findings. */
#pragma once

#include "cause/finding.h"
#include "project/project.h"

/* `cuda` is the version that the environment has, or NULL. The project's pool owns the text. */
finding_list warnings_for(const struct project *project, const char *cuda);
