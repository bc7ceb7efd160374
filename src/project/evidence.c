#include "project/evidence.h"

#include "format/day.h"
#include "format/version.h"
#include "project/roles.h"

#include <string.h>

/* An older one would leave only releases that need the relay on every card. */
#define OLDEST_NUMPY "1.14"

enum {
    MAX_FILES_SHOWN = 3,
    NOTE_LIFE_MONTHS = 9,
    BRANCH_LIFE_MONTHS = 36,
    STALE_DIVISOR = 5, /* a pin wins if it breaks at most a fifth of the files */
};

/* Of `among`, those on which the fewest files break. */
static release_set best_for_code(const struct chooser *chooser, release_set among)
{
    release_set best = 0;
    for (size_t i = 0; i < chooser->release_count; i++) {
        size_t fewest = best ? chooser->broken_files[release_newest(best)] : SIZE_MAX;
        if (among & release_bit(i) && chooser->broken_files[i] <= fewest)
            best = (chooser->broken_files[i] < fewest ? 0 : best) | release_bit(i);
    }
    return best;
}

static bool needs_tensorflow_1(struct chooser *chooser, const struct claim *claim)
{
    return claim->rank == CLAIM_CODE && claim_limits_release(claim) &&
           !(chooser_allowed_by(chooser, claim) & chooser_major(chooser, 2));
}

/* A project that was ported to TensorFlow 2 often keeps a few old names where they do no harm. */
static bool has_only_leftovers(struct chooser *chooser)
{
    const struct project_date *date = &chooser->choice->date;
    size_t file_number = SIZE_MAX;
    size_t files = 0;
    if (!date->day || date->is_upper_bound ||
        strcmp(date->day, date_of_release(&chooser->project->knowledge, "2.4")) < 0)
        return false;
    EACH (claim, chooser->claims) {
        if (!needs_tensorflow_1(chooser, claim))
            continue;
        if (!claim->may_not_run && !roles_is_aside(claim->place))
            return false;
        files += claim->file_number != file_number;
        file_number = claim->file_number;
    }
    return files * STALE_DIVISOR <= chooser->project->tensorflow_files;
}

/* Then names of TensorFlow 1 are in an earlier version of the project, however many there are. A
 * script in a subfolder may be a port, and shows nothing. */
static bool trains_only_on_2(struct chooser *chooser)
{
    bool has_old_names = false;
    EACH (claim, chooser->claims)
        has_old_names |= needs_tensorflow_1(chooser, claim);
    const char *script = has_old_names ? roles_training_script(chooser->project) : NULL;
    if (!script || strchr(script, '/'))
        return false;
    const char *start = text_format(chooser->pool, "%s:", script);
    release_set allowed = ~(release_set)0;
    EACH (claim, chooser->claims)
        if (claim->rank == CLAIM_CODE && claim_limits_release(claim) && !claim->may_not_run &&
            text_after(claim->place, start))
            allowed &= chooser_allowed_by(chooser, claim);
    return allowed && !(allowed & chooser_major(chooser, 1));
}

/* Years after a name has gone, its authors no longer take the branch that has it. */
static bool is_dead_branch(struct chooser *chooser, const struct claim *claim)
{
    const struct project_date *date = &chooser->choice->date;
    release_set allowed = chooser_allowed_by(chooser, claim) & chooser_major(chooser, 2);
    if (!claim->may_not_run || !allowed || !date->day || date->is_upper_bound)
        return false;
    const char *last = date_of_release(&chooser->project->knowledge,
                                       chooser_minor(chooser, release_newest(allowed)));
    return strcmp(date->day, day_add_months(chooser->pool, last, BRANCH_LIFE_MONTHS)) > 0;
}

static void count_broken_files(struct chooser *chooser)
{
    size_t file_number = SIZE_MAX;
    release_set counted = 0;
    bool skips_leftovers = has_only_leftovers(chooser) || trains_only_on_2(chooser);
    EACH (claim, chooser->claims) {
        if (claim->rank != CLAIM_CODE || !claim_limits_release(claim) ||
            is_dead_branch(chooser, claim) ||
            (skips_leftovers && needs_tensorflow_1(chooser, claim)))
            continue;
        counted = claim->file_number == file_number ? counted : 0;
        file_number = claim->file_number;
        release_set broken = ~chooser_allowed_by(chooser, claim) & ~counted;
        for (size_t i = 0; i < chooser->release_count; i++)
            chooser->broken_files[i] += (broken & release_bit(i)) != 0;
        counted |= broken;
    }
    chooser->fitting = chooser->wanted = best_for_code(chooser, ~(release_set)0);
}

/* Those that can do without the relay on some card. */
static release_set with_plain_locks(const struct chooser *chooser, release_set among)
{
    for (size_t i = 0; i < chooser->release_count; i++)
        if (!matrix_lock(chooser->matrix, chooser->matrix->releases.items[i].builds.items, NULL))
            among &= ~release_bit(i);
    return among;
}

