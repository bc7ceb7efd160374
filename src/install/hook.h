/* The start-up hook (files/hook.py) and its settings, which apply however Python is started. */
#pragma once

#include "install/staging.h"

/* In site-packages. */
#define HOOK_TRIGGER "envfix.pth"
#define HOOK_SETTINGS "_envfix.cfg"

struct hook_settings {
    struct strings variables; /* "NAME=VALUE"; a value that the user has set wins */
    struct strings libraries; /* to load before TensorFlow */
    const char *xla;          /* the folder with nvvm/libdevice and bin/ptxas, or NULL */
    bool isolates;            /* it takes the user's own site-packages off the path */
};

/* Paths are absolute, or relative to the prefix. Memory growth is always turned on. */
bool hook_install(struct staging *staging, struct hook_settings settings, struct error *err);

/* What the hook in that folder will do, with absolute paths. Empty when there is no hook. */
struct hook_settings hook_read(struct pool *pool, const char *site_packages);
