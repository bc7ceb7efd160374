#include "project/choice.h"

#include "format/version.h"
#include "project/keras.h"
#include "project/python.h"

#include <string.h>

/* One bit for each release in the matrix, from the oldest. */
typedef uint64_t release_set;

enum {
    MAX_RELEASES = 64,
    MAX_FILES_SHOWN = 3,
    STALE_DIVISOR = 5, /* a pin wins if it breaks at most a fifth of the files */
};

/* The releases that all claims with this one's package and specifiers allow. */
struct known_set {
    const struct claim *claim;
    release_set releases;
};

struct chooser {
    struct pool *pool;
    const struct project *project;
    const struct matrix *matrix;
    const struct machine *machine;
    const struct plan_request *request;
    struct choice *choice;
    claim_list claims; /* the project's, less the pins for other platforms and Pythons */
    size_t release_count;
    LIST(struct known_set) known;
    size_t broken_files[MAX_RELEASES]; /* by release */
    release_set fitting;               /* those on which the fewest files break */
    release_set wanted;                /* by the claims so far */
    const struct claim *decider;       /* the last that narrowed them, or NULL */
};

static release_set release_bit(size_t release)
{
    return (release_set)1 << release;
}

static size_t newest_in(release_set releases)
{
    return MAX_RELEASES - 1 - (size_t)__builtin_clzll(releases);
}

static const char *minor_of(const struct chooser *chooser, size_t release)
{
    return chooser->matrix->releases.items[release].minor;
}

static bool is_same_bound(const struct claim *a, const struct claim *b)
{
    return a->rank == b->rank && text_equal(a->package, b->package) &&
           text_equal(a->specifiers, b->specifiers);
}

static release_set of_major(const struct chooser *chooser, unsigned major)
{
    release_set releases = 0;
    for (size_t i = 0; i < chooser->release_count; i++)
        releases |= version_field(minor_of(chooser, i), 0) == major ? release_bit(i) : 0;
    return releases;
}

static bool limits_release(const struct claim *claim)
{
    return text_equal(claim->package, "tensorflow") || text_equal(claim->package, "keras");
}

static bool has_python(const struct chooser *chooser, size_t release, const char *specifiers)
{
    SCOPED_POOL(scratch);
    const struct release *row = &chooser->matrix->releases.items[release];
    const char *platform = chooser->machine->system.platform;
    EACH (build, row->builds)
        if (text_equal(build->platform, platform) || build == release_pypi_build(row, platform))
            EACH (python, matrix_locked_pythons(scratch, chooser->matrix, build))
                if (requirement_overlap(specifiers, text_format(scratch, "==%s.*", *python)))
                    return true;
    return false;
}

/* The versions of an add-on, or of a package such as TensorBoard, that go with the release. */
static const char *tied_range(const struct chooser *chooser, const char *package, size_t release)
{
    const struct knowledge *knowledge = &chooser->project->knowledge;
    const char *minor = minor_of(chooser, release);
    if (TEXT_MATCHES_ANY(package, "tensorboard", "tensorflow-estimator"))
        return knowledge_tensorflow_requires(knowledge, package, minor);
    return knowledge_add_on(knowledge, package, minor);
}

static bool suits_release(const struct chooser *chooser, const struct claim *claim, size_t release)
{
    const char *minor = minor_of(chooser, release);
    if (text_equal(claim->package, "tensorflow"))
        return requirement_overlap(claim->specifiers, text_format(chooser->pool, "==%s.*", minor));
    if (text_equal(claim->package, "keras"))
        return requirement_overlap(claim->specifiers,
                                   knowledge_keras(&chooser->project->knowledge, minor));
    if (text_equal(claim->package, "python"))
        return has_python(chooser, release, claim->specifiers);
    /* A release that has no version of its own suits only a claim with no ceiling. */
    const char *range = tied_range(chooser, claim->package, release);
    return requirement_overlap(claim->specifiers, *range ? range : ">=999");
}

