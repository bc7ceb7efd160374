#include "project/chooser.h"

#include "format/version.h"

release_set release_bit(size_t release)
{
    return (release_set)1 << release;
}

size_t release_newest(release_set releases)
{
    return MAX_RELEASES - 1 - (size_t)__builtin_clzll(releases);
}

const char *chooser_minor(const struct chooser *chooser, size_t release)
{
    return chooser->matrix->releases.items[release].minor;
}

release_set chooser_major(const struct chooser *chooser, unsigned major)
{
    release_set releases = 0;
    for (size_t i = 0; i < chooser->release_count; i++)
        releases |= version_field(chooser_minor(chooser, i), 0) == major ? release_bit(i) : 0;
    return releases;
}

release_set chooser_find(const struct chooser *chooser, const char *version)
{
    const struct release *release = version ? matrix_release(chooser->matrix, version) : NULL;
    size_t index = release ? (size_t)(release - chooser->matrix->releases.items) : MAX_RELEASES;
    return index < chooser->release_count ? release_bit(index) : 0;
}

size_t chooser_nearest(const struct chooser *chooser, release_set releases, size_t to)
{
    size_t nearest = release_newest(releases);
    for (size_t i = nearest; i-- > 0;)
        if (releases & release_bit(i) &&
            matrix_distance(chooser_minor(chooser, i), chooser_minor(chooser, to)) <
                matrix_distance(chooser_minor(chooser, nearest), chooser_minor(chooser, to)))
            nearest = i;
    return nearest;
}

bool claim_is_same_bound(const struct claim *a, const struct claim *b)
{
    return a->rank == b->rank && text_equal(a->package, b->package) &&
           text_equal(a->specifiers, b->specifiers);
}

bool claim_limits_release(const struct claim *claim)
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
    const char *minor = chooser_minor(chooser, release);
    if (TEXT_MATCHES_ANY(package, "tensorboard", "tensorflow-estimator"))
        return knowledge_tensorflow_requires(knowledge, package, minor);
    return knowledge_add_on(knowledge, package, minor);
}

static bool suits_release(const struct chooser *chooser, const struct claim *claim, size_t release)
{
    const char *minor = chooser_minor(chooser, release);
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

release_set chooser_allowed_by(struct chooser *chooser, const struct claim *claim)
{
    EACH (known, chooser->known)
        if (claim_is_same_bound(known->claim, claim))
            return known->releases;
    release_set releases = 0;
    for (size_t i = 0; i < chooser->release_count; i++)
        releases |= suits_release(chooser, claim, i) ? release_bit(i) : 0;
    /* What is older than the whole matrix comes closest to its first row. */
    if (!releases && text_equal(claim->package, "tensorflow") &&
        requirement_overlap(claim->specifiers,
                            text_format(chooser->pool, "<%s", chooser_minor(chooser, 0))))
        releases = release_bit(0);
    if (claim->rank != CLAIM_PIN && claim->rank != CLAIM_NOTE)
        LIST_ADD(chooser->pool, &chooser->known, {claim, releases});
    return releases;
}

struct plan chooser_try(const struct chooser *chooser, size_t release)
{
    struct plan_request request = *chooser->request;
    request.spec = (struct spec){.release = &chooser->matrix->releases.items[release]};
    return plan_decide((struct plan_input){.pool = chooser->pool,
                                           .matrix = chooser->matrix,
                                           .request = &request,
                                           .machine = chooser->machine});
}

bool chooser_lacks_driver(const struct plan *plan)
{
    return text_equal(plan->cause, CAUSE("no-driver")) && plan->build->needs_driver;
}

release_set chooser_usable(const struct chooser *chooser, release_set among)
{
    for (size_t i = 0; i < chooser->release_count; i++) {
        if (!(among & release_bit(i)))
            continue;
        struct plan plan = chooser_try(chooser, i);
        const char *build = chooser->request->build;
        if (plan.verdict == VERDICT_UNSUPPORTED ||
            (build && !text_equal(build, plan.build->name)) ||
            chooser->request->keras > plan.stack.keras || chooser_lacks_driver(&plan))
            among &= ~release_bit(i);
    }
    return among;
}

bool chooser_can_move_up(struct chooser *chooser, size_t wanted)
{
    release_set later = 0;
    for (size_t i = wanted + 1; i < chooser->release_count; i++)
        later |= release_bit(i);
    EACH (claim, chooser->claims)
        if (claim->rank == CLAIM_CODE && claim_limits_release(claim) && !claim->is_restored)
            later &= chooser_allowed_by(chooser, claim);
    return chooser_usable(chooser, later);
}
