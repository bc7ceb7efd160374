#include "fetch/channel.h"

#include "base/path.h"
#include "fetch/client.h"
#include "fetch/http.h"
#include "fetch/local.h"
#include "format/requirement.h"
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

struct choice {
    struct pool *pool;
    const struct package *package;
    cJSON *best;
    struct text window; /* of an index, which can be hundreds of megabytes */
};

static const char *text_in(const cJSON *record, const char *key)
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

static void consider(struct choice *choice, const char *file, const cJSON *record)
{
    const struct package *package = choice->package;
    const char *subdir = text_in(record, "subdir");
    if (!file || !text_equal(text_in(record, "name"), package->name) ||
        !text_equal(text_in(record, "version"), package->version) || !text_in(record, "sha256") ||
        (subdir && !text_equal(subdir, package->subdir)) ||
        !suits_toolkit(record, package->toolkit) ||
        (choice->best && build_number(record) < build_number(choice->best)))
        return;
    struct package found = {.entry.node = record};
    choice->best = json_new_document(choice->pool);
    package_put_conda_record(choice->best, &found);
    json_put_string(choice->best, "file", file);
    json_put_string(choice->best, "source", package_source_id(package->source));
    if (!subdir)
        json_put_string(choice->best, "subdir", package->subdir);
    double size = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(record, "size"));
    cJSON_AddNumberToObject(choice->best, "unpacked_size", size * MAX_GROWTH_FACTOR);
}

/* Parses only the records whose file names fit. An empty piece is the end. */
static void scan_index(void *context, const char *bytes, size_t length)
{
    SCOPED_POOL(scratch);
    struct choice *choice = context;
    struct text *window = &choice->window;
    text_add_bytes(window, bytes, length);
    if (length && window->length <= MAX_RECORD_BYTES)
        return;
    const char *key =
        text_format(scratch, "\"%s-%s-", choice->package->name, choice->package->version);
    const char *open_end = text_string(window) + window->length - (length ? MAX_RECORD_BYTES : 0);
    for (const char *at = window->data; (at = strstr(at, key)) && at < open_end; at++) {
        const char *file = text_slice(scratch, at + 1, strcspn(at + 1, "\""));
        const char *value = at + 1 + strlen(file);
        cJSON *record = cJSON_Parse(value + strspn(value, "\":" TEXT_SPACE));
        consider(choice, file, record);
        cJSON_Delete(record);
    }
    text_drop_front(window, (size_t)(open_end - window->data));
}

static bool read_channel(struct choice *choice, const struct store *store,
                         const struct network *network, const char *location, struct error *err)
{
    static const char *const names[] = {"repodata.json.zst", "repodata.json"};
    SCOPED_POOL(scratch);
    const char *draft = path_join(scratch, store_scratch(scratch, store, err), "index");
    const char *folder = path_join(scratch, location, choice->package->subdir);
    for (size_t i = 0; draft && i < COUNT_OF(names); i++) {
        struct http_download job = {
            .url = path_join(scratch, folder, names[i]),
            .path = draft,
            .progress = progress_start(scratch, text_format(scratch, "fetch %s", names[i]), 0)};
        bool is_remote = url_is_remote(location);
        if (is_remote ? http_download(network, &job, err) : fs_is_file(job.url))
            return unpack_stream(is_remote ? draft : job.url, scan_index, choice, err);
        if (is_remote && (err->code != ERROR_NO_ARCHIVE || !fs_remove(draft, err)))
            return false;
    }
    return draft != NULL;
}

static bool read_archive(struct choice *choice, const char *path, struct error *err)
{
    SCOPED_POOL(scratch);
    struct archive_listing listing;
    struct digest digest;
    struct json index;
    log_info("Reading %s.", path);
    if (!unpack_list(scratch, path, "index.json", &listing, err) ||
        !json_parse(scratch, path, listing.text, &index, err) || !file_digest(path, &digest, err))
        return false;
    cJSON *record = (cJSON *)index.node;
    json_put_string(record, "sha256", digest.hex);
    json_put_count(record, "size", fs_inspect_target(path).size);
    consider(choice, path_name(path), record);
    return true;
}

static bool read_archives(struct choice *choice, struct strings places, struct error *err)
{
    struct pool *pool = choice->pool;
    const struct package *package = choice->package;
    struct strings patterns = {0};
    STRINGS_ADD(pool, &patterns,
                text_format(pool, "%s-%s-*.conda", package->name, package->version),
                text_format(pool, "%s-%s-*.tar.bz2", package->name, package->version));
    EACH (place, places) {
        struct strings found = local_find(pool, *place, patterns);
        EACH (path, found)
            if (!read_archive(choice, *path, err))
                return false;
    }
    return true;
}

static bool ask_client(struct choice *choice, const struct store *store, struct strings client,
                       struct error *err)
{
    SCOPED_POOL(scratch);
    struct json records;
    if (!client_resolve(scratch, store, client, choice->package, &records, err))
        return false;
    const cJSON *record;
    cJSON_ArrayForEach (record, records.node)
        consider(choice, text_in(record, "fn"), record);
    return true;
}

cJSON *channel_look_up(struct pool *pool, const struct store *store, const struct sources *sources,
                       const struct package *package, struct error *err)
{
    const struct route *route = &sources->routes[SOURCE_CONDA_FORGE];
    struct choice choice = {pool, package, .window = {.pool = pool}};
    if (!read_archives(&choice, sources->chosen_paths, err))
        return NULL;
    EACH (mirror, route->mirrors) {
        if (choice.best || read_channel(&choice, store, &route->network, mirror->location, err))
            continue;
        if (mirror->chosen || err->code == ERROR_CANCELLED)
            return NULL;
        log_warning("%s", err->message);
    }
    if (!choice.best && route->client.count && !ask_client(&choice, store, route->client, err))
        return NULL;
    if (!choice.best) {
        error_set(err, ERROR_NO_ARCHIVE, "no source has %s %s for %s", package->name,
                  package->version, package->subdir);
        error_hint(err, "Choose another --mirror, name its archive with --from, or install with "
                        "your own --cuda and --cudnn.");
    }
    return choice.best;
}
