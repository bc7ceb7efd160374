/* Writes what envfix records about a prefix: its manifest, its request, its packages, the list of
 * envfix's own files, and its entry in the registry. env/ reads them. */
#pragma once

#include "env/environment.h"
#include "env/own_files.h"
#include "env/record.h"

/* The content of ENVIRONMENT_MANIFEST. The pool owns it. */
cJSON *environment_manifest(struct pool *pool, const char *prefix, const struct stack *stack);

/* Merges `request` into the prefix's. The recorded project and options stay unless `replaces`. */
bool request_add(const char *prefix, const struct request *request, bool replaces,
                 struct error *err);

bool record_save(const char *prefix, const struct record *record, struct error *err);

bool own_files_save(const char *root, own_file_list files, struct error *err);
/* Writes the list for a prefix from the first release, which has none. */
bool own_files_migrate(const char *root, struct error *err);
/* Notes that envfix itself has rewritten a listed file with that text. */
bool own_files_update_hash(const char *root, const char *path, const char *text, struct error *err);

/* Keeps other processes from changing the prefix until the pool is released. */
bool registry_lock(struct pool *pool, const char *home, const char *prefix, struct error *err);
/* `checked_on` identifies the machine on which the prefix last passed `verify`, or is NULL. */
bool registry_record(const char *home, const char *prefix, const char *checked_on,
                     struct error *err);
/* Records a prefix that has no entry yet, so that what a killed install leaves can be found. */
bool registry_mark_building(const char *home, const char *prefix, struct error *err);
/* After a removal. If the user's files remain there, the entry stays to say whose folder it is. */
bool registry_forget(const char *home, const char *prefix, struct error *err);
