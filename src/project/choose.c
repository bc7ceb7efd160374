#include "project/choose.h"

#include "format/version.h"
#include "project/evidence.h"
#include "project/keras.h"
#include "project/python.h"

static release_set with_locks(const struct chooser *chooser, release_set among)
{
    for (size_t i = 0; i < chooser->release_count; i++)
        if (!matrix_can_install(chooser->matrix, &chooser->matrix->releases.items[i]))
            among &= ~release_bit(i);
    return among;
}

/* Code that may be for TensorFlow 2 may count on eager execution, which the relay lacks. */
static bool is_better_moved(struct chooser *chooser, size_t wanted, size_t ready)
{
    return version_field(chooser_minor(chooser, wanted), 0) == 2 &&
           chooser_try(chooser, ready).stack.engine.tensorflow &&
           chooser_can_move_up(chooser, wanted);
}

/* An old driver, or --python, is no reason to leave the project's version. */
static bool is_reason_to_move(const struct plan *plan)
{
    return text_equal(plan->cause, CAUSE("gpu-too-new")) ||
           text_equal(plan->cause, CAUSE("gpu-too-old")) ||
           text_equal(plan->cause, CAUSE("cpu-build")) || chooser_lacks_driver(plan);
}

static size_t choose_release(struct chooser *chooser)
{
    if (chooser->choice->kept_release) {
        release_set kept = chooser_find(chooser, chooser->choice->kept_release);
        if (chooser_usable(chooser, kept))
            return release_newest(kept);
    }
    release_set ready = chooser_usable(chooser, chooser->wanted);
    size_t wanted = release_newest(chooser->wanted);
    if (ready && !is_better_moved(chooser, wanted, release_newest(ready)))
        return release_newest(ready);
    struct plan plan = chooser_try(chooser, wanted);
    if (with_locks(chooser, release_bit(wanted)) && !is_reason_to_move(&plan))
        return wanted;

    unsigned major = version_field(chooser_minor(chooser, wanted), 0);
    release_set same_major = chooser_major(chooser, major);
    ready = chooser_usable(chooser, same_major & chooser->fitting);
    /* A later TensorFlow 2 can keep most of an earlier one's names. The rest are obstacles. */
    if (!ready && major == 2)
        ready = chooser_usable(chooser, same_major & ~(release_bit(wanted) - 1));
    ready = ready ? ready : with_locks(chooser, same_major & chooser->fitting);
    size_t nearest = ready ? chooser_nearest(chooser, ready, wanted) : wanted;
    /* No earlier release can stand in for one with Keras 3. */
    if (stack_usual_keras(chooser_minor(chooser, nearest)) <
        stack_usual_keras(chooser_minor(chooser, wanted)))
        return wanted;
    const char *why =
        chooser_lacks_driver(&plan)
            ? advice_sentence(chooser->pool, SENTENCE("needs-driver"),
                              FACTS(chooser->pool, {"tf", chooser_minor(chooser, wanted)}))
            : plan.deciding_reason;
    struct facts facts =
        FACTS(chooser->pool, {"asked", chooser_minor(chooser, wanted)},
              {"tf", chooser_minor(chooser, nearest)}, {"oldest", FACT_IF(wanted == 0)});
    if (nearest != wanted)
        STRINGS_ADD(chooser->pool, &chooser->choice->reasons, why,
                    advice_sentence(chooser->pool, SENTENCE("moves-release"), facts));
    return nearest;
}

/* Notes a move from one TensorFlow 2 to another. Only a later one can keep an earlier one's ways.
 */
static void note_move(const struct chooser *chooser, size_t chosen, struct plan_request *request)
{
    size_t wanted = chooser_nearest(chooser, chooser->wanted, chosen);
    chooser->choice->is_moved = wanted != chosen &&
                                version_field(chooser_minor(chooser, wanted), 0) == 2 &&
                                version_field(chooser_minor(chooser, chosen), 0) == 2;
    if (chooser->choice->is_moved && wanted < chosen && !request->written_for)
        request->written_for = chooser_minor(chooser, wanted);
}

/* Lists the code that worked on the release that it was written for, and will not on this one. */
static void find_obstacles(struct chooser *chooser, size_t chosen, const struct stack *stack)
{
    const struct release *origin = matrix_release(chooser->matrix, stack->written_for);
    size_t written_for = (size_t)(origin - chooser->matrix->releases.items);
    EACH (claim, chooser->claims) {
        bool is_code = claim->rank == CLAIM_CODE || claim->rank == CLAIM_GUARDED;
        if (!is_code || !claim_limits_release(claim) ||
            (claim->is_restored && stack_adds_keras_2(stack)))
            continue;
        release_set allowed = chooser_allowed_by(chooser, claim);
        if (allowed & release_bit(written_for) && !(allowed & release_bit(chosen)))
            LIST_ADD(chooser->pool, &chooser->choice->obstacles, *claim);
    }
}

