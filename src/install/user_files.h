/* Moves the user's files out of a prefix that is about to be deleted. */
#pragma once

#include "base/error.h"

/* At the top of a prefix. Each rebuild or removal that sets files aside gets a numbered folder in
 * it, where they have the paths that they had in the prefix. */
#define SET_ASIDE_FOLDER "envfix-kept"

struct set_aside_package {
    const char *name;
    const char *version;
    const char *reason;
    bool needs_pip; /* pip installed it, and the stack has nothing in its place */
};

/* What became of the user's things. The pool owns the strings, and paths are from the prefix. */
struct kept {
    struct pool *pool;
    struct strings in_place;  /* files, and whole folders, that are where they were */
    struct strings set_aside; /* files, by their new paths */
    LIST(struct set_aside_package) packages;
    const char *folder; /* where those packages are */
};

/* The first numbered folder that `root` does not have. */
char *user_files_next_folder(struct pool *pool, const char *root);

/* Maps a path below the site-packages `from` to the same path below `to`. Others stay the same. */
const char *user_files_translate(struct pool *pool, const char *path, const char *from,
                                 const char *to);

/* Moves `file` to `folder`/`path` in the prefix, adding ".kept" while that name is taken. */
bool user_files_set_aside(const char *file, const char *prefix, const char *folder,
                          const char *path, struct kept *kept, struct error *err);

/* Moves all that the user made or edited from `old` into `prefix`, which may be absent. An edited
 * file is set aside, as is one whose place is taken. What then remains in `old` may be deleted.
 * A call that is cut short can be repeated. */
bool user_files_rescue(const char *old, const char *prefix, struct kept *kept, struct error *err);
