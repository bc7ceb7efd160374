#include "fetch/sources.h"

#include "base/human.h"
#include "format/url.h"
#include "host/conda.h"
#include "host/pip.h"
#include "host/user_file.h"
#include "platform/fs.h"
#include "platform/system.h"
#include "util/data.h"
#include "util/log.h"

#include <string.h>

/* micromamba's cache goes as deep as SCHEME/HOST/PATH.../CHANNEL/SUBDIR/FILE. */
enum { MAX_SEARCH_DEPTH = 8 };

/* One location for each registry. NULL where there is none. */
struct locations {
    const char *of[SOURCE_COUNT];
};

static struct locations preset_named(struct json presets, const char *name)
{
    struct locations locations = {0};
    JSON_EACH (preset, json_get(presets, "presets"))
        if (text_equal(json_string(json_get(preset, "name")), name))
            for (enum source source = 0; source < SOURCE_COUNT; source++)
                locations.of[source] =
                    json_string_or(json_get(preset, package_source_id(source)), NULL);
    return locations;
}

static bool unknown_mirror_error(struct pool *pool, struct json presets, const char *mirror,
                                 struct error *err)
{
    struct strings names = {0};
    JSON_EACH (preset, json_get(presets, "presets"))
        LIST_ADD(pool, &names, json_string(json_get(preset, "name")));
    const char *nearest = human_nearest(mirror, names);
    error_set(err, ERROR_USAGE, "the mirror %s is not an http(s) address, a folder or a preset",
              url_redact(pool, mirror));
    if (nearest)
        return error_hint(err, "Did you mean %s?", nearest);
    return error_hint(err, "The presets are %s. `envfix mirror` makes a folder.",
                      text_join(pool, names, ", "));
}

static bool resolve_mirror_option(struct pool *pool, struct json presets, const char *mirror,
                                  struct locations *locations, struct error *err)
{
    *locations = preset_named(presets, text_lower(pool, mirror));
    if (locations->of[SOURCE_CONDA_FORGE] || locations->of[SOURCE_PYPI])
        return true;
    const char *root = url_to_path(pool, mirror);
    if (!url_is_remote(root) && !fs_is_folder(root))
        return unknown_mirror_error(pool, presets, mirror, err);
    locations->of[SOURCE_CONDA_FORGE] = path_join(pool, root, "conda-forge");
    locations->of[SOURCE_PYPI] = path_join(pool, root, "pypi/simple");
    return true;
}

static void add_mirror(struct pool *pool, struct sources *sources, enum source source,
                       const char *location, bool chosen)
{
    struct route *route = &sources->routes[source];
    if (!location)
        return;
    location = url_is_remote(location) ? url_escape_credentials(pool, location)
                                       : url_to_path(pool, location);
    if (source == SOURCE_CONDA_FORGE && !sources->conda_channel)
        sources->conda_channel = location;
    if (sources->options.mode == FETCH_CLIENT ||
        (sources->options.offline && url_is_remote(location)))
        return;
    EACH (mirror, route->mirrors)
        if (text_equal(mirror->location, location))
            return;
    log_detail("%s mirror: %s", package_source_id(source), url_redact(pool, location));
    LIST_ADD(pool, &route->mirrors, {.location = location, .chosen = chosen});
}

static bool is_address_of_conda_forge(const char *channel)
{
    return (strstr(channel, "://") || path_is_absolute(channel)) &&
           (text_ends_with(channel, "/conda-forge") || text_ends_with(channel, "/conda-forge/"));
}

/* The strongest file's mirrors come first. Miniforge lists the public servers in its root's
 * mirrored_channels, so those come after every mirror that the user chose. */
static void add_conda_mirrors(struct pool *pool, struct sources *sources,
                              const struct conda_setup *conda)
{
    const char *parent_key = "custom_channels.conda-forge";
    if (!settings_last(conda->settings, parent_key))
        parent_key = "channel_alias";
    const char *parent = NULL;
    struct strings found = {0};
    struct strings from_installer = {0};
    EACH (source, conda->sources) {
        strings_add_all(pool, source->is_in_root ? &from_installer : &found,
                        settings_all(pool, source->settings, "mirrored_channels.conda-forge"));
        EACH (channel, settings_all(pool, source->settings, "channels"))
            if (is_address_of_conda_forge(*channel))
                LIST_ADD(pool, &found, *channel);
        if (!parent) {
            parent = settings_last(source->settings, parent_key);
            STRINGS_ADD(pool, &found, path_join(pool, parent, "conda-forge"));
        }
    }
    strings_add_all(pool, &found, from_installer);
    EACH (location, found)
        add_mirror(pool, sources, SOURCE_CONDA_FORGE, *location, false);
}

