/* Writes a mirror folder, which envfix, conda clients and pip can use directly or over HTTP.
 *
 *   envfix-mirror.json     marks the folder as envfix's, and lists its packages
 *   conda-forge/SUBDIR/    archives and repodata.json
 *   pypi/simple/PROJECT/   wheels and index.html
 */
#pragma once

#include "store/store.h"

/* Fails when writing a mirror there would overwrite what envfix did not make. */
bool export_check_folder(const char *folder, struct error *err);

/* The packages of which the folder has no good copy. */
package_list export_missing(struct pool *pool, const char *folder, package_list packages);

/* Copies `missing` from the store, and indexes `packages` along with what was there before. */
bool export_mirror(const struct store *store, const char *folder, package_list packages,
                   package_list missing, struct error *err);
