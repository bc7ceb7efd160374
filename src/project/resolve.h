/* Turns what a project declares and imports into lines for pip that suit one stack. */
#pragma once

#include "project/dependencies.h"

struct dependencies resolve_dependencies(const struct project *project,
                                         struct dependency_target target);
