#include "format/simple_index.h"
#include "format/url.h"
#include "host/conda.h"
#include "host/program.h"
#include "host/proxy.h"
#include "repair/pin_files.h"
#include "repair/solvers.h"
#include "util/file.h"
#include "util/log.h"

/* Given a record of either, micromamba would start it, and the copy has no programs. */
static bool is_installer(const char *name)
{
    return TEXT_MATCHES_ANY(name, "pip", "uv");
}

static const char *channel_for(struct pool *pool, const struct sources *sources,
                               const char *channel)
{
    const struct mirror *first = sources->routes[SOURCE_CONDA_FORGE].mirrors.items;
    if (text_equal(path_name(channel), "conda-forge")) {
        bool takes_mirror = first && (first->chosen || sources->options.mode != FETCH_CLIENT);
        channel = takes_mirror ? first->location : "conda-forge";
        if (takes_mirror && !url_is_remote(channel))
            channel = url_from_path(pool, fs_resolve(pool, channel));
    } else if (first && first->chosen) {
        return NULL;
    }
    return sources->options.offline && !text_after(channel, "file:") ? NULL : channel;
}

/* Those of the packages that change, and Python's. A user who has kept to one channel stays there.
 */
static struct strings find_channels(const struct problem *problem, const struct sources *sources,
                                    edit_list edits)
{
    struct pool *pool = problem->pool;
    struct strings channels = {0};
    const struct conda_record *python = conda_records_find(problem->packages.conda, "python");
    struct strings recorded = {0};
    EACH (edit, edits)
        STRINGS_ADD(pool, &recorded, edit->record ? edit->record->channel : NULL);
    STRINGS_ADD(pool, &recorded, python ? python->channel : NULL);
    EACH (each, recorded) {
        const char *channel = channel_for(pool, sources, *each);
        if (channel && *channel && !text_matches(channel, "<*>"))
            strings_add_once(pool, &channels, channel);
    }
    return channels;
}

static const char *exact_spec(struct pool *pool, const struct conda_record *record)
{
    return text_format(pool, "%s==%s=%s", record->name, record->version, record->build);
}

/* Whether the files differ from the record, so that even its own version has to be linked anew. */
static bool is_stale(const struct package_edit *edit)
{
    return edit->record && !edit->is_gpu_build &&
           (!edit->present || !edit->present->is_from_conda ||
            requirement_same_version(edit->present->version, edit->version));
}

static bool replaces_record(edit_list edits, const struct conda_record *record)
{
    EACH (edit, edits)
        if (edit->record == record)
            return true;
    return false;
}

static bool leaves_record(edit_list edits, const struct conda_record *record)
{
    EACH (edit, edits)
        if (edit->record == record && is_stale(edit))
            return true;
    return false;
}

static bool copy_records(const struct problem *problem, edit_list edits, struct strings moving,
                         const char *copy, struct error *err)
{
    struct pool *pool = problem->pool;
    struct text pins = {.pool = pool};
    EACH (package, problem->packages.all) {
        if (!package->is_from_conda || replaces_record(edits, package->conda))
            continue;
        const char *specifiers = problem_specifiers(problem, package->project, moving);
        if (package == problem->packages.tensorflow)
            text_addf(&pins, "%s\n", exact_spec(pool, package->conda));
        else if (*specifiers && requirement_allows(specifiers, package->conda->version))
            text_addf(&pins, "%s\n", pin_files_conda_spec(pool, package->conda->name, specifiers));
    }
    EACH (line, conda_records_user_pins(pool, problem->diagnosis->environment->prefix))
        if (**line != '#')
            text_addf(&pins, "%s\n", *line);
    if (!file_create(path_join(pool, copy, ENVIRONMENT_HISTORY), "", 0, false, err) ||
        !file_replace(path_join(pool, copy, ENVIRONMENT_PINS), text_string(&pins), err))
        return false;
    EACH (record, problem->packages.conda)
        if (!is_installer(record->name) && !leaves_record(edits, record) &&
            !file_copy(record->path,
                       text_format(pool, "%s/conda-meta/%s", copy, path_name(record->path)), err))
            return false;
    return true;
}