static release_set allowed_by(struct chooser *chooser, const struct claim *claim)
{
    EACH (known, chooser->known)
        if (is_same_bound(known->claim, claim))
            return known->releases;
    release_set releases = 0;
    for (size_t i = 0; i < chooser->release_count; i++)
        releases |= suits_release(chooser, claim, i) ? release_bit(i) : 0;
    /* What is older than the whole matrix comes closest to its first row. */
    if (!releases && text_equal(claim->package, "tensorflow") &&
        requirement_overlap(claim->specifiers,
                            text_format(chooser->pool, "<%s", minor_of(chooser, 0))))
        releases = release_bit(0);
    if (claim->rank != CLAIM_PIN && claim->rank != CLAIM_NOTE)
        LIST_ADD(chooser->pool, &chooser->known, {claim, releases});
    return releases;
}

/* The release closest to `to`, or the later one in a tie. `releases` is not empty. */
static size_t nearest_in(const struct chooser *chooser, release_set releases, size_t to)
{
    size_t nearest = newest_in(releases);
    for (size_t i = nearest; i-- > 0;)
        if (releases & release_bit(i) &&
            matrix_distance(minor_of(chooser, i), minor_of(chooser, to)) <
                matrix_distance(minor_of(chooser, nearest), minor_of(chooser, to)))
            nearest = i;
    return nearest;
}

/* Of `among`, those on which the fewest files break. */
static release_set best_for_code(const struct chooser *chooser, release_set among)
{
    release_set best = 0;
    for (size_t i = 0; i < chooser->release_count; i++) {
        size_t fewest = best ? chooser->broken_files[newest_in(best)] : SIZE_MAX;
        if (among & release_bit(i) && chooser->broken_files[i] <= fewest)
            best = (chooser->broken_files[i] < fewest ? 0 : best) | release_bit(i);
    }
    return best;
}

static void count_broken_files(struct chooser *chooser)
{
    size_t file_number = SIZE_MAX;
    release_set counted = 0;
    EACH (claim, chooser->claims) {
        if (claim->rank != CLAIM_CODE || !limits_release(claim))
            continue;
        counted = claim->file_number == file_number ? counted : 0;
        file_number = claim->file_number;
        release_set broken = ~allowed_by(chooser, claim) & ~counted;
        for (size_t i = 0; i < chooser->release_count; i++)
            chooser->broken_files[i] += (broken & release_bit(i)) != 0;
        counted |= broken;
    }
    chooser->fitting = chooser->wanted = best_for_code(chooser, ~(release_set)0);
}

static struct plan try_release(const struct chooser *chooser, size_t release)
{
    struct plan_request request = *chooser->request;
    request.spec = (struct spec){.release = &chooser->matrix->releases.items[release]};
    return plan_decide((struct plan_input){.pool = chooser->pool,
                                           .matrix = chooser->matrix,
                                           .request = &request,
                                           .machine = chooser->machine});
}

static release_set with_locks(const struct chooser *chooser, release_set among)
{
    for (size_t i = 0; i < chooser->release_count; i++)
        if (!matrix_can_install(chooser->matrix, &chooser->matrix->releases.items[i]))
            among &= ~release_bit(i);
    return among;
}

/* Those that can do without the relay on some card. */
static release_set with_plain_locks(const struct chooser *chooser, release_set among)
{
    for (size_t i = 0; i < chooser->release_count; i++)
        if (!matrix_lock(chooser->matrix, chooser->matrix->releases.items[i].builds.items, NULL))
            among &= ~release_bit(i);
    return among;
}

static bool lacks_driver_to_import(const struct plan *plan)
{
    return text_equal(plan->cause, CAUSE("no-driver")) && plan->build->needs_driver;
}

static release_set usable_releases(const struct chooser *chooser, release_set among)
{
    for (size_t i = 0; i < chooser->release_count; i++) {
        if (!(among & release_bit(i)))
            continue;
        struct plan plan = try_release(chooser, i);
        const char *build = chooser->request->build;
        if (plan.verdict == VERDICT_UNSUPPORTED ||
            (build && !text_equal(build, plan.build->name)) ||
            chooser->request->keras > plan.stack.keras || lacks_driver_to_import(&plan))
            among &= ~release_bit(i);
    }
    return among;
}

