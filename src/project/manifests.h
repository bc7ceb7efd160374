/* Dependencies in configuration files. One that cannot be parsed becomes a complaint. */
#pragma once

#include "project/project.h"

/* pyproject.toml, in the standard form or Poetry's, and Pipfile. */
void manifests_read_toml(struct project *project, const char *file);
void manifests_read_setup_cfg(struct project *project, const char *file);
/* environment.yml. Other YAML files are ignored. */
void manifests_read_conda(struct project *project, const char *file);