/* TensorFlow built for CUDA must stay installed on a machine that has no driver. */
static bool needs_driver(conda_record_list records)
{
    EACH (record, records)
        EACH (spec, record->depends)
            if (text_after(*spec, "__cuda"))
                return true;
    return false;
}

static const char *spec_for(const struct problem *problem, const struct package_edit *edit,
                            struct strings moving)
{
    struct pool *pool = problem->pool;
    const struct conda_record *record = edit->record;
    const char *specifiers = problem_specifiers(problem, edit->project, moving);
    /* conda-forge's builds are cpu_* and cuda*. Anaconda's are mkl_*, eigen_* and gpu_*. */
    if (edit->is_gpu_build)
        return text_format(pool, "%s==%s=%s", record->name, record->version,
                           text_after(record->build, "cpu") ? "cuda*" : "gpu*");
    bool is_same = is_stale(edit) && (matrix_is_tensorflow(edit->project) ||
                                      requirement_allows(specifiers, record->version));
    return is_same ? exact_spec(pool, record)
                   : pin_files_conda_spec(pool, record->name, specifiers);
}

static bool prepare(const struct problem *problem, const struct tool_job *job, edit_list edits,
                    struct strings channels, struct conda_solver *solver, struct error *err)
{
    struct pool *pool = problem->pool;
    const char *own = conda_find_client(pool);
    const char *program = own && text_after(path_name(own), "micromamba")
                              ? own
                              : tool_fetch(pool, job, "micromamba", err);
    *solver =
        (struct conda_solver){.folder = program ? store_scratch(pool, job->store, err) : NULL};
    if (!solver->folder)
        return false;
    const char *copy = path_join(pool, solver->folder, "records");
    struct strings moving = {0};
    EACH (edit, edits)
        STRINGS_ADD(pool, &moving, edit->project);
    /* What its own packages need, conda knows. */
    EACH (package, problem->packages.all)
        if (package->is_from_conda && package != problem->packages.tensorflow)
            STRINGS_ADD(pool, &moving, package->project);
    /* On Windows it needs the Visual C++ runtime, which may be only in the environment. */
    solver->command = environment_command(pool, problem->diagnosis->environment);
    struct command_line *command = &solver->command;
    STRINGS_ADD(pool, &command->arguments, program, "install", "--yes", "--no-allow-uninstall",
                "--prefix", copy, "--override-channels");
    EACH (channel, channels)
        STRINGS_ADD(pool, &command->arguments, "--channel", *channel);
    bool needs_cuda = needs_driver(problem->packages.conda);
    EACH (edit, edits) {
        STRINGS_ADD(pool, &command->arguments,
                    edit->record ? spec_for(problem, edit, moving) : NULL);
        needs_cuda |= edit->is_gpu_build;
    }
    const char *cuda = problem->diagnosis->machine->driver_cuda;
    STRINGS_ADD(pool, &command->variables, text_format(pool, "CONDA_PKGS_DIRS=%s", solver->folder),
                text_format(pool, "XDG_CACHE_HOME=%s", solver->folder),
                needs_cuda ? text_format(pool, "CONDA_OVERRIDE_CUDA=%s", cuda ? cuda : "99")
                           : NULL);
    strings_add_all(pool, &command->variables, proxy_variables(pool, channels));
    return copy_records(problem, edits, moving, copy, err);
}

static struct package_edit edit_for(const struct problem *problem, const char *name)
{
    struct pool *pool = problem->pool;
    const struct conda_record *record = conda_records_find(problem->packages.conda, name);
    const char *project = conda_records_translate(pool, problem->packages.conda, name).project;
    /* A package that is new to conda may be one that pip has installed. */
    if (!record && !TEXT_MATCHES_ANY(name, "lib*", "tzdata", "flatbuffers", "graphviz", "cmake"))
        project = simple_index_project(
            pool, knowledge_name_for_conda(&problem->diagnosis->knowledge, name));
    else if (!record || !record->metadata.count)
        project = NULL;
    return (struct package_edit){.project = project ? project : name,
                                 .present = python_packages_find(&problem->packages, project),
                                 .record = record,
                                 .is_for_conda = true};
}

