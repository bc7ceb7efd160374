#include "fetch/client.h"

#include "base/human.h"
#include "base/path.h"
#include "format/url.h"
#include "format/version.h"
#include "host/conda.h"
#include "host/program.h"
#include "host/proxy.h"
#include "util/file.h"
#include "util/log.h"
#include "util/workqueue.h"

#include <string.h>

enum { POLL_MS = 250 };

/* `pip download` has had --ignore-requires-python since then. */
#define OLDEST_FIT_PIP "21.0"
#define FIRST_CONDA_WITH_LIBMAMBA "23.10"

/* Starts the command line of an `install` into a prefix that is never used. */
static bool begin_conda_install(struct pool *pool, struct strings client, const char *channel,
                                const char *folder, struct command_line *command, struct error *err)
{
    /* `create` would enter this prefix in the user's list of environments; `install` does not. */
    const char *prefix = path_join(pool, folder, "unused");
    strings_add_all(pool, &command->arguments, client);
    /* The user's pinned_packages would apply to this prefix too. */
    STRINGS_ADD(pool, &command->arguments, "install", "--yes", "--no-pin", "--override-channels",
                "--channel", channel, "--prefix", prefix);
    /* A private cache leaves the user's unlocked and unchanged. The lock is already solved, so this
     * machine's driver and system must not rule a package out. */
    STRINGS_ADD(pool, &command->variables, text_format(pool, "CONDA_PKGS_DIRS=%s", folder),
                "CONDA_OVERRIDE_CUDA=99", "CONDA_OVERRIDE_GLIBC=2.99", "CONDA_OVERRIDE_WIN=99");
    /* With --yes, a conda that crashes would send its makers a report without asking. */
    STRINGS_ADD(pool, &command->variables, "CONDA_REPORT_ERRORS=false");
    return file_create(path_join(pool, prefix, "conda-meta/history"), "", 0, false, err);
}

static void set_subdir(struct pool *pool, const struct package *package,
                       struct command_line *command)
{
    if (!text_equal(package->subdir, "noarch"))
        strings_add_once(pool, &command->variables,
                         text_format(pool, "CONDA_SUBDIR=%s", package->subdir));
}

static bool conda_command(struct pool *pool, struct strings client, package_list packages,
                          const char *folder, struct command_line *command, struct error *err)
{
    if (!begin_conda_install(pool, client, "conda-forge", folder, command, err))
        return false;
    STRINGS_ADD(pool, &command->arguments, "--download-only", "--no-deps");
    EACH (package, packages) {
        set_subdir(pool, package, command);
        LIST_ADD(pool, &command->arguments,
                 text_format(pool, "%s==%s=%s", package->name, package->version, package->build));
    }
    return true;
}

bool client_resolve(struct pool *pool, const struct store *store, struct strings client,
                    const struct package *package, struct json *records, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *folder = store_scratch(scratch, store, err);
    struct command_line command = {0};
    if (!folder || !begin_conda_install(scratch, client, "conda-forge", folder, &command, err))
        return false;
    set_subdir(scratch, package, &command);
    STRINGS_ADD(scratch, &command.arguments, "--dry-run", "--json",
                text_format(scratch, "%s==%s", package->name, package->version),
                package->toolkit ? text_format(scratch, "cudatoolkit==%s", package->toolkit)
                                 : NULL);
    const char *name = path_name(client.items[0]);
    log_info("Asking %s about %s %s.", name, package->name, package->version);
    struct process *process = program_run(scratch, command, err);
    if (!process)
        return false;
    struct json answer;
    struct error why;
    if (json_parse(pool, "the client's answer", text_string(&process->output), &answer, &why)) {
        *records = json_get(json_get(answer, "actions"), "FETCH");
        return true;
    }
    if (!program_check_status(process, name, err))
        return false;
    return error_set(err, ERROR_CLIENT, "%s", why.message);
}