/* Old names linger, but nobody writes for a release that they do not have. A subfolder may be a
 * port, so only the top folder counts. */
static bool is_code_later(struct chooser *chooser, release_set pinned)
{
    release_set up_to_pin = release_bit(release_newest(pinned)) * 2 - 1;
    EACH (claim, chooser->claims)
        if (claim->rank == CLAIM_CODE && claim_limits_release(claim) && !claim->may_not_run &&
            !strchr(claim->place, '/') && !roles_is_aside(claim->place) &&
            !(chooser_allowed_by(chooser, claim) & up_to_pin))
            return true;
    return false;
}

/* Settles a conflict between the first pin and the code. Returns whether the pin wins. */
static bool resolve_conflict(struct chooser *chooser, release_set pinned)
{
    release_set best = best_for_code(chooser, pinned);
    bool is_code_divided = chooser->broken_files[release_newest(chooser->fitting)];
    bool breaks_few = chooser->broken_files[release_newest(best)] * STALE_DIVISOR <=
                      chooser->project->tensorflow_files;
    bool pin_wins = is_code_divided || (breaks_few && !is_code_later(chooser, pinned));
    chooser->fitting |= pin_wins ? best : 0;
    chooser->wanted =
        pin_wins ? best
                 : release_bit(chooser_nearest(chooser, chooser->fitting, release_newest(pinned)));
    return pin_wins;
}

/* Nobody updates a README. Code that changed long after its TensorFlow 1 may need a later one, and
 * the last of them runs code for all. "TensorFlow 2.0" was the name of all of 2.x. */
static bool is_outdated_note(struct chooser *chooser, const struct claim *claim,
                             release_set allowed)
{
    const char *day = chooser->choice->date.day;
    if (claim->rank != CLAIM_NOTE || !day || !allowed || chooser->choice->date.is_upper_bound ||
        (with_plain_locks(chooser, allowed) && allowed != chooser_find(chooser, "2.0")))
        return false;
    const char *released = date_of_release(&chooser->project->knowledge,
                                           chooser_minor(chooser, release_newest(allowed)));
    return strcmp(day, day_add_months(chooser->pool, released, NOTE_LIFE_MONTHS)) > 0;
}

static bool may_be_alternative(const struct project *project, const struct claim *claim)
{
    if (!project->is_package || !text_equal(claim->package, "tensorflow"))
        return false;
    if (claim->rank == CLAIM_NOTE)
        return text_equal(claim->specifiers, "==1.*") || text_equal(claim->specifiers, "==2.*");
    return claim->rank == CLAIM_PIN &&
           TEXT_MATCHES_ANY(claim->place, "setup.py:*", "setup.cfg:*", "pyproject.toml:*");
}

/* A package offers a choice by pins that exclude each other, as in the groups "tf1" and "tf2", and
 * its README then names both. */
static release_set with_alternatives(struct chooser *chooser, const struct claim *claim)
{
    release_set own = chooser_allowed_by(chooser, claim);
    release_set allowed = own;
    if (!may_be_alternative(chooser->project, claim))
        return own;
    EACH (other, chooser->claims)
        if (may_be_alternative(chooser->project, other) &&
            !(own & chooser_allowed_by(chooser, other)))
            allowed |= chooser_allowed_by(chooser, other);
    return allowed;
}

static void apply_claim(struct chooser *chooser, const struct claim *claim)
{
    release_set allowed = with_alternatives(chooser, claim);
    bool is_outdated = is_outdated_note(chooser, claim, allowed);
    if (is_outdated)
        allowed = chooser_major(chooser, allowed & chooser_major(chooser, 1) ? 1 : 2);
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
    if (narrows || is_outdated || claim->rank == CLAIM_PIN || claim->is_stub)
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
    release_set narrowed = chooser->wanted & chooser_allowed_by(chooser, claim);
    if (narrowed && narrowed != chooser->wanted)
        apply_claim(chooser, claim);
}

