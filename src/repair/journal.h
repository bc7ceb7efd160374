/* Changes an environment's files so that the change can be undone, or finished if interrupted.
 *
 *   ROOT/lib/envfix/journal/N/
 *       new/           the files to put in place, laid out as under ROOT
 *       journal.json   each path, whether it was there, and what it becomes
 *       saved/INDEX    what was there
 *
 * Files only ever move by rename, so nothing is written through a hard link, and an undo gives back
 * the very same files. The caller keeps other processes away from ROOT. */
#pragma once

#include "base/error.h"

/* Finishes a change or an undo that was cut short, and drops one that never began. `restored`
 * counts the paths of such an undo. */
bool journal_recover(const char *root, size_t *restored, struct error *err);

/* Returns the folder to fill, or NULL. Unless it is committed, the pool's release removes it. */
char *journal_begin(struct pool *pool, const char *root, struct error *err);
/* Puts that folder's files in place, and removes the `removals`, which are absolute paths. */
bool journal_commit(const char *root, struct strings removals, struct error *err);

/* Whether there is a change to undo. */
bool journal_has_changes(const char *root);
/* Undoes the latest change, and counts its paths. Refuses if one of them has changed since. */
bool journal_undo(const char *root, size_t *count, struct error *err);