/* With --json, micromamba's messages are in its answer. */
static bool explain_failure(struct json answer, const struct client_question *question,
                            struct error *err)
{
    SCOPED_POOL(scratch);
    const char *specs = text_join(scratch, question->specs, ", ");
    const char *channel = url_redact(scratch, question->channel);
    if (json_get(answer, "solver_problems").node)
        return error_set(err, ERROR_NO_ARCHIVE, "%s cannot provide %s for %s", channel, specs,
                         question->platform);
    const char *reason = "it gave no reason";
    JSON_EACH (entry, json_get(answer, "log_history"))
        if (text_equal(json_string_or(json_get(entry, "level"), NULL), "critical"))
            reason = json_string_or(json_get(entry, "message"), reason);
    error_set(err, ERROR_CLIENT, "micromamba cannot look up %s in %s:\n  %s", specs, channel,
              text_join(scratch, text_lines(scratch, url_redact(scratch, reason)), "\n  "));
    return error_hint(err,
                      "Check that it can reach its packages, or choose a mirror with --mirror.");
}

bool client_solve(struct pool *pool, const struct client_question *question, struct json *records,
                  struct error *err)
{
    SCOPED_POOL(scratch);
    const char *folder = store_scratch(scratch, question->store, err);
    struct command_line command = {0};
    if (!folder || !begin_conda_install(scratch, STRINGS(question->client), question->channel,
                                        folder, &command, err))
        return false;
    STRINGS_ADD(scratch, &command.arguments, "--dry-run", "--json", "--");
    strings_add_all(scratch, &command.arguments, question->specs);
    /* The answer goes into a lock, so it must not depend on this machine. With no CUDA it is
     * smaller too. */
    STRINGS_ADD(
        scratch, &command.variables, text_format(scratch, "CONDA_SUBDIR=%s", question->platform),
        "CONDA_OVERRIDE_CUDA=", "CONDA_OVERRIDE_GLIBC=2.17", "CONDA_OVERRIDE_WIN=10",
        "CONDA_OVERRIDE_ARCHSPEC=x86_64", text_format(scratch, "XDG_CACHE_HOME=%s", folder));
    strings_add_all(scratch, &command.variables,
                    proxy_variables(scratch, STRINGS(question->channel)));
    struct process *process = program_run(scratch, command, err);
    if (!process)
        return false;
    struct json answer;
    struct error why;
    if (!json_parse(pool, "the client's answer", text_string(&process->output), &answer, &why))
        return program_check_status(process, "micromamba", err)
                   ? error_set(err, ERROR_CLIENT, "%s", why.message)
                   : false;
    *records = json_get(json_get(answer, "actions"), "LINK");
    return records->node ? true : explain_failure(answer, question, err);
}

/* NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl: the tags tell pip which machine to fetch for. */
static void add_tags(struct pool *pool, struct strings *options, const char *wheel)
{
    struct strings parts = text_split(pool, text_replace(pool, wheel, ".whl", ""), "-");
    if (parts.count < 5)
        return;
    const char *abi = parts.items[parts.count - 2];
    EACH (platform, text_split(pool, parts.items[parts.count - 1], "."))
        if (!text_equal(*platform, "any"))
            strings_add_once(pool, options, text_format(pool, "--platform=%s", *platform));
    if (text_after(abi, "cp"))
        strings_add_once(pool, options, text_format(pool, "--abi=%s", abi));
}

static bool pip_command(struct pool *pool, struct strings client, package_list packages,
                        const char *folder, struct command_line *command, struct error *err)
{
    struct text requirements = {.pool = pool};
    struct strings tags = {0};
    struct strings names = {0};
    EACH (package, packages) {
        /* The hash makes pip pick the locked file among a version's several. */
        text_addf(&requirements, "%s==%s --hash=sha256:%s\n", package->name, package->version,
                  package->sha256);
        add_tags(pool, &tags, package->file);
        LIST_ADD(pool, &names, package->name);
    }
    const char *list = path_join(pool, folder, "requirements.txt");
    strings_add_all(pool, &command->arguments, client);
    STRINGS_ADD(pool, &command->arguments, "download", "--no-deps", "--ignore-requires-python",
                "--requirement", list, "--dest", folder);
    if (text_ends_with(packages.items[0].file, ".whl")) {
        STRINGS_ADD(pool, &command->arguments, "--only-binary=:all:", "--implementation=cp",
                    "--python-version", packages.items[0].python);
        strings_add_all(pool, &command->arguments, tags);
    } else {
        STRINGS_ADD(pool, &command->arguments,
                    text_format(pool, "--no-binary=%s", text_join(pool, names, ",")));
    }
    /* The store is the cache, and the constraints of an active environment are not this one's. */
    STRINGS_ADD(pool, &command->variables,
                text_format(pool, "TMPDIR=%s", path_native(pool, folder)), "PIP_NO_CACHE_DIR=1",
                "PIP_NO_INPUT=1", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_PROGRESS_BAR=off",
                "PIP_REQUIRE_VIRTUALENV=0", "PIP_CONSTRAINT");
    return file_replace(list, text_string(&requirements), err);
}

