#include "env/site_packages.h"
#include "project/stack_limits.h"
#include "setup/setup.h"
#include "util/file.h"
#include "util/log.h"

#include <string.h>

static const struct lock *read_stack(struct pool *pool, const struct environment *environment,
                                     struct error *err)
{
    const struct stack *stack = &environment->stack;
    const char *path = path_join(pool, environment->prefix, ENVIRONMENT_LOCK);
    if (stack->cuda_from || stack->cudnn_from) {
        error_set(err, ERROR_USAGE, "%s uses your own CUDA or cuDNN, which a lock cannot name",
                  environment->name);
        error_hint(err, "Lock an environment that was made without --cuda and --cudnn.");
        return NULL;
    }
    if (fs_is_file(path))
        return lock_load_saved(pool, path, NULL, err);
    error_set(err, ERROR_BAD_PREFIX, "%s has no list of its archives", environment->name);
    error_hint(err, "Rebuild it: %s", environment_rebuild_command(pool, environment));
    return NULL;
}

/* Whether it is a package that only its pin would bring back. */
static bool lacks_pin(const struct lock_file *file, const struct distribution *present)
{
    SCOPED_POOL(scratch);
    const char *name = present->project;
    const struct pin *pin = pin_find(file->solution.pins, name);
    const struct package *own = stack_limits_package(file->lock, name);
    const char *known = pin ? pin->version : own ? own->version : NULL;
    if (matrix_is_tensorflow(name) || (pin && !pin->file) ||
        site_packages_is_from(present, "conda"))
        return false;
    return !known || !requirement_allows(text_format(scratch, "==%s", known), present->version);
}

/* Asks the index for the files of packages that pip installed. */
static bool add_pins(struct pool *pool, struct tool_job job, const char *home, struct strings lines,
                     struct solution *solution, struct error *err)
{
    SCOPED_POOL(tools);
    struct store store;
    struct uv uv;
    struct uv_answer answer;
    job.store = &store;
    if (!store_open(tools, home, &store, err) || !uv_open(tools, job, &uv, err))
        return false;
    uv.pool = pool;
    if (!uv_resolve(&uv, &(struct uv_question){.requirements = lines, .is_shallow = true}, &answer,
                    err))
        return false;
    if (answer.complaint) {
        error_wrap(err, "cannot learn the hashes of the environment's packages");
        return error_hint(err, "Each must be on your index, or in a folder that --from names.");
    }
    pin_list pins = answer.lock.pins;
    EACH (pin, solution->pins)
        if (!pin_find(answer.lock.pins, pin->name))
            LIST_ADD(pool, &pins, *pin);
    pin_sort(pins);
    solution->pins = pins;
    return true;
}

bool setup_lock(struct pool *pool, struct tool_job job, const char *home, bool has_all,
                struct lock_file *file, struct error *err)
{
    const struct environment *environment = job.environment;
    const char *project = request_read(pool, environment->prefix).project;
    struct record record;
    record_read(pool, environment->prefix, &record);
    file->name = project ? path_name(project) : environment->name;
    file->solution = record.solution;
    file->lock = read_stack(pool, environment, err);
    if (!file->lock)
        return false;

    struct strings lines = {0};
    struct strings left_out = {0};
    EACH (present, site_packages_read_own(pool, environment).distributions) {
        const char *name = present->project;
        const char *origin = file_text_or_empty(pool, present->metadata, "direct_url.json");
        const char *line = text_format(pool, "%s==%s", name, present->version);
        bool is_for_project = strings_contain(record.added, name) ||
                              (!record.is_solved && stack_limits_package(file->lock, name));
        if (!lacks_pin(file, present) || (project && strstr(origin, "\"editable\"")))
            continue;
        if (site_packages_is_direct(present) || !(has_all || is_for_project)) {
            STRINGS_ADD(pool, &left_out, line);
            continue;
        }
        STRINGS_ADD(pool, &lines, line);
        STRINGS_ADD(pool, &file->solution.more, is_for_project ? NULL : line);
    }
    if (left_out.count)
        log_warning("the lock leaves out what the project's files do not bring in: %s",
                    text_join(pool, left_out, ", "));
    return lines.count ? add_pins(pool, job, home, lines, &file->solution, err) : true;
}
