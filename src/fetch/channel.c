#include "fetch/channel.h"

#include "base/path.h"
#include "fetch/client.h"
#include "fetch/download.h"
#include "format/url.h"
#include "store/unpack.h"
#include "util/file.h"
#include "util/log.h"

#include <string.h>

enum {
    MAX_RECORD_BYTES = 16 << 10,
    /* An index does not say how large a package unpacks. CUDA's grow to under three times. */
    MAX_GROWTH_FACTOR = 4,
};

/* The search for one package's record. */
struct lookup {
    struct pool *pool;
    const struct package *package;
    cJSON *best;
    struct text window; /* of an index, which can be hundreds of megabytes */
};

static const char *record_string(const cJSON *record, const char *key)
{
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(record, key));
}

static double build_number(const cJSON *record)
{
    const cJSON *number = cJSON_GetObjectItemCaseSensitive(record, "build_number");
    return cJSON_IsNumber(number) ? number->valuedouble : 0;
}

/* One version of cuDNN has a build for each toolkit. */
static bool suits_toolkit(const cJSON *record, const char *toolkit)
{
    const cJSON *need;
    cJSON_ArrayForEach (need, cJSON_GetObjectItemCaseSensitive(record, "depends")) {
        const char *range =
            cJSON_IsString(need) ? text_after(need->valuestring, "cudatoolkit ") : NULL;
        if (toolkit && range)
            return requirement_conda_allows(range, toolkit);
    }
    return !toolkit;
}

static bool record_matches(const cJSON *record, const struct package *package)
{
    const char *subdir = record_string(record, "subdir");
    return text_equal(record_string(record, "name"), package->name) &&
           text_equal(record_string(record, "version"), package->version) &&
           (!subdir || text_equal(subdir, package->subdir)) && record_string(record, "sha256") &&
           suits_toolkit(record, package->toolkit);
}

/* Keeps the matching record with the highest build number. */
static void consider_record(struct lookup *lookup, const char *file, const cJSON *record)
{
    const struct package *package = lookup->package;
    if (!file || !record_matches(record, package) ||
        (lookup->best && build_number(record) < build_number(lookup->best)))
        return;
    lookup->best = json_new_document(lookup->pool);
    package_put_conda_record(lookup->best, &(struct package){.entry.node = record});
    json_put_string(lookup->best, "file", file);
    json_put_string(lookup->best, "source", package_source_id(package->source));
    if (!record_string(record, "subdir"))
        json_put_string(lookup->best, "subdir", package->subdir);
    double size = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(record, "size"));
    cJSON_AddNumberToObject(lookup->best, "unpacked_size", size * MAX_GROWTH_FACTOR);
}

/* Parses only the records whose keys start with the package's name and version. The window's tail
 * may hold an incomplete record, so it waits for the next piece, or for the empty last one. */
static void scan_index(void *context, const char *bytes, size_t length)
{
    SCOPED_POOL(scratch);
    struct lookup *lookup = context;
    struct text *window = &lookup->window;
    text_add_bytes(window, bytes, length);
    if (length && window->length <= MAX_RECORD_BYTES)
        return;
    const char *key =
        text_format(scratch, "\"%s-%s-", lookup->package->name, lookup->package->version);
    const char *scan_end = text_string(window) + window->length - (length ? MAX_RECORD_BYTES : 0);
    for (const char *at = window->data; (at = strstr(at, key)) && at < scan_end; at++) {
        const char *file = text_slice(scratch, at + 1, strcspn(at + 1, "\""));
        const char *value = at + 1 + strlen(file);
        cJSON *record = cJSON_Parse(value + strspn(value, "\":" TEXT_SPACE));
        consider_record(lookup, file, record);
        cJSON_Delete(record);
    }
    text_drop_front(window, (size_t)(scan_end - window->data));
}

static bool read_channel(struct lookup *lookup, const struct store *store,
                         const struct network *network, const char *location, struct error *err)
{
    static const char *const names[] = {"repodata.json.zst", "repodata.json"};
    SCOPED_POOL(scratch);
    const char *temporary = path_join(scratch, store_scratch(scratch, store, err), "index");
    const char *folder = path_join(scratch, location, lookup->package->subdir);
    if (!temporary)
        return false;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct download job = {
            .url = path_join(scratch, folder, names[i]),
            .path = temporary,
            .progress = progress_start(scratch, text_format(scratch, "fetch %s", names[i]), 0)};
        if (!url_is_remote(location)) {
            if (fs_is_file(job.url))
                return unpack_stream(job.url, scan_index, lookup, err);
        } else if (download_file(network, &job, err)) {
            return unpack_stream(temporary, scan_index, lookup, err);
        } else if (err->code != ERROR_NO_ARCHIVE || !fs_remove(temporary, err)) {
            return false;
        }
    }
    return true;
}

static bool read_archive(struct lookup *lookup, const char *path, struct error *err)
{
    SCOPED_POOL(scratch);
    struct archive_listing listing;
    struct digest digest;
    struct json index;
    log_info("Reading %s.", path);
    if (!unpack_list(scratch, path, "index.json", &listing, err))
        return false;
    if (!json_parse(scratch, path, listing.text, &index, err) || !file_digest(path, &digest, err))
        return false;
    cJSON *record = (cJSON *)index.node;
    json_put_string(record, "sha256", digest.hex);
    json_put_count(record, "size", fs_inspect_target(path).size);
    consider_record(lookup, path_name(path), record);
    return true;
}

static bool read_archives(struct lookup *lookup, struct strings paths, struct error *err)
{
    struct pool *pool = lookup->pool;
    const struct package *package = lookup->package;
    struct strings patterns =
        STRINGS(text_format(pool, "%s-%s-*.conda", package->name, package->version),
                text_format(pool, "%s-%s-*.tar.bz2", package->name, package->version));
    EACH (place, paths) {
        EACH (path, sources_find_local(pool, *place, patterns))
            if (!read_archive(lookup, *path, err))
                return false;
    }
    return true;
}

static bool query_client(struct lookup *lookup, const struct store *store, struct strings client,
                         struct error *err)
{
    SCOPED_POOL(scratch);
    struct json records;
    if (!client_resolve(scratch, store, client, lookup->package, &records, err))
        return false;
    const cJSON *record;
    cJSON_ArrayForEach (record, records.node)
        consider_record(lookup, record_string(record, "fn"), record);
    return true;
}

cJSON *channel_look_up(struct pool *pool, const struct store *store, const struct sources *sources,
                       const struct package *package, struct error *err)
{
    const struct route *route = &sources->routes[SOURCE_CONDA_FORGE];
    struct lookup lookup = {.pool = pool, .package = package, .window.pool = pool};
    if (!read_archives(&lookup, sources->chosen_paths, err))
        return NULL;
    EACH (mirror, route->mirrors) {
        if (lookup.best || read_channel(&lookup, store, &route->network, mirror->location, err))
            continue;
        if (mirror->chosen || err->code == ERROR_CANCELLED)
            return NULL;
        log_warning("%s", err->message);
    }
    if (!lookup.best && route->client.count && !query_client(&lookup, store, route->client, err))
        return NULL;
    if (!lookup.best) {
        error_set(err, ERROR_NO_ARCHIVE, "no source has %s %s for %s", package->name,
                  package->version, package->subdir);
        error_hint(err, "Choose another --mirror, name its archive with --from, or install with "
                        "your own --cuda and --cudnn.");
    }
    return lookup.best;
}