static void apply_add_ons(struct chooser *chooser)
{
    struct strings tied = knowledge_list(&chooser->project->knowledge, "tied");
    EACH (need, chooser->project->needs) {
        if (!need->package || !strings_contain_sorted(tied, need->package) ||
            !requirement_applies(need->marker, chooser->target))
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

/* The first wanted release from which on none accepts numpy up to that series; or NULL. */
static const char *first_past_numpy(const struct chooser *chooser, const char *series)
{
    const char *up_to = text_format(chooser->pool, "<=%s.99", series);
    const char *first = NULL;
    for (size_t i = chooser->release_count; i-- > 0;) {
        const char *minor = chooser_minor(chooser, i);
        if (!(chooser->wanted & release_bit(i)))
            continue;
        if (requirement_overlap(
                up_to, knowledge_tensorflow_requires(&chooser->project->knowledge, "numpy", minor)))
            break;
        first = minor;
    }
    return first;
}

/* Packages as old as a pin on numpy break on a later series, so it bounds TensorFlow from above.
 * It is no floor, because bots raise it. */
static void apply_numpy(struct chooser *chooser)
{
    struct pool *pool = chooser->pool;
    EACH (need, chooser->project->needs) {
        const char *version = text_after(need->specifiers, "==");
        if (!text_equal(need->package, "numpy") || !version ||
            !requirement_applies(need->marker, chooser->target))
            continue;
        const char *series = version_minor(pool, version);
        const char *past = first_past_numpy(
            chooser, version_compare(series, OLDEST_NUMPY) < 0 ? OLDEST_NUMPY : series);
        if (!past)
            return;
        struct claim *claim = POOL_NEW(pool, struct claim);
        *claim = (struct claim){.rank = CLAIM_HINT,
                                .package = "tensorflow",
                                .specifiers = text_format(pool, "<%s", past),
                                .quote = text_format(pool, "numpy%s", need->specifiers),
                                .place = need->place};
        apply_indirect_claim(chooser, claim);
        return;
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
    apply_numpy(chooser);
}

/* Keeps the newest of the wanted releases that there was on the day. But the last
 * TensorFlow 1 runs code for the earlier ones, and on more cards, so it stands for them all. */
static void apply_date(struct chooser *chooser, const char *day)
{
    release_set wanted = chooser->wanted;
    series_list series = knowledge_series(&chooser->project->knowledge, "tensorflow");
    size_t begun = knowledge_series_begun(series, day);
    if (!begun)
        return;
    size_t release = (size_t)__builtin_ctzll(wanted);
    for (size_t i = 0; i < chooser->release_count; i++)
        if (wanted & release_bit(i) &&
            version_compare(chooser_minor(chooser, i), series.items[begun - 1].version) <= 0)
            release = i;
    if (release_bit(release) & chooser_major(chooser, 1))
        release = release_newest(wanted & chooser_major(chooser, 1));
    if (release == release_newest(wanted))
        return;

    /* This is too weak a reason to refuse a machine on which another of them works. */
    release_set ready = chooser_usable(chooser, wanted);
    struct plan plan = chooser_try(chooser, release);
    chooser->choice->release_of_date = chooser_minor(chooser, release);
    if (ready &&
        !(text_equal(plan.cause, CAUSE("gpu-too-new")) && chooser_can_move_up(chooser, release)))
        release = chooser_nearest(chooser, ready, release);
    chooser->wanted = release_bit(release);
}

/* The releases that the pins on Python leave, unless they leave none. */
static release_set with_pinned_python(struct chooser *chooser, release_set among)
{
    EACH (claim, chooser->claims)
        if (claim->rank == CLAIM_PIN && text_equal(claim->package, "python") &&
            among & chooser_allowed_by(chooser, claim))
            among &= chooser_allowed_by(chooser, claim);
    return among;
}

/* Takes the earlier stack as a pin, if code and pins allow. Returns whether they do. */
static bool apply_earlier(struct chooser *chooser, const struct stack *earlier)
{
    release_set allowed = with_pinned_python(chooser, chooser->wanted);
    release_set origin = allowed & chooser_find(chooser, earlier->written_for);
    release_set own = allowed & chooser_find(chooser, earlier->tensorflow);
    if (!origin && !own)
        return false;
    chooser->wanted = origin ? origin : own;
    chooser->choice->kept_release = version_minor(chooser->pool, earlier->tensorflow);
    return true;
}

void evidence_weigh(struct chooser *chooser)
{
    const struct stack *earlier = chooser->request->earlier;
    bool is_given = chooser->request->spec.release;
    count_broken_files(chooser);
    apply_claims(chooser, CLAIM_PIN);
    apply_add_ons(chooser);
    if (!is_given && earlier && apply_earlier(chooser, earlier))
        return;
    apply_weaker_claims(chooser);
    if (!is_given && chooser->choice->date.day)
        apply_date(chooser, chooser->choice->date.day);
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
            if (!room || claim->rank != CLAIM_CODE || !claim_is_same_bound(claim, bound->claim))
                continue;
            LIST_ADD(chooser->pool, &chooser->choice->evidence, {.claim = claim});
            room--;
        }
    }
}

static bool will_work(struct chooser *chooser, const struct claim *claim, size_t chosen,
                      const struct stack *stack)
{
    return chooser_allowed_by(chooser, claim) & release_bit(chosen) ||
           (claim->rank == CLAIM_CODE && claim->is_restored && stack_adds_keras_2(stack));
}

void evidence_judge(struct chooser *chooser, size_t chosen, const struct stack *stack)
{
    add_code_evidence(chooser, chosen);
    EACH (evidence, chooser->choice->evidence)
        evidence->is_overruled = !will_work(chooser, evidence->claim, chosen, stack);
}
