#include "fetch/pin.h"

#include "base/path.h"
#include "fetch/channel.h"
#include "fetch/download.h"
#include "fetch/mirror.h"
#include "format/simple_index.h"
#include "format/url.h"
#include "format/version.h"
#include "store/unpack.h"
#include "util/file.h"
#include "util/log.h"

#include <string.h>

/* Where a source has the wheel. */
struct found_wheel {
    const char *file;
    const char *location; /* an address or a path */
    const char *sha256;   /* as the index gives it, or NULL */
};

/* "nvidia_tensorflow-1.15.5+nv22.12-*-cp38-*": the first * is a build number. */
static const char *file_pattern(struct pool *pool, const struct package *package)
{
    return text_format(pool, "%s-%s*-cp%s-*linux*_x86_64.whl",
                       text_replace(pool, package->name, "-", "_"), package->version,
                       text_replace(pool, package->python, ".", ""));
}

static bool find_on_disk(struct pool *pool, struct strings places, const char *pattern,
                         struct found_wheel *wheel)
{
    EACH (place, places) {
        struct strings found = sources_find_local(pool, *place, STRINGS(pattern));
        if (found.count) {
            *wheel =
                (struct found_wheel){.file = path_name(found.items[0]), .location = found.items[0]};
            return true;
        }
    }
    return false;
}

static bool locate_wheel(struct pool *pool, const struct sources *sources,
                         const struct package *package, struct found_wheel *wheel,
                         struct error *err)
{
    const struct route *route = &sources->routes[package->source];
    const char *pattern = file_pattern(pool, package);
    if (find_on_disk(pool, sources->chosen_paths, pattern, wheel) ||
        find_on_disk(pool, sources->caches, pattern, wheel))
        return true;

    error_set(err, ERROR_NO_ARCHIVE, "%s is not on this machine", pattern);
    EACH (mirror, route->mirrors) {
        const char *link =
            mirror_find(pool, &route->network, mirror->location, package, pattern, err);
        if (link) {
            const char *location = text_slice(pool, link, strcspn(link, "#"));
            *wheel =
                (struct found_wheel){.file = simple_index_file(pool, link),
                                     .location = url_to_path(pool, location),
                                     .sha256 = text_after(link + strlen(location), "#sha256=")};
            return true;
        }
        if (err->code == ERROR_CANCELLED || (mirror->chosen && err->code != ERROR_NO_ARCHIVE))
            return false;
    }
    return false;
}

static bool download_wheel(const struct store *store, const struct network *network,
                           struct found_wheel wheel, const char *temporary, struct digest *digest,
                           struct error *err)
{
    SCOPED_POOL(scratch);
    if (!url_is_remote(wheel.location)) {
        if (!file_copy(wheel.location, temporary, err))
            return false;
        return file_digest(temporary, digest, err);
    }

    /* With no hash yet, the file's name identifies a download to resume. */
    struct digest key = sha256_of(wheel.file, strlen(wheel.file));
    struct download job = {
        .url = wheel.location,
        .path = store_partial_path(scratch, store, &(struct package){.sha256 = key.hex}),
        .progress = progress_start(scratch, text_format(scratch, "fetch %s", wheel.file), 0),
    };
    if (!download_file(network, &job, err))
        return false;
    *digest = job.digest;
    return fs_rename(job.path, temporary, err);
}

static bool hint_without_index(const struct package *package, struct error *err)
{
    SCOPED_POOL(scratch);
    if (err->code != ERROR_NETWORK && err->code != ERROR_NO_ARCHIVE)
        return false;
    return error_hint(err,
                      "%s comes from NVIDIA's own index. Where that cannot be reached, get its "
                      "wheel elsewhere, and name it with --from. Or take the relay, which needs "
                      "nothing from there: envfix install tf%s --build " BUILD_RELAY,
                      package->name, version_minor(scratch, package->version));
}

