/* Installs the start-up hook (files/hook.py), whose settings apply however Python is started. */
#pragma once

#include "env/environment.h"
#include "install/staging.h"

/* Paths are absolute, or relative to the prefix. Memory growth is always turned on. */
bool hook_install(struct staging *staging, struct hook_settings settings, struct error *err);
