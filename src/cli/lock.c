#include "base/human.h"
#include "cli/install.h"
#include "cli/output.h"
#include "env/registry.h"
#include "install/records.h"
#include "platform/fs.h"
#include "store/home.h"
#include "util/file.h"

/* A lock holds what is known to work, so the project's environment is brought in line first. */
static bool describe_project(const struct invocation *call, struct setup *setup,
                             struct lock_file *file, struct error *err)
{
    if (!install_stack_for(call, setup, err))
        return false;
    bool is_added = install_packages_for(setup, err);
    struct tool_job job = {.matrix = &setup->planning.matrix,
                           .sources = setup->install.sources,
                           .environment = &setup->environment};
    return is_added && setup_lock(call->pool, job, setup->install.home, false, file, err);
}

static bool describe_environment(const struct invocation *call, struct environment *environment,
                                 struct lock_file *file, struct error *err)
{
    struct pool *pool = call->pool;
    struct matrix matrix;
    struct sources sources;
    if (!registry_find_usable(pool, call->operands.items[0], environment, err))
        return false;
    if (!environment->is_ours) {
        error_set(err, ERROR_NOT_OURS, "envfix did not make %s", environment->prefix);
        return error_hint(err, "Name a project's folder, or one of `envfix list`.");
    }
    if (!matrix_load(pool, call->options.matrices, &matrix, err) ||
        !sources_resolve(pool, &matrix, options_sources(pool, &call->options), &sources, err))
        return false;
    system_catch_interrupts();
    struct tool_job job = {.matrix = &matrix, .sources = &sources, .environment = environment};
    return setup_lock(pool, job, home_find(pool, err), true, file, err);
}

/* The environment is what the new file describes, and so is not stale on its account. */
static bool note_in_record(struct pool *pool, const char *prefix, const struct lock_file *file,
                           struct error *err)
{
    struct record record;
    if (!record_read(pool, prefix, &record))
        return true;
    EACH (each, record.files)
        if (text_equal(each->key, file->path)) {
            each->value = text_copy(pool, file_try_digest(file->path).hex);
            record.solution = file->solution;
            record.is_solved = true;
            return record_save(prefix, &record, err);
        }
    return true;
}

static void print_result(const struct invocation *call, const struct lock_file *file, bool changed,
                         finding_list findings)
{
    struct pool *pool = call->pool;
    package_list archives = {0};
    package_merge(pool, &archives, file->lock->archives);
    package_merge(pool, &archives, solution_archives(pool, &file->solution, NULL));
    if (call->options.json) {
        cJSON *json = json_new_document(pool);
        json_put_string(json, "file", file->path);
        cJSON_AddBoolToObject(json, "changed", changed);
        json_put_count(json, "archives", archives.count);
        finding_put_all(json, findings);
        output_json(json);
        return;
    }
    output_findings(findings);
    output_line("%s %s %s: %s", file->path, changed ? "now has" : "already has",
                human_count(pool, archives.count, "package"),
                stack_describe(pool, &file->lock->stack));
}

bool command_lock(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    const char *word = call->operands.items[0];
    struct setup setup = {0};
    struct lock_file file;
    bool changed;
    bool is_project =
        fs_is_folder(word) && !fs_is_file(path_join(pool, word, ENVIRONMENT_MANIFEST));
    if (is_project)
        call->operands.items[0] = fs_resolve(pool, word);
    if (is_project ? !describe_project(call, &setup, &file, err)
                   : !describe_environment(call, &setup.environment, &file, err))
        return false;
    const char *prefix = setup.environment.prefix;
    const char *folder = is_project ? word : request_read(pool, prefix).project;
    file.path = call->options.output
                    ? call->options.output
                    : path_join(pool, fs_is_folder(folder) ? folder : ".", LOCK_FILE);
    file.path = fs_resolve(pool, file.path);
    if (!lock_file_write(&file, &changed, err) || !note_in_record(pool, prefix, &file, err))
        return false;
    print_result(call, &file, changed, setup.synced.findings);
    call->outcome = finding_has_error(setup.synced.findings) ? OUTCOME_FAILED : OUTCOME_DONE;
    return true;
}