/* Settles a conflict between the first pin and the code. Returns whether the pin wins. */
static bool resolve_conflict(struct chooser *chooser, release_set pinned)
{
    release_set best = best_for_code(chooser, pinned);
    bool is_code_divided = chooser->broken_files[newest_in(chooser->fitting)];
    bool pin_wins = is_code_divided || chooser->broken_files[newest_in(best)] * STALE_DIVISOR <=
                                           chooser->project->tensorflow_files;
    chooser->fitting |= pin_wins ? best : 0;
    chooser->wanted =
        pin_wins ? best : release_bit(nearest_in(chooser, chooser->fitting, newest_in(pinned)));
    return pin_wins;
}

static void apply_claim(struct chooser *chooser, const struct claim *claim)
{
    release_set allowed = allowed_by(chooser, claim);
    release_set narrowed = chooser->wanted & allowed;
    bool is_pinned = chooser->decider && chooser->decider->rank == CLAIM_PIN;
    bool is_met = narrowed;
    /* A note or hint may narrow the pinned releases, unless it leaves only those that need the
     * relay where the pin does not. */
    if (claim->rank != CLAIM_PIN && is_pinned && with_plain_locks(chooser, chooser->wanted) &&
        !with_plain_locks(chooser, narrowed))
        is_met = false;
    bool narrows = is_met && narrowed != chooser->wanted;
    if (narrows)
        chooser->wanted = narrowed;
    if (!narrowed && allowed && claim->rank == CLAIM_PIN && !chooser->decider)
        narrows = is_met = resolve_conflict(chooser, allowed);
    if (narrows || (claim->rank == CLAIM_PIN && is_met && !chooser->decider && *claim->specifiers))
        chooser->decider = claim;

    EACH (shown, chooser->choice->evidence)
        if (text_equal(shown->claim->place, claim->place) &&
            text_equal(shown->claim->quote, claim->quote))
            return;
    if (narrows || claim->rank == CLAIM_PIN || claim->is_stub)
        LIST_ADD(chooser->pool, &chooser->choice->evidence, {claim, !is_met});
}

static void apply_claims(struct chooser *chooser, enum claim_rank rank)
{
    static const char *const packages[] = {"tensorflow", "keras"};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        EACH (claim, chooser->claims)
            if (claim->rank == rank && text_equal(claim->package, packages[i]))
                apply_claim(chooser, claim);
}

/* A claim on another package never outweighs one on TensorFlow, and shows only if it narrows. */
static void apply_indirect_claim(struct chooser *chooser, const struct claim *claim)
{
    release_set narrowed = chooser->wanted & allowed_by(chooser, claim);
    if (narrowed && narrowed != chooser->wanted)
        apply_claim(chooser, claim);
}

static void apply_add_ons(struct chooser *chooser, struct python_target target)
{
    struct strings tied = knowledge_list(&chooser->project->knowledge, "tied");
    EACH (need, chooser->project->needs) {
        if (!need->package || !strings_contain_sorted(tied, need->package) ||
            !requirement_applies(need->marker, target))
            continue;
        struct claim *claim = POOL_NEW(chooser->pool, struct claim);
        *claim = (struct claim){
            .rank = CLAIM_PIN,
            .package = need->package,
            .specifiers = need->specifiers,
            .quote = text_format(chooser->pool, "%s%s", need->package, need->specifiers),
            .place = need->place};
        if (*need->specifiers)
            apply_indirect_claim(chooser, claim);
    }
}

/* Notes speak of TensorFlow itself, so they come before what Python implies. */
static void apply_weaker_claims(struct chooser *chooser)
{
    apply_claims(chooser, CLAIM_NOTE);
    EACH (claim, chooser->claims)
        if (text_equal(claim->package, "python"))
            apply_indirect_claim(chooser, claim);
    apply_claims(chooser, CLAIM_HINT);
}

