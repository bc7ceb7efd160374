/* The files that envfix has put in a prefix apart from those that the packages' records list: its
 * settings, licences, XLA's tools, and the records themselves. etc/envfix/files.json names them. */
#pragma once

#include "base/error.h"

#define OWN_FILES "etc/envfix/files.json"

/* In site-packages. It names a project's folders, and is treated like an editable install. */
#define PROJECT_PATHS "envfix_project.pth"

struct own_file {
    const char *path; /* from the prefix */
    /* As envfix last wrote it. NULL for a link, and "" when it is known to have changed since. In a
     * prefix with no list it is NULL too, and only the file's time tells. */
    const char *sha256;
    const char *original; /* of a settings file, the text that the stack gave it; or NULL */
};

typedef LIST(struct own_file) own_file_list;

/* A prefix from the first release has no list, so its files are told by their names. */
own_file_list own_files_read(struct pool *pool, const char *root);

/* NULL when it is not listed. */
struct own_file *own_files_find(own_file_list files, const char *path);

/* Whether nobody but envfix has written the file. */
bool own_files_is_unchanged(const char *root, const struct own_file *file);

/* The files that the first release would have listed, found by their names. */
own_file_list own_files_guess(struct pool *pool, const char *root);

/* The files that envfix writes and the user may edit. Paths are from the prefix. */
struct strings own_files_settings(struct pool *pool, const char *site_packages);
