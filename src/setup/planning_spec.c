/* Reads SPEC: a version, a project's folder or a lock. */
#include "format/day.h"
#include "format/version.h"
#include "platform/fs.h"
#include "project/scan.h"
#include "setup/locked.h"
#include "setup/planning.h"

static bool read_written_for(struct planning *planning, struct error *err)
{
    const char *typed = planning->options->written_for;
    struct spec spec;
    if (!typed)
        return true;
    if (!spec_parse(planning->pool, &planning->matrix, typed, &spec, err))
        return false;
    planning->request.written_for = spec.release->minor;
    if (!spec.is_series && version_field(spec.release->minor, 0) == 2)
        return true;
    error_set(err, ERROR_USAGE, "--written-for takes one release of TensorFlow 2, and not %s",
              typed);
    return error_hint(err, "For example: --written-for 2.4. For TensorFlow 1, install tf1.15.");
}

static bool check_day(const char *day, struct error *err)
{
    if (!day || day_is_valid(day))
        return true;
    error_set(err, ERROR_USAGE, "--as-of needs a day, and \"%s\" is not one", day);
    return error_hint(err, "For example: --as-of 2021-09-01");
}

static bool holds_project(struct pool *pool, const char *folder)
{
    EACH (name, fs_list(pool, folder))
        if (TEXT_MATCHES_ANY(*name, "*.py", "*.ipynb", "requirements*.txt", "pyproject.toml",
                             "environment.y*ml", ".git"))
            return true;
    return false;
}

/* A project's own lock stands for that project. Any other is installed by itself. */
static bool read_lock_spec(struct planning *planning, const char *path, struct error *err)
{
    struct pool *pool = planning->pool;
    const char *folder = path_parent(pool, path);
    planning->lock_file = lock_file_read(pool, path, err);
    if (!planning->lock_file)
        return false;
    if (text_equal(path_name(path), LOCK_FILE) && holds_project(pool, folder))
        planning->project = project_read(pool, &planning->matrix, folder, err);
    else {
        planning->project = locked_as_project(pool, &planning->matrix, planning->lock_file, err);
        planning->is_lock_alone = true;
    }
    return planning->project != NULL;
}

bool planning_read_spec(struct planning *planning, const char *spec, struct error *err)
{
    struct pool *pool = planning->pool;
    const struct plan_options *options = planning->options;
    struct plan_request *request = &planning->request;
    *request =
        (struct plan_request){.python = options->python,
                              .build = options->build,
                              .keras = options->keras ? version_field(options->keras, 0) : 0};
    planning->project = NULL;
    planning->lock_file = NULL;
    planning->locked_solution = NULL;
    planning->is_lock_alone = false;
    planning->own_cuda = options->cuda;
    planning->own_cudnn = options->cudnn;
    planning->choice = (struct choice){
        .date = {.day = options->as_of,
                 .evidence = options->is_retry ? "another try, since the project's own day failed"
                                               : "--as-of"},
        .is_retry = options->is_retry};
    if (!planning_check_version("--python", request->python, "3.7", err))
        return false;
    if (!read_written_for(planning, err) || !check_day(options->as_of, err))
        return false;
    bool is_lock = text_ends_with(spec, ".lock") && !fs_is_folder(spec);
    if (!is_lock && !fs_looks_like_path(spec)) {
        bool is_version = spec_parse(pool, &planning->matrix, spec, &request->spec, err);
        const char *option = options->tensorflow ? "--tf" : options->as_of ? "--as-of" : NULL;
        if (is_version && option) {
            error_set(err, ERROR_USAGE, "%s is for a project, and %s is a version already", option,
                      spec);
            return error_hint(err, "Leave out %s. For a folder of that name, write ./%s.", option,
                              spec);
        }
        if (is_version || !fs_is_folder(spec))
            return is_version;
    }
    request->spec = (struct spec){0};
    request->project = spec;
    if (options->tensorflow &&
        !spec_parse(pool, &planning->matrix, options->tensorflow, &request->spec, err))
        return false;
    if (is_lock)
        return read_lock_spec(planning, spec, err);
    planning->project = project_read(pool, &planning->matrix, spec, err);
    return planning->project != NULL;
}