/* Clients write each archive under its final name as it arrives, so the sizes show progress. */
static uint64_t downloaded_bytes(const char *folder, package_list packages, struct strings names)
{
    SCOPED_POOL(scratch);
    struct strings found = sources_find_local(scratch, folder, names);
    uint64_t total = 0;
    EACH (package, packages) {
        uint64_t largest = 0;
        EACH (path, found)
            if (text_equal(path_name(*path), package->file) && fs_inspect(*path).size > largest)
                largest = fs_inspect(*path).size;
        total += largest < package->size ? largest : package->size;
    }
    return total;
}

/* Stores every archive that it can. `err` describes the first package that failed. */
static bool store_downloads(const struct store *store, const char *client_name,
                            package_list packages, struct strings found, struct error *err)
{
    SCOPED_POOL(scratch);
    bool complete = true;
    EACH (package, packages) {
        struct error failure;
        error_set(&failure, ERROR_NO_ARCHIVE, "%s did not fetch %s", client_name, package->file);
        if (package->source == SOURCE_CONDA_FORGE)
            error_hint(&failure, "It fetches no package that is unpacked in one of its pkgs_dirs. "
                                 "Use --fetch direct, or choose a mirror with --mirror.");
        else
            error_hint(&failure, "Its source lacks that file. Choose a mirror with --mirror.");
        const char *origin = text_format(scratch, "%s from %s", package->file, client_name);
        bool stored = false;
        EACH (path, found)
            if (!stored && text_equal(path_name(*path), package->file))
                stored = store_move_in(store, package, *path, origin, &failure);
        if (!stored && complete)
            *err = failure;
        complete = complete && stored;
    }
    return complete;
}

bool client_fetch(const struct store *store, struct strings client, package_list packages,
                  struct error *err)
{
    SCOPED_POOL(scratch);
    const char *folder = store_scratch(scratch, store, err);
    if (!folder)
        return false;
    struct command_line command = {0};
    bool is_conda = packages.items[0].source == SOURCE_CONDA_FORGE;
    if (is_conda && !conda_command(scratch, client, packages, folder, &command, err))
        return false;
    if (!is_conda && !pip_command(scratch, client, packages, folder, &command, err))
        return false;

    struct strings names = {0};
    uint64_t size = package_total_size(packages);
    bool knows_sizes = true;
    EACH (package, packages) {
        LIST_ADD(scratch, &names, package->file);
        knows_sizes &= package->size > 0;
    }
    const char *name = path_name(client.items[client.count - 1]);
    log_info("Asking %s for %s%s.", name, human_count(scratch, packages.count, "archive"),
             knows_sizes ? text_format(scratch, " (%s)", human_size(scratch, size)) : "");
    log_detail("running %s", text_join(scratch, command.arguments, " "));
    struct progress *progress = progress_start(scratch, text_format(scratch, "fetch with %s", name),
                                               knows_sizes ? size : 0);
    struct process *process = process_start(scratch, command, err);
    if (!process)
        return false;
    process_end_input(process);
    /* A conda client would go on to unpack the archives, so it is stopped once all have arrived. */
    for (uint64_t arrived = 0;
         process->state == PROCESS_RUNNING && (!knows_sizes || arrived < size);) {
        if (!cancel_sleep(POLL_MS, err))
            return false;
        process_poll(process, 0);
        arrived = downloaded_bytes(folder, packages, names);
        progress_update(progress, arrived);
    }
    process_stop(process);

    if (store_downloads(store, name, packages, sources_find_local(scratch, folder, names), err)) {
        progress_report(progress);
        return true;
    }
    if (process->state != PROCESS_RUNNING && !program_check_status(process, name, err))
        error_hint(err, "Check that it can reach its packages, or choose a mirror with --mirror.");
    return false;
}