static struct strings setting_words(struct pool *pool, setting_list settings, const char *key)
{
    return text_split(pool, settings_last(settings, key), TEXT_SPACE);
}

static bool setting_is_one_of(struct pool *pool, const char *value, const char *words)
{
    return value && strings_contain(text_split(pool, words, " "), text_lower(pool, value));
}

static struct pip_indexes read_pip_indexes(struct pool *pool, setting_list settings)
{
    struct pip_indexes indexes = {
        .main = settings_last(settings, "index-url"),
        .extra = setting_words(pool, settings, "extra-index-url"),
        .is_off =
            setting_is_one_of(pool, settings_last(settings, "no-index"), "1 true yes on y t")};
    EACH (link, setting_words(pool, settings, "find-links"))
        LIST_ADD(pool, &indexes.links,
                 url_is_remote(*link) ? *link : url_to_path(pool, user_file_expand(pool, *link)));
    return indexes;
}

static void add_pip_mirrors(struct pool *pool, struct sources *sources)
{
    const struct pip_indexes *indexes = &sources->indexes;
    EACH (link, indexes->links)
        if (!url_is_remote(*link))
            LIST_ADD(pool, &sources->caches, *link);
    if (indexes->is_off)
        return;
    add_mirror(pool, sources, SOURCE_PYPI, indexes->main, false);
    EACH (location, indexes->extra)
        add_mirror(pool, sources, SOURCE_PYPI, *location, false);
}

/* The fallback preset is a third party, so it serves only a user with no client and no mirror. */
static void add_clients(struct pool *pool, struct sources *sources, struct json presets,
                        struct locations chosen)
{
    struct route *conda = &sources->routes[SOURCE_CONDA_FORGE];
    struct route *pypi = &sources->routes[SOURCE_PYPI];
    STRINGS_ADD(pool, &conda->client, conda_find_client(pool));
    pypi->client = pip_find_client(pool);
    pypi->may_bootstrap_pip = pypi->client.count == 0 &&
                              (!chosen.of[SOURCE_PYPI] || sources->options.mode == FETCH_CLIENT);
    if (conda->client.count == 0 && conda->mirrors.count == 0) {
        struct locations fallback =
            preset_named(presets, json_string(json_get(presets, "fallback")));
        add_mirror(pool, sources, SOURCE_CONDA_FORGE, fallback.of[SOURCE_CONDA_FORGE], false);
    }
}

/* Only conda itself can apply these, so envfix must not download in its place. */
static bool restricts_channels(struct pool *pool, setting_list settings)
{
    return settings_last(settings, "allowlist_channels") ||
           settings_last(settings, "whitelist_channels") ||
           settings_last(settings, "denylist_channels") ||
           setting_is_one_of(pool, settings_last(settings, "offline"), "true yes on 1");
}

/* A mirror folder holds NVIDIA's wheels among the others, and pip's settings may name its index. No
 * client is asked, since none can be told to fetch a file whose name is unknown. */
static void add_nvidia_route(struct pool *pool, struct sources *sources, const char *index)
{
    struct route *route = &sources->routes[SOURCE_NVIDIA];
    route->network = sources->routes[SOURCE_PYPI].network;
    LIST_ADD_ALL(pool, &route->mirrors, sources->routes[SOURCE_PYPI].mirrors);
    if (!index || sources->options.offline)
        return;
    log_detail("nvidia mirror: %s", index);
    LIST_ADD(pool, &route->mirrors, {.location = index});
}

/* Variables that Python's clients or the curl tool read, but libcurl does not. */
static struct network network_from_variables(void)
{
    struct network network = {
        .authorities = system_first_variable(
            STRINGS("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"))};
    if (!network.authorities)
        network.authorities = system_certificates();
    return network;
}

static void override(const char **choice, const char *preferred)
{
    if (preferred)
        *choice = preferred;
}

