#include "setup/sync.h"

#include "format/version.h"
#include "install/programs.h"
#include "install/records.h"
#include "install/requirements.h"
#include "project/limits.h"
#include "project/package.h"
#include "project/proof.h"
#include "setup/digest.h"
#include "setup/earlier.h"
#include "setup/locked.h"
#include "setup/solving.h"
#include "util/file.h"
#include "util/log.h"

#include <string.h>

enum { MAX_PROOFS = 4, MAX_UNBUILT = 8 };

struct sync {
    struct pool *pool;
    struct pool *tools; /* holds the store open */
    const struct sync_job *job;
    const struct planning *planning;
    struct record record; /* as it is in the prefix */
    struct solution solution;
    bool needs_solving;
    bool uses_pip; /* there is no solver to be had */
    bool takes_spares;
    struct strings unbuilt;
    struct store store;
    struct uv uv; /* has no program until it is needed */
};

static struct site_packages read_packages(const struct sync *sync)
{
    return site_packages_read_own(sync->pool, sync->job->environment);
}

static bool save_record(const struct sync *sync, struct error *err)
{
    return sync->planning->is_guest && !sync->job->was_rebuilt
               ? true
               : record_save(sync->job->environment->prefix, &sync->record, err);
}

static struct tool_job tool_job_of(const struct sync *sync)
{
    return (struct tool_job){.matrix = &sync->planning->matrix,
                             .store = &sync->store,
                             .sources = sync->job->sources,
                             .environment = sync->job->environment};
}

static bool open_store(struct sync *sync, struct error *err)
{
    return sync->store.root ? true : store_open(sync->tools, sync->job->home, &sync->store, err);
}

static bool open_uv(struct sync *sync, struct error *err)
{
    if (sync->uv.program)
        return true;
    if (!open_store(sync, err) || !uv_open(sync->tools, tool_job_of(sync), &sync->uv, err))
        return false;
    sync->uv.pool = sync->pool;
    solving_set_up(sync->planning, &sync->uv);
    return true;
}

static bool solve_programs(struct sync *sync, struct error *err)
{
    struct pool *pool = sync->pool;
    struct solution *solution = &sync->solution;
    const struct planning *planning = sync->planning;
    struct strings names = locked_programs(planning, solution);
    if (text_equal(text_join(pool, names, " "), text_join(pool, solution->program_names, " ")) &&
        !names.count == !solution->programs.count)
        return true;
    solution->program_names = names;
    solution->programs = (package_list){0};
    if (!names.count)
        return true;
    struct tool_job job = tool_job_of(sync);
    const char *client = open_store(sync, err) ? tool_fetch(pool, &job, "micromamba", err) : NULL;
    if (client &&
        programs_solve(pool, &sync->store, job.sources, client,
                       planning->plan.lock->target.platform, names, &solution->programs, err))
        return true;
    if (err->code == ERROR_CANCELLED)
        return false;
    log_warning("%s cannot be had from conda-forge, so install it yourself: %s",
                text_join(pool, names, ", "), err->message);
    return true;
}

/* Offline, the solver would have no index to choose from. */
static bool solve(struct sync *sync, struct error *err)
{
    const struct planning *planning = sync->planning;
    bool asks_for_any = planning_solver_requirements(planning).count || sync->solution.more.count;
    solving_describe(planning, &sync->solution);
    sync->needs_solving = false;
    if (!solve_programs(sync, err))
        return false;
    if (!asks_for_any && !sync->solution.pins.count)
        return true;
    sync->uses_pip = sync->job->sources->options.offline || !open_uv(sync, err);
    if (sync->uses_pip && !sync->job->sources->options.offline && err->code != ERROR_NO_ARCHIVE)
        return false;
    if (sync->uses_pip) {
        log_info("Without the solver, pip chooses, within envfix's own limits for the date.");
        sync->solution.pins = (pin_list){0};
        sync->solution.departures.count = 0;
        return true;
    }
    log_info("Choosing packages as of %s.", sync->solution.day);
    return solving_run(planning, &sync->uv, sync->unbuilt, &sync->solution, err);
}