/* Keeps the earlier stack's build where it still works, though another would be the default. */
static void keep_build(struct chooser *chooser, size_t chosen, struct plan_request *request)
{
    const char *name = request->earlier->build;
    if (request->build || text_equal(name, chooser_try(chooser, chosen).build->name))
        return;
    request->build = name;
    if (!chooser_usable(chooser, release_bit(chosen)))
        request->build = NULL;
}

/* Fills in all but the release and `written_for`. */
static void complete_request(struct chooser *chooser, size_t chosen, struct plan_request *request)
{
    const struct project *project = chooser->project;
    struct choice *choice = chooser->choice;
    const struct stack *earlier = request->earlier;
    bool is_same = earlier && chooser_find(chooser, earlier->tensorflow) == release_bit(chosen);
    bool follows_earlier = earlier && (is_same || choice->kept_release);
    bool has_either_keras = stack_usual_keras(chooser_minor(chooser, chosen)) > 2;
    if (!request->keras && has_either_keras && follows_earlier)
        request->keras = keras_keep(project, chooser->claims, earlier->keras);
    if (!request->keras)
        request->keras = keras_choose(project, chooser->claims);
    if (is_same)
        keep_build(chooser, chosen, request);
    struct plan plan = chooser_try(chooser, chosen);
    struct python_evidence evidence = {.claims = chooser->claims,
                                       .day = choice->date.day,
                                       .earlier = follows_earlier ? earlier->python : NULL};
    if (!request->python)
        request->python =
            python_choose(project, evidence, chooser->matrix, &plan, &choice->reasons);
}

static void list_candidates(const struct chooser *chooser)
{
    for (size_t i = 0; i < chooser->release_count; i++)
        if (chooser->broken_files[i] * 2 <= chooser->project->tensorflow_files &&
            chooser_usable(chooser, with_locks(chooser, release_bit(i))))
            STRINGS_ADD(chooser->pool, &chooser->choice->candidates, chooser_minor(chooser, i));
}

static bool names_tensorflow(const struct chooser *chooser)
{
    EACH (claim, chooser->claims)
        if (claim_limits_release(claim))
            return true;
    return chooser->project->tensorflow_files;
}

bool choose_stack(const struct project *project, const struct matrix *matrix,
                  const struct machine *machine, struct plan_request *request,
                  struct choice *choice, struct error *err)
{
    struct chooser chooser = {.pool = project->pool,
                              .project = project,
                              .matrix = matrix,
                              .machine = machine,
                              .request = request,
                              .choice = choice};
    const struct release *releases = matrix->releases.items;
    chooser.release_count =
        matrix->releases.count < MAX_RELEASES ? matrix->releases.count : MAX_RELEASES;
    chooser.target =
        (struct python_target){.platform = machine->system.platform, .python = request->python};
    EACH (claim, project->claims)
        if (!claim->marker || requirement_applies(claim->marker, chooser.target))
            LIST_ADD(project->pool, &chooser.claims, *claim);
    bool is_given = request->spec.release;
    if (!is_given && !names_tensorflow(&chooser)) {
        error_set(err, ERROR_UNKNOWN_SPEC, "nothing in %s imports or names TensorFlow or Keras",
                  project->folder);
        if (project->skipped.count)
            error_wrap(err, "%s", project->skipped.items[0]);
        return error_hint(err, "Check the folder, or name a version with --tf, as in --tf 1.15.");
    }

    bool is_date_given = choice->date.day;
    if (!is_date_given)
        choice->date = date_of_project(project);
    evidence_weigh(&chooser);

    size_t chosen =
        is_given ? (size_t)(request->spec.release - releases) : choose_release(&chooser);
    request->spec.release = &releases[chosen];
    note_move(&chooser, chosen, request);
    const char *why = choice->is_retry ? SENTENCE("release-retried")
                      : is_given       ? SENTENCE("release-given")
                                       : SENTENCE("release-newest");
    if (is_given || !(chooser.decider || choice->release_of_date || choice->kept_release))
        STRINGS_ADD(project->pool, &choice->reasons, advice_sentence(project->pool, why, NO_FACTS));
    list_candidates(&chooser);
    complete_request(&chooser, chosen, request);

    struct stack stack = chooser_try(&chooser, chosen).stack;
    evidence_judge(&chooser, chosen, &stack);
    if (stack.written_for)
        find_obstacles(&chooser, chosen, &stack);
    if (!is_date_given)
        choice->date = date_settle(&project->knowledge, choice->date,
                                   stack.written_for ? stack.written_for : releases[chosen].minor,
                                   stack.python);
    return true;
}
