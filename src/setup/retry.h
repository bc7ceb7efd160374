/* When a project's main code fails the proof with the versions that its files suggested, tries
 * a few other days and releases of TensorFlow. */
#pragma once

#include "setup/setup.h"

/* Call it after setup_add_requirements. `setup` becomes the first try that works, or else is made
 * anew as it was. It does nothing if the user, a lock or an earlier install chose the versions. */
bool retry_project(struct setup *setup, struct error *err);