/* Lists the first few files for each bound, unless the chosen release meets a tighter one. */
static void add_code_evidence(struct chooser *chooser, size_t chosen)
{
    EACH (bound, chooser->known) {
        bool is_met = bound->releases & release_bit(chosen);
        size_t room = MAX_FILES_SHOWN;
        EACH (other, chooser->known)
            if (is_met && other->claim->rank == CLAIM_CODE &&
                other->releases & release_bit(chosen) && other->releases != bound->releases &&
                !(other->releases & ~bound->releases))
                room = 0;
        EACH (claim, chooser->claims) {
            if (!room || claim->rank != CLAIM_CODE || !is_same_bound(claim, bound->claim))
                continue;
            LIST_ADD(chooser->pool, &chooser->choice->evidence, {.claim = claim});
            room--;
        }
    }
}

/* Whether a release after `wanted` runs here, and has or restores every name in the code. */
static bool can_move_up(struct chooser *chooser, size_t wanted)
{
    release_set later = 0;
    for (size_t i = wanted + 1; i < chooser->release_count; i++)
        later |= release_bit(i);
    EACH (claim, chooser->claims)
        if (claim->rank == CLAIM_CODE && limits_release(claim) && !claim->is_restored)
            later &= allowed_by(chooser, claim);
    return usable_releases(chooser, later);
}

/* Code that may be for TensorFlow 2 may count on eager execution, which the relay lacks. */
static bool is_better_moved(struct chooser *chooser, size_t wanted, size_t ready)
{
    return version_field(minor_of(chooser, wanted), 0) == 2 &&
           try_release(chooser, ready).stack.engine.tensorflow && can_move_up(chooser, wanted);
}

/* An old driver, or --python, is no reason to leave the project's version. */
static bool is_reason_to_move(const struct plan *plan)
{
    return text_equal(plan->cause, CAUSE("gpu-too-new")) ||
           text_equal(plan->cause, CAUSE("gpu-too-old")) ||
           text_equal(plan->cause, CAUSE("cpu-build")) || lacks_driver_to_import(plan);
}

/* Of several releases, keeps the newest that there was on the day. The last TensorFlow 1 runs code
 * for the others, and does so on more cards, so the date only chooses between the major versions.
 */
static void apply_date(struct chooser *chooser, const char *day)
{
    release_set wanted = chooser->wanted & (of_major(chooser, 1) | of_major(chooser, 2));
    series_list series = knowledge_series(&chooser->project->knowledge, "tensorflow");
    size_t begun = knowledge_series_begun(series, day);
    if (!begun || !wanted)
        return;
    size_t release = (size_t)__builtin_ctzll(wanted);
    for (size_t i = 0; i < chooser->release_count; i++)
        if (wanted & release_bit(i) &&
            version_compare(minor_of(chooser, i), series.items[begun - 1].version) <= 0)
            release = i;
    if (release_bit(release) & of_major(chooser, 1))
        release = newest_in(wanted & of_major(chooser, 1));
    if (release == newest_in(wanted))
        return;

    /* This is too weak a reason to refuse a machine on which another of them works. */
    release_set ready = usable_releases(chooser, wanted);
    struct plan plan = try_release(chooser, release);
    chooser->choice->release_of_date = minor_of(chooser, release);
    if (ready && !(text_equal(plan.cause, CAUSE("gpu-too-new")) && can_move_up(chooser, release)))
        release = nearest_in(chooser, ready, release);
    chooser->wanted = release_bit(release);
}

/* The releases that the pins on Python leave, unless they leave none. */
static release_set with_pinned_python(struct chooser *chooser, release_set among)
{
    EACH (claim, chooser->claims)
        if (claim->rank == CLAIM_PIN && text_equal(claim->package, "python") &&
            among & allowed_by(chooser, claim))
            among &= allowed_by(chooser, claim);
    return among;
}

/* Its bit, or none for NULL and for a version that the matrix lacks. */
static release_set release_of(const struct chooser *chooser, const char *version)
{
    const struct release *release = version ? matrix_release(chooser->matrix, version) : NULL;
    size_t index = release ? (size_t)(release - chooser->matrix->releases.items) : MAX_RELEASES;
    return index < chooser->release_count ? release_bit(index) : 0;
}