/* What the client prints for these arguments. NULL if it cannot start, or on Ctrl-C. */
static const char *ask(struct pool *pool, struct strings client, struct strings arguments,
                       struct error *err)
{
    struct command_line command = {0};
    strings_add_all(pool, &command.arguments, client);
    strings_add_all(pool, &command.arguments, arguments);
    STRINGS_ADD(pool, &command.variables, "CONDA_CHANNELS=conda-forge", "COLUMNS=2000");
    struct process *process = program_run(pool, command, err);
    return process ? text_string(&process->output) : NULL;
}

/* "pip 20.0.2 from /usr/lib/python3/dist-packages/pip (python 3.8)" */
bool client_pip_is_fit(struct strings client)
{
    SCOPED_POOL(scratch);
    const char *answer = ask(scratch, client, STRINGS("--version"), IGNORED_ERROR);
    EACH (line, text_lines(scratch, answer))
        if (text_after(*line, "pip "))
            return version_compare(text_after(*line, "pip "), OLDEST_FIT_PIP) >= 0;
    return false;
}

bool client_is_classic_conda(struct strings client)
{
    SCOPED_POOL(scratch);
    if (!text_after(text_lower(scratch, path_name(client.items[0])), "conda"))
        return false;
    const char *answer = ask(scratch, client, STRINGS("info", "--json"), IGNORED_ERROR);
    struct json info;
    if (!answer || !json_parse(scratch, "the client's answer", answer, &info, IGNORED_ERROR))
        return false;
    const char *solver = json_string_or(json_get(json_get(info, "solver"), "name"), NULL);
    const char *version = json_string_or(json_get(info, "conda_version"), NULL);
    return solver ? text_equal(solver, "classic")
                  : version && version_compare(version, FIRST_CONDA_WITH_LIBMAMBA) < 0;
}

/* "channels": ["https://.../conda-forge/linux-64", ...] */
static char *parse_conda_channel(struct pool *pool, const char *info)
{
    struct json root;
    if (!json_parse(pool, "the client's answer", info, &root, IGNORED_ERROR))
        return NULL;
    EACH (channel, json_strings(json_get(root, "channels")))
        if (text_ends_with(path_parent(pool, *channel), "/conda-forge"))
            return path_parent(pool, *channel);
    return NULL;
}

/* "-i, --index-url <url>  Base URL of the Python Package Index (default https://...)." */
static char *parse_pip_index(struct pool *pool, const char *help)
{
    const char *option = strstr(help, "--index-url <");
    const char *value = option ? strstr(option, "(default ") : NULL;
    if (!value)
        return NULL;
    value += strlen("(default ");
    return text_slice(pool, value, strcspn(value, ")"));
}

char *client_address(struct pool *pool, struct strings client, enum source source,
                     struct error *err)
{
    SCOPED_POOL(scratch);
    bool is_conda = source == SOURCE_CONDA_FORGE;
    const char *answer = is_conda ? ask(scratch, client, STRINGS("info", "--json"), err)
                                  : ask(scratch, client, STRINGS("download", "--help"), err);
    if (!answer)
        return NULL;
    char *address = is_conda ? parse_conda_channel(pool, answer) : parse_pip_index(pool, answer);
    /* conda hides a token, without which the address is no use. */
    if (address && !strstr(address, "<TOKEN>"))
        return url_to_path(pool, address);
    error_set(err, ERROR_CLIENT, "%s does not say where it fetches from", client.items[0]);
    error_hint(err, "Use --fetch client, or name a mirror with --mirror.");
    return NULL;
}

char *client_public_channel(struct pool *pool, const struct sources *sources)
{
    SCOPED_POOL(scratch);
    const char *channel = sources->conda_channel;
    const char *client = channel ? NULL : conda_find_client(scratch);
    const char *info =
        client ? ask(scratch, STRINGS(client), STRINGS("info", "--json"), IGNORED_ERROR) : NULL;
    if (info)
        channel = parse_conda_channel(scratch, info);
    if (!channel)
        return NULL;
    return strstr(channel, "://") ? url_without_secrets(pool, channel)
                                  : url_from_path(pool, fs_resolve(scratch, channel));
}