static bool install_with_pip(struct sync *sync, struct error *err)
{
    struct pool *pool = sync->pool;
    requirement_list lines = {0};
    LIST_ADD_ALL(pool, &lines, sync->planning->requirements);
    EACH (line, sync->solution.more)
        if (!strchr(*line, '@'))
            LIST_ADD(pool, &lines, {.text = *line});
    EACH (each, read_packages(sync).distributions)
        if (sync->takes_spares && text_matches(each->project, "opencv*-python"))
            LIST_ADD(pool, &lines,
                     {.text = text_format(pool, "%s-headless==%s", each->project, each->version)});
    return requirements_install(sync->job->environment, sync->job->sources, lines, err);
}

/* `unbuilt` is as for pins_apply. */
static bool install_pins(struct sync *sync, const char **unbuilt, struct error *err)
{
    struct site_packages sites = read_packages(sync);
    struct pins_job job = {.wanted = sync->solution.pins,
                           .earlier = &sync->record,
                           .direct = locked_addresses(sync->planning),
                           .takes_spares = sync->takes_spares};
    struct pins_work work = pins_plan(sync->pool, &sites, &job);
    if (!work.to_install.count && !work.to_remove.count)
        return true;
    if (!open_uv(sync, err))
        return false;
    /* Saved first, so that what an interrupted run has added is still known to be envfix's. */
    EACH (pin, work.to_install)
        if (!site_packages_find(&sites, pin->name))
            strings_add_once(sync->pool, &sync->record.added, pin->name);
    sync->record.proved = NULL;
    return save_record(sync, err) && pins_apply(&sync->uv, &job, work, unbuilt, err);
}

static bool install_programs(struct sync *sync, struct error *err)
{
    const struct solution *solution = &sync->solution;
    if (!solution->programs.count && !sync->record.solution.programs.count)
        return true;
    return open_store(sync, err) &&
           programs_install(&sync->store, sync->job->sources, sync->job->environment->prefix,
                            solution->program_names, solution->programs, err);
}

static void note_added(struct sync *sync, const struct site_packages *before)
{
    struct site_packages after = read_packages(sync);
    struct strings added = {0};
    EACH (each, after.distributions)
        if (!site_packages_find(before, each->project) ||
            strings_contain(sync->record.added, each->project))
            strings_add_once(sync->pool, &added, each->project);
    sync->record.added = added;
}

/* For a package that will not build: a program that may help, or else another version. The
 * machine's own MPI, for example, has had its turn. Returns whether there is anything left to try.
 */
static bool plan_other_way(struct sync *sync, const char *unbuilt)
{
    struct solution *solution = &sync->solution;
    const char *program = knowledge_program_to_build(&sync->planning->project->knowledge, unbuilt);
    if (sync->planning->options->locked || sync->unbuilt.count == MAX_UNBUILT ||
        strings_contain(sync->unbuilt, unbuilt))
        return false;
    sync->needs_solving = true;
    if (program && !strings_contain(solution->program_names, program)) {
        log_info("%s does not build here, so envfix tries it with %s.", unbuilt, program);
        STRINGS_ADD(sync->pool, &solution->program_names, program);
        solution->programs = (package_list){0};
    } else {
        log_info("%s does not build here, so envfix looks for a version with a wheel.", unbuilt);
        STRINGS_ADD(sync->pool, &sync->unbuilt, unbuilt);
    }
    return true;
}

static bool install_solution(struct sync *sync, struct error *err)
{
    struct site_packages before = read_packages(sync);
    for (;;) {
        const char *unbuilt = NULL;
        if ((sync->needs_solving && !solve(sync, err)) || !install_programs(sync, err))
            return false;
        if (sync->uses_pip ? install_with_pip(sync, err) : install_pins(sync, &unbuilt, err))
            break;
        log_detail("%s", err->message);
        if (!unbuilt || !plan_other_way(sync, unbuilt))
            return false;
    }
    note_added(sync, &before);
    sync->record.solution = sync->solution;
    sync->record.is_solved = !sync->uses_pip;
    return true;
}

/* Returns whether the proof names anything that has not been tried. */
static bool plan_mending(struct sync *sync, const struct proof *proof)
{
    bool is_new = proof->lacks_desktop && !sync->takes_spares;
    if (is_new)
        log_info("OpenCV's windows need libraries that this machine lacks, so it takes the "
                 "headless package.");
    sync->takes_spares |= proof->lacks_desktop;
    EACH (line, proof->lacking) {
        if (sync->planning->options->locked || strings_contain(sync->solution.more, *line) ||
            limits_find_line(planning_solver_requirements(sync->planning), STRINGS(*line)))
            continue;
        log_info("The project also needs %s.", *line);
        STRINGS_ADD(sync->pool, &sync->solution.more, *line);
        is_new = sync->needs_solving = true;
    }
    return is_new;
}

