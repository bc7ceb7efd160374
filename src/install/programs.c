#include "install/programs.h"

#include "base/human.h"
#include "base/path.h"
#include "env/inventory.h"
#include "fetch/fetch.h"
#include "host/program.h"
#include "install/build.h"
#include "install/install.h"
#include "install/prefix.h"
#include "install/records.h"
#include "platform/system.h"
#include "util/file.h"
#include "util/log.h"
#include "util/workqueue.h"

/* A channel's index does not say how large a package unpacks. */
enum { USUAL_GROWTH_FACTOR = 4 };

#define GRAPHVIZ_PLUGINS "lib/graphviz"

/* The prefix is named because the packages' files have it written in them. */
static char *print_manifest(struct pool *pool, const char *prefix, package_list packages)
{
    cJSON *manifest = json_new_document(pool);
    json_put_string(manifest, "prefix", prefix);
    cJSON *archives = cJSON_AddObjectToObject(manifest, "archives");
    EACH (package, packages)
        json_put_string(archives, package->file, package->sha256);
    return json_print(pool, manifest, true);
}

static bool fetch(const struct store *store, const struct sources *sources, const char *prefix,
                  package_list packages, struct error *err)
{
    SCOPED_POOL(scratch);
    struct fetch_job job = {.store = store, .sources = sources, .unpack = true};
    if (!store_missing_trees(scratch, store, packages, &job.packages, err))
        return false;
    uint64_t store_bytes = store_bytes_to_fetch(store, job.packages) +
                           package_total_size(job.packages) * USUAL_GROWTH_FACTOR;
    /* Large files are shared with the store, and the rest comes to about the archives' size. */
    if (!store_check_space(store, store_bytes, prefix, package_total_size(packages), err))
        return false;
    return fetch_all(&job, err);
}

/* Graphviz can write no format until it has listed its plugins. Its package leaves that to a link
 * script, and envfix runs none. */
static bool register_graphviz_plugins(struct staging *staging, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *folder = staging->is_windows ? staging->layout->libraries : GRAPHVIZ_PLUGINS;
    const char *plugins = path_join(scratch, staging->root, folder);
    const char *dot = file_find_first(scratch, staging->root, "bin/dot Library/bin/dot.exe");
    if (!dot || !fs_is_folder(plugins))
        return true;
    struct command_line command = {0};
    STRINGS_ADD(scratch, &command.arguments, dot, "-c");
    STRINGS_ADD(scratch, &command.variables, text_format(scratch, "GVBINDIR=%s", plugins));
    struct process *process = program_run(scratch, command, err);
    if (!process || !program_check_status(process, "dot -c", err))
        return false;
    EACH (list, fs_list_paths(scratch, plugins, "config*"))
        staging_record_own_file(staging, path_below(*list, staging->root),
                                file_try_digest(*list).hex);
    return true;
}

static bool build(const struct store *store, const char *root, const char *prefix,
                  package_list packages, struct error *err)
{
    SCOPED_POOL(scratch);
    /* Where a program is written in Python, that is its own and not the stack's. */
    struct python_target target = {.platform = system_describe(scratch).platform, .python = "3.0"};
    EACH (package, packages)
        if (text_equal(package->name, "python"))
            target.python = package->version;
    struct staging staging = staging_start(scratch, root, prefix, target);
    if (!build_add_packages(&staging, store, packages, err))
        return false;
    if (!staging_finish(&staging, err))
        return false;
    if (!register_graphviz_plugins(&staging, err))
        return false;
    if (!own_files_save(root, staging.own_files, err))
        return false;
    return file_replace(path_join(scratch, root, ENVIRONMENT_MANIFEST),
                        print_manifest(scratch, prefix, packages), err);
}

static bool check_place(const char *prefix, struct error *err)
{
    enum fs_kind kind = fs_inspect(prefix).kind;
    if (kind == FS_MISSING || kind == FS_FOLDER)
        return install_check_prefix(prefix, err);
    error_set(err, ERROR_NOT_OURS, "%s exists, and envfix did not make it", prefix);
    return error_hint(err, "Move it away. The project's programs go there.");
}

static bool replace(const struct store *store, const struct sources *sources, const char *prefix,
                    package_list packages, struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    if (!check_place(prefix, err) || !fetch(store, sources, prefix, packages, err))
        return false;
    log_info("Linking %s for the programs.", human_count(scratch, packages.count, "package"));
    const char *built = prefix_prepare(scratch, prefix, err);
    if (!built || !build(store, built, prefix, packages, err))
        return false;
    return cancel_check(err) ? prefix_commit(built, prefix, kept, err) : false;
}

/* The user's files move to the prefix that takes its place, which is empty. */
static bool discard(const char *prefix, struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *empty = prefix_prepare(scratch, prefix, err);
    if (!empty || !prefix_commit(empty, prefix, kept, err))
        return false;
    fs_remove_if_empty(prefix);
    return true;
}

/* What the named packages have in bin, as paths from their prefix. */
static struct strings list_commands(struct pool *pool, const char *prefix, struct strings names,
                                    package_list packages)
{
    struct strings commands = {0};
    EACH (package, packages) {
        struct json record;
        const char *path = text_format(pool, "%s/conda-meta/%s-%s-%s.json", prefix, package->name,
                                       package->version, package->build);
        if (!strings_contain(names, package->name) ||
            !json_load(pool, path, &record, IGNORED_ERROR))
            continue;
        EACH (file, json_strings(json_get(record, "files")))
            if (text_equal(path_parent(pool, *file), "bin"))
                strings_add_once(pool, &commands, *file);
    }
    return commands;
}

static bool link_commands(const char *environment, struct strings commands, struct error *err)
{
    SCOPED_POOL(scratch);
    EACH (path, fs_list_paths(scratch, path_join(scratch, environment, "bin"), "*")) {
        const char *command = path_below(*path, environment);
        if (inventory_is_program_link(environment, command) &&
            !strings_contain(commands, command) && !fs_remove(*path, err))
            return false;
    }
    EACH (command, commands) {
        const char *link = path_join(scratch, environment, *command);
        const char *target = path_join(scratch, "../" ENVIRONMENT_PROGRAMS, *command);
        if (inventory_is_program_link(environment, *command))
            continue;
        if (fs_exists(link))
            log_warning("the environment keeps its own %s. conda-forge's is %s/%s/%s", *command,
                        environment, ENVIRONMENT_PROGRAMS, *command);
        else if (!fs_symlink(target, link, err))
            return false;
    }
    return true;
}

bool programs_install(const struct store *store, const struct sources *sources, const char *prefix,
                      struct strings names, package_list packages, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *own = path_join(scratch, prefix, ENVIRONMENT_PROGRAMS);
    struct kept kept = {.pool = scratch};
    if (!prefix_recover(own, &kept, err))
        return false;
    const char *present =
        file_try_read_text(scratch, path_join(scratch, own, ENVIRONMENT_MANIFEST));
    bool is_current = text_equal(present, print_manifest(scratch, own, packages));
    if (packages.count && !is_current && !replace(store, sources, own, packages, &kept, err))
        return false;
    if (!packages.count && present && !discard(own, &kept, err))
        return false;
    EACH (path, kept.set_aside)
        log_warning("a file that you changed or added is now %s/%s", own, *path);
    /* Windows has no links for ordinary users, so there the start-up hook extends PATH. */
    if (system_is_windows)
        return true;
    return link_commands(prefix, list_commands(scratch, own, names, packages), err);
}
