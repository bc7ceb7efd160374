#include "fetch/mirror.h"

#include "base/path.h"
#include "fetch/http.h"
#include "fetch/streaming.h"
#include "format/simple_index.h"
#include "format/url.h"
#include "util/file.h"
#include "util/log.h"

#include <string.h>

static char *not_found(const char *location, const char *file, struct error *err)
{
    SCOPED_POOL(scratch);
    error_set(err, ERROR_NO_ARCHIVE, "%s does not have %s", url_redact(scratch, location), file);
    return NULL;
}

static char *find_in_folder(struct pool *pool, const char *folder, const char *file,
                            struct error *err)
{
    const char *index = path_join(pool, folder, "index.html");
    const char *page = fs_is_file(index) ? file_read_text(pool, index, err) : NULL;
    const char *link = page ? simple_index_find(pool, page, file) : NULL;
    if (!link)
        link = url_encode(pool, file);
    size_t length = strcspn(link, "#");
    const char *path =
        path_join(pool, fs_resolve(pool, folder), url_decode(pool, text_slice(pool, link, length)));
    if (!fs_is_file(path))
        return NULL;
    return text_format(pool, "%s%s", url_from_path(pool, path), link + length);
}

char *mirror_find(struct pool *pool, const struct network *network, const char *location,
                  const struct package *package, const char *file, struct error *err)
{
    bool is_conda = package->source == SOURCE_CONDA_FORGE;
    const char *folder = path_join(
        pool, location, is_conda ? package->subdir : simple_index_project(pool, package->name));
    if (!url_is_remote(location)) {
        char *url = find_in_folder(pool, folder, file, err);
        return url ? url : not_found(location, file, err);
    }
    if (is_conda)
        return path_join(pool, folder, url_encode(pool, file));

    /* An index may keep its files anywhere, so the project's page has to say where. */
    struct http_page page;
    if (!http_get_page(pool, network, path_join(pool, folder, ""), &page, err))
        return err->code == ERROR_NO_ARCHIVE ? not_found(location, file, err) : NULL;
    const char *link = simple_index_find(pool, page.text, file);
    if (!link)
        return not_found(location, file, err);
    const char *url = url_resolve(pool, page.url, link);
    if (url && url_is_remote(url))
        return text_format(pool, "%s%s", url_inherit_credentials(pool, url, location),
                           link + strcspn(link, "#"));
    error_set(err, ERROR_NETWORK, "%s has a malformed link to %s", url_redact(pool, location),
              file);
    return NULL;
}

static bool save_archive(const struct store *store, const struct network *network,
                         struct download job, const struct package *package, struct error *err)
{
    SCOPED_POOL(scratch);
    if (!download_file(network, &job, err))
        return false;
    /* The bad bytes may be those of an earlier transfer, so the download starts over once. */
    if (job.resumed && !text_equal(job.digest.hex, package->sha256)) {
        if (!fs_remove(job.path, err))
            return false;
        if (!download_file(network, &job, err))
            return false;
    }
    if (!store_check_hash(package, job.digest.hex, url_redact(scratch, job.url), err))
        return false;
    return store_commit(store, package, job.path, err);
}

static bool download(const struct store *store, const struct network *network, const char *url,
                     const struct package *package, bool needs_archive, struct error *err)
{
    SCOPED_POOL(scratch);
    struct download job = {
        .url = url,
        .path = store_partial_path(scratch, store, package),
        .size = package->size,
        .progress =
            progress_start(scratch, text_format(scratch, "fetch %s", package->name), package->size),
    };
    bool ok = false;
    needs_archive |= !streaming_suits(package);
    if (!needs_archive) {
        ok = streaming_fetch(store, network, job, package, err);
        needs_archive = !ok && err->code == ERROR_BAD_ARCHIVE;
        if (needs_archive)
            log_detail("%s; fetching the whole archive first", err->message);
    }
    if (needs_archive)
        ok = save_archive(store, network, job, package, err);
    if (ok)
        progress_report(job.progress);
    else if (err->code == ERROR_WRONG_HASH || fs_inspect(job.path).size == 0)
        file_remove_later(scratch, job.path);
    return ok;
}

bool mirror_fetch(const struct store *store, const struct network *network, const char *location,
                  const struct package *package, bool needs_archive, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *link = mirror_find(scratch, network, location, package, package->file, err);
    if (!link)
        return false;
    const char *url = text_slice(scratch, link, strcspn(link, "#"));
    if (!url_is_remote(url))
        return store_copy_in(store, package, url_to_path(scratch, url), err);
    if (download(store, network, url, package, needs_archive, err))
        return true;
    if (err->code == ERROR_NO_ARCHIVE)
        not_found(location, package->file, err);
    return false;
}