static bool prove(struct sync *sync, struct sync_result *result, struct error *err)
{
    const struct planning *planning = sync->planning;
    const struct environment *environment = sync->job->environment;
    struct proof proof = {0};
    if (!project_install(planning->project, environment, sync->job->sources, err))
        return false;
    for (unsigned round = 1;; round++) {
        if (!proof_make(sync->pool, environment, planning->project, &planning->dependencies, &proof,
                        err))
            return false;
        if (round == MAX_PROOFS || !plan_mending(sync, &proof))
            break;
        if (!install_solution(sync, err))
            return false;
    }
    result->findings = proof.findings;
    result->version_fault = proof.version_fault;
    sync->record.proved = finding_has_error(proof.findings)
                              ? NULL
                              : digest_state(sync->planning, sync->job->environment);
    return true;
}

/* With no lock to go by, a version that the user has put in place of envfix's stays if it fits. */
static void adopt_user_versions(struct sync *sync)
{
    struct site_packages sites = read_packages(sync);
    pin_list pins = {0};
    LIST_ADD_ALL(sync->pool, &pins, sync->solution.pins);
    EACH (pin, pins) {
        const struct distribution *present = site_packages_find(&sites, pin->name);
        if (!present || !pin->file || pin->is_spare || !version_is_valid(present->version) ||
            requirement_allows(text_format(sync->pool, "==%s", pin->version), present->version))
            continue;
        pin->version = present->version;
        sync->needs_solving = true;
    }
    sync->solution.pins = pins;
}

/* The record may hold more than the lock that it came from, so it serves until that changes. */
static void take_solution(struct sync *sync)
{
    const struct planning *planning = sync->planning;
    const struct record *record = &sync->record;
    const struct lock_file *file = planning->lock_file;
    bool lock_is_new = file && !text_equal(settings_last(record->files, file->path),
                                           file_try_digest(file->path).hex);
    bool record_serves = record->is_solved && !lock_is_new && !planning->options->locked &&
                         !locked_shortfall(planning, &record->solution);
    sync->needs_solving = !record_serves && !planning->locked_solution;
    if (!record_serves && file)
        sync->solution = file->solution;
    else if (!planning->starts_afresh)
        sync->solution = planning->record.solution;
    else
        sync->solution.more = planning->record.solution.more;
    /* An earlier try to get the programs has failed. */
    sync->needs_solving |= !planning->options->locked && sync->solution.program_names.count &&
                           !sync->solution.programs.count;
    if (file && sync->needs_solving &&
        !text_equal(file->lock->target.platform, planning->plan.lock->target.platform))
        sync->solution.programs = (package_list){0};
    if (!file && record->is_solved)
        adopt_user_versions(sync);
    if (!planning->is_lock_alone)
        sync->solution.inputs = digest_inputs(planning);
    sync->solution.tensorflow = earlier_given_release(planning);
}

static bool bring_in_line(struct sync *sync, struct sync_result *result, struct error *err)
{
    take_solution(sync);
    if (!install_solution(sync, err))
        return false;
    bool is_proved =
        text_equal(sync->record.proved, digest_state(sync->planning, sync->job->environment));
    if (!is_proved && !prove(sync, result, err))
        return false;
    sync->record.files = digest_files(sync->planning);
    return save_record(sync, err);
}

bool sync_project(const struct sync_job *job, struct sync_result *result, struct error *err)
{
    SCOPED_POOL(tools);
    const struct planning *planning = job->planning;
    struct sync sync = {.pool = planning->pool, .tools = tools, .job = job, .planning = planning};
    if (!job->was_rebuilt)
        sync.record = planning->record;
    sync.record.added = planning->record.added;
    struct site_packages before = read_packages(&sync);
    bool is_done = bring_in_line(&sync, result, err);
    struct site_packages after = read_packages(&sync);
    result->changes = pins_compare(sync.pool, &before, &after);
    result->solution = sync.solution;
    return is_done;
}