static bool read_actions(const struct problem *problem, struct json actions, edit_list *edits,
                         struct error *err)
{
    struct pool *pool = problem->pool;
    struct json links = json_get(actions, "LINK");
    if (links.node)
        JSON_EACH (record, links) {
            struct package *archive = POOL_NEW(pool, struct package);
            if (!package_from_conda_record(pool, record, archive, err))
                return false;
            const char *url = json_string_or(json_get(record, "url"), NULL);
            archive->channel = json_string_or(json_get(record, "channel"), NULL);
            archive->url = url ? url_without_secrets(pool, url) : NULL;
            struct package_edit edit = edit_for(problem, archive->name);
            edit.archive = archive;
            edit.version = archive->version;
            edit.size = archive->size;
            if (!is_installer(archive->name))
                LIST_ADD(pool, edits, edit);
        }
    if (json_get(actions, "UNLINK").node)
        JSON_EACH (record, json_get(actions, "UNLINK")) {
            const char *name = json_string(json_get(record, "name"));
            if (!links.node || !json_find(links, "name", name).node)
                LIST_ADD(pool, edits, edit_for(problem, name));
        }
    return json_check(actions, err);
}

static struct process *run_with(struct pool *pool, const struct conda_solver *solver,
                                struct strings options, struct error *err)
{
    struct command_line command = {.variables = solver->command.variables};
    strings_add_all(pool, &command.arguments, solver->command.arguments);
    strings_add_all(pool, &command.arguments, options);
    log_detail("running %s", url_redact(pool, text_join(pool, command.arguments, " ")));
    return program_run(pool, command, err);
}

bool solve_with_conda(const struct problem *problem, const struct tool_job *job, edit_list edits,
                      struct conda_solver *solver, struct answer_edits *answer, struct error *err)
{
    struct pool *pool = problem->pool;
    struct strings channels = find_channels(problem, job->sources, edits);
    *answer = (struct answer_edits){.complaint = "none of its channels can be reached"};
    if (!channels.count)
        return true;
    log_info("Looking for the same among conda's packages.");
    struct process *process = prepare(problem, job, edits, channels, solver, err)
                                  ? run_with(pool, solver, STRINGS("--dry-run", "--json"), err)
                                  : NULL;
    struct json root;
    if (!process)
        return false;
    /* Other output may come before the answer. */
    const char *start = text_find(text_string(&process->output), process->output.length,
                                  system_is_windows ? "{\r\n" : "{\n");
    const char *output = start ? start : "";
    if (!json_parse(pool, "conda's answer", output, &root, IGNORED_ERROR) ||
        !json_bool_or(json_get(root, "success"), false)) {
        answer->complaint =
            url_redact(pool, text_format(pool, "%s: %s%s", process_describe_end(pool, process),
                                         output, text_string(&process->errors)));
        return true;
    }
    answer->complaint = NULL;
    return read_actions(problem, json_get(root, "actions"), &answer->edits, err);
}

bool solve_fetch_from_conda(const struct conda_solver *solver, const struct store *store,
                            package_list packages, struct error *err)
{
    SCOPED_POOL(scratch);
    package_list missing = {0};
    EACH (package, packages)
        if (!store_has_tree(store, package) && !store_has_archive(store, package))
            LIST_ADD(scratch, &missing, *package);
    if (!missing.count)
        return true;
    log_info("Fetching conda's packages.");
    struct process *process = run_with(scratch, solver, STRINGS("--download-only"), err);
    if (!process)
        return false;
    if (!program_check_status(process, "micromamba", err))
        log_detail("%s", err->message);
    /* What it has not fetched, or has found in the user's cache, is left to the usual search. */
    EACH (package, missing) {
        struct strings found = sources_find_local(scratch, solver->folder, STRINGS(package->file));
        if (found.count && !store_move_in(store, package, found.items[0], package->file, err))
            log_detail("%s", err->message);
    }
    return true;
}