/* Takes the earlier stack as a pin, if code and pins allow. Returns whether they do. */
static bool apply_earlier(struct chooser *chooser, const struct stack *earlier)
{
    release_set allowed = with_pinned_python(chooser, chooser->wanted);
    release_set origin = allowed & release_of(chooser, earlier->written_for);
    release_set own = allowed & release_of(chooser, earlier->tensorflow);
    if (!origin && !own)
        return false;
    chooser->wanted = origin ? origin : own;
    chooser->choice->kept_release = version_minor(chooser->pool, earlier->tensorflow);
    return true;
}

static size_t choose_release(struct chooser *chooser)
{
    if (chooser->choice->kept_release) {
        release_set kept = release_of(chooser, chooser->choice->kept_release);
        if (usable_releases(chooser, kept))
            return newest_in(kept);
    }
    release_set ready = usable_releases(chooser, chooser->wanted);
    size_t wanted = newest_in(chooser->wanted);
    if (ready && !is_better_moved(chooser, wanted, newest_in(ready)))
        return newest_in(ready);
    struct plan plan = try_release(chooser, wanted);
    if (with_locks(chooser, release_bit(wanted)) && !is_reason_to_move(&plan))
        return wanted;

    unsigned major = version_field(minor_of(chooser, wanted), 0);
    release_set same_major = of_major(chooser, major);
    ready = usable_releases(chooser, same_major & chooser->fitting);
    /* A later TensorFlow 2 can keep most of an earlier one's names. The rest are obstacles. */
    if (!ready && major == 2)
        ready = usable_releases(chooser, same_major & ~(release_bit(wanted) - 1));
    ready = ready ? ready : with_locks(chooser, same_major & chooser->fitting);
    size_t nearest = ready ? nearest_in(chooser, ready, wanted) : wanted;
    /* No earlier release can stand in for one with Keras 3. */
    if (stack_usual_keras(minor_of(chooser, nearest)) <
        stack_usual_keras(minor_of(chooser, wanted)))
        return wanted;
    const char *why = lacks_driver_to_import(&plan)
                          ? advice_sentence(chooser->pool, SENTENCE("needs-driver"),
                                            FACTS(chooser->pool, {"tf", minor_of(chooser, wanted)}))
                          : plan.deciding_reason;
    struct facts facts =
        FACTS(chooser->pool, {"asked", minor_of(chooser, wanted)},
              {"tf", minor_of(chooser, nearest)}, {"oldest", FACT_IF(wanted == 0)});
    if (nearest != wanted)
        STRINGS_ADD(chooser->pool, &chooser->choice->reasons, why,
                    advice_sentence(chooser->pool, SENTENCE("moves-release"), facts));
    return nearest;
}

/* Notes a move from one TensorFlow 2 to another. Only a later one can keep an earlier one's ways.
 */
static void note_move(const struct chooser *chooser, size_t chosen, struct plan_request *request)
{
    size_t wanted = nearest_in(chooser, chooser->wanted, chosen);
    chooser->choice->is_moved = wanted != chosen &&
                                version_field(minor_of(chooser, wanted), 0) == 2 &&
                                version_field(minor_of(chooser, chosen), 0) == 2;
    if (chooser->choice->is_moved && wanted < chosen && !request->written_for)
        request->written_for = minor_of(chooser, wanted);
}

static bool will_work(struct chooser *chooser, const struct claim *claim, size_t chosen,
                      const struct stack *stack)
{
    return allowed_by(chooser, claim) & release_bit(chosen) ||
           (claim->rank == CLAIM_CODE && claim->is_restored && stack_adds_keras_2(stack));
}