static bool pin_wheel(const struct store *store, const struct sources *sources,
                      struct package package, const char *record, struct error *err)
{
    SCOPED_POOL(scratch);
    struct found_wheel wheel = {.file = "", .location = ""};
    struct digest digest;
    struct archive_listing listing;
    const char *temporary = path_join(scratch, store_scratch(scratch, store, err), "wheel");
    http_start();
    if (!temporary)
        return false;
    if (!locate_wheel(scratch, sources, &package, &wheel, err))
        return hint_without_index(&package, err);
    if (!download_wheel(store, &sources->routes[package.source].network, wheel, temporary, &digest,
                        err))
        return hint_without_index(&package, err);

    const char *origin = url_redact(scratch, wheel.location);
    if (wheel.sha256 && !text_equal(wheel.sha256, digest.hex)) {
        error_set(err, ERROR_WRONG_HASH,
                  "%s has the wrong SHA-256 hash: %s, where its index says %s", origin, digest.hex,
                  wheel.sha256);
        return error_hint(err, "That copy is damaged, and was not used. Try again.");
    }
    if (!unpack_list(scratch, temporary, "", &listing, err))
        return error_wrap(err, "cannot read %s", origin);
    package.file = wheel.file;
    package.sha256 = digest.hex;
    package.size = fs_inspect(temporary).size;

    cJSON *entry = json_new_document(scratch);
    package_put(entry, &package);
    json_put_count(entry, "unpacked_size", listing.unpacked_size);
    log_info("Pinned %s at SHA-256 %s%s.", package.file, package.sha256,
             wheel.sha256 ? "" : ", which its source did not state");
    if (!store_commit(store, &package, temporary, err))
        return false;
    return json_save(record, entry, err);
}

static bool pin_conda_package(const struct store *store, const struct sources *sources,
                              struct package package, const char *record, struct error *err)
{
    SCOPED_POOL(scratch);
    struct json entry;
    http_start();
    const cJSON *found = channel_look_up(scratch, store, sources, &package, err);
    const char *origin = text_format(scratch, "the record of %s", package.name);
    if (!found || !json_parse(scratch, origin, json_print(scratch, found, false), &entry, err))
        return false;
    package = package_read(entry, NULL);
    if (!json_check(entry, err))
        return false;
    log_info("Pinned %s at SHA-256 %s.", package.file, package.sha256);
    return json_save(record, found, err);
}

static bool pin_package(struct pool *pool, const struct store *store, const struct sources *sources,
                        struct package *package, struct error *err)
{
    SCOPED_POOL(locked_pin);
    const char *record = store_pin_path(pool, store, package);
    struct json entry;
    if (!file_lock(locked_pin, text_format(locked_pin, "%s.lock", record), FS_LOCK_EXCLUSIVE, err))
        return false;
    if (!fs_is_file(record)) {
        bool is_pinned = package_is_wheel(package)
                             ? pin_wheel(store, sources, *package, record, err)
                             : pin_conda_package(store, sources, *package, record, err);
        if (!is_pinned)
            return false;
    }
    if (!json_load(pool, record, &entry, err))
        return false;
    json_expect_format(entry);
    json_string(json_get(entry, "sha256"));
    *package = package_read(entry, package->python);
    if (json_check(entry, err))
        return true;
    return error_hint(err, "Delete that file, and envfix pins the wheel afresh.");
}

const struct lock *pin_lock(struct pool *pool, const struct store *store,
                            const struct sources *sources, const struct lock *lock,
                            struct error *err)
{
    struct lock draft = *lock;
    draft.engine = lock->engine ? pin_lock(pool, store, sources, lock->engine, err) : NULL;
    if (lock->engine && !draft.engine)
        return NULL;
    for (size_t i = 0; i < COMPONENT_COUNT; i++) {
        draft.components[i].packages = (package_list){0};
        EACH (locked, lock->components[i].packages) {
            struct package package = *locked;
            if (!package.sha256 && !pin_package(pool, store, sources, &package, err))
                return NULL;
            LIST_ADD(pool, &draft.components[i].packages, package);
        }
    }
    return lock_new(pool, &draft);
}