static struct network network_from_conda(struct pool *pool, setting_list settings)
{
    struct network network = network_from_variables();
    override(&network.http_proxy, settings_last(settings, "proxy_servers.http"));
    override(&network.https_proxy, settings_last(settings, "proxy_servers.https"));
    network.client_certificate = settings_last(settings, "client_ssl_cert");
    network.client_key = settings_last(settings, "client_ssl_cert_key");

    const char *verify = settings_last(settings, "ssl_verify");
    network.trust_all = setting_is_one_of(pool, verify, "false no off 0 <false>");
    if (!network.trust_all && !setting_is_one_of(pool, verify, "true yes on 1 truststore <system>"))
        override(&network.authorities, verify);
    return network;
}

static const char *path_setting(struct pool *pool, setting_list settings, const char *key)
{
    const char *path = settings_last(settings, key);
    return path ? user_file_expand(pool, path) : NULL;
}

static struct network network_from_pip(struct pool *pool, setting_list settings)
{
    struct network network = network_from_variables();
    override(&network.http_proxy, settings_last(settings, "proxy"));
    override(&network.https_proxy, settings_last(settings, "proxy"));
    override(&network.authorities, path_setting(pool, settings, "cert"));
    network.client_certificate = path_setting(pool, settings, "client-cert");
    const char *trusted = settings_last(settings, "trusted-host");
    network.trusted_hosts = text_split(pool, text_lower(pool, trusted ? trusted : ""), TEXT_SPACE);
    return network;
}

bool sources_resolve(struct pool *pool, const struct matrix *matrix, struct source_options options,
                     struct sources *sources, struct error *err)
{
    *sources = (struct sources){.options = options, .chosen_paths = options.from};
    EACH (path, options.from)
        if (fs_inspect_target(*path).kind == FS_MISSING) {
            error_set(err, ERROR_USAGE, "--from %s does not exist", *path);
            return error_hint(err, "Give an archive, or a folder that holds archives.");
        }
    struct json presets;
    struct locations chosen = {0};
    if (!data_load(pool, matrix->folder, "mirrors.json", &presets, err))
        return false;
    if (options.mirror && !resolve_mirror_option(pool, presets, options.mirror, &chosen, err))
        return false;
    if (options.mirror && options.mode == FETCH_CLIENT)
        log_warning("with --fetch client, the mirror is not used");
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        add_mirror(pool, sources, source, chosen.of[source], true);

    struct conda_setup conda = conda_read_setup(pool);
    setting_list pip = pip_read_settings(pool);
    sources->caches = conda_package_caches(pool, &conda);
    sources->routes[SOURCE_CONDA_FORGE].network = network_from_conda(pool, conda.settings);
    sources->routes[SOURCE_PYPI].network = network_from_pip(pool, pip);
    /* pip has no such setting, since it never checks. */
    const char *no_revoke = settings_last(conda.settings, "ssl_no_revoke");
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        sources->routes[source].network.skips_revocation =
            setting_is_one_of(pool, no_revoke, "true yes on 1");
    add_conda_mirrors(pool, sources, &conda);
    sources->indexes = read_pip_indexes(pool, pip);
    add_pip_mirrors(pool, sources);
    if (!options.offline && options.mode != FETCH_MIRRORS)
        add_clients(pool, sources, presets, chosen);
    sources->routes[SOURCE_CONDA_FORGE].may_fetch_directly =
        options.mode == FETCH_AUTO && !restricts_channels(pool, conda.settings);
    add_nvidia_route(pool, sources, json_string_or(json_get(presets, "nvidia"), NULL));
    return json_check(presets, err);
}

static void search(struct pool *pool, const char *path, unsigned depth, struct strings patterns,
                   struct strings *found)
{
    SCOPED_POOL(scratch);
    if (text_matches_any(path_name(path), patterns) && fs_is_file(path)) {
        LIST_ADD(pool, found, text_copy(pool, path));
        return;
    }
    bool is_folder = depth == 0 ? fs_is_folder(path) : fs_inspect(path).kind == FS_FOLDER;
    if (!is_folder || depth == MAX_SEARCH_DEPTH ||
        fs_is_file(path_join(scratch, path, "info/index.json")))
        return;
    EACH (name, fs_list(scratch, path))
        search(pool, path_join(scratch, path, *name), depth + 1, patterns, found);
}

struct strings sources_find_local(struct pool *pool, const char *path, struct strings patterns)
{
    struct strings found = {0};
    search(pool, path, 0, patterns, &found);
    return found;
}