/* Lists the code that worked on the release that it was written for, and will not on this one. */
static void find_obstacles(struct chooser *chooser, size_t chosen, const struct stack *stack)
{
    const struct release *origin = matrix_release(chooser->matrix, stack->written_for);
    size_t written_for = (size_t)(origin - chooser->matrix->releases.items);
    EACH (claim, chooser->claims) {
        bool is_code = claim->rank == CLAIM_CODE || claim->rank == CLAIM_GUARDED;
        if (!is_code || !limits_release(claim) || (claim->is_restored && stack_adds_keras_2(stack)))
            continue;
        release_set allowed = allowed_by(chooser, claim);
        if (allowed & release_bit(written_for) && !(allowed & release_bit(chosen)))
            LIST_ADD(chooser->pool, &chooser->choice->obstacles, *claim);
    }
}

/* Keeps the earlier stack's build where it still works, though another would be the default. */
static void keep_build(struct chooser *chooser, size_t chosen, struct plan_request *request)
{
    const char *name = request->earlier->build;
    if (request->build || text_equal(name, try_release(chooser, chosen).build->name))
        return;
    request->build = name;
    if (!usable_releases(chooser, release_bit(chosen)))
        request->build = NULL;
}

/* Fills in all but the release and `written_for`. */
static void complete_request(struct chooser *chooser, size_t chosen, struct plan_request *request)
{
    const struct project *project = chooser->project;
    struct choice *choice = chooser->choice;
    const struct stack *earlier = request->earlier;
    bool is_same = earlier && release_of(chooser, earlier->tensorflow) == release_bit(chosen);
    bool has_either_keras = stack_usual_keras(minor_of(chooser, chosen)) > 2;
    if (!request->keras && has_either_keras && (is_same || choice->kept_release))
        request->keras = keras_keep(project, chooser->claims, earlier->keras);
    if (!request->keras)
        request->keras = keras_choose(project, chooser->claims);
    if (is_same)
        keep_build(chooser, chosen, request);
    struct plan plan = try_release(chooser, chosen);
    struct python_evidence evidence = {.claims = chooser->claims,
                                       .day = choice->date.day,
                                       .earlier = is_same || choice->kept_release ? earlier->python
                                                                                  : NULL};
    if (!request->python)
        request->python =
            python_choose(project, evidence, chooser->matrix, &plan, &choice->reasons);
}

static bool names_tensorflow(const struct chooser *chooser)
{
    EACH (claim, chooser->claims)
        if (limits_release(claim))
            return true;
    return chooser->project->tensorflow_files;
}

bool choice_make(const struct project *project, const struct matrix *matrix,
                 const struct machine *machine, struct plan_request *request, struct choice *choice,
                 struct error *err)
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
    struct python_target target = {.platform = machine->system.platform, .python = request->python};
    EACH (claim, project->claims)
        if (!claim->marker || requirement_applies(claim->marker, target))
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
    count_broken_files(&chooser);
    apply_claims(&chooser, CLAIM_PIN);
    apply_add_ons(&chooser, target);
    if (is_given || !request->earlier || !apply_earlier(&chooser, request->earlier))
        apply_weaker_claims(&chooser);
    if (!is_given && choice->date.day)
        apply_date(&chooser, choice->date.day);

    size_t chosen =
        is_given ? (size_t)(request->spec.release - releases) : choose_release(&chooser);
    request->spec.release = &releases[chosen];
    note_move(&chooser, chosen, request);
    if (is_given || !(chooser.decider || choice->release_of_date || choice->kept_release))
        STRINGS_ADD(
            project->pool, &choice->reasons,
            advice_sentence(project->pool,
                            is_given ? SENTENCE("release-given") : SENTENCE("release-newest"),
                            NO_FACTS));
    complete_request(&chooser, chosen, request);

    struct stack stack = try_release(&chooser, chosen).stack;
    add_code_evidence(&chooser, chosen);
    EACH (evidence, choice->evidence)
        evidence->is_overruled = !will_work(&chooser, evidence->claim, chosen, &stack);
    if (stack.written_for)
        find_obstacles(&chooser, chosen, &stack);
    if (!is_date_given)
        choice->date = date_settle(&project->knowledge, choice->date,
                                   stack.written_for ? stack.written_for : releases[chosen].minor,
                                   stack.python);
    return true;
}
