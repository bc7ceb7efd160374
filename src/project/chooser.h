/* The state of choosing a project's release: sets of releases, and which of them suit a claim or
 * the machine. */
#pragma once

#include "project/choice.h"

/* One bit for each release in the matrix, from the oldest. */
typedef uint64_t release_set;

enum { MAX_RELEASES = 64 };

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
    struct python_target target;
    claim_list claims; /* the project's, less the pins for other platforms and Pythons */
    size_t release_count;
    LIST(struct known_set) known;
    size_t broken_files[MAX_RELEASES]; /* by release */
    release_set fitting;               /* those on which the fewest files break */
    release_set wanted;                /* by the claims so far */
    const struct claim *decider;       /* the last that narrowed them, or NULL */
};

release_set release_bit(size_t release);
size_t release_newest(release_set releases);

const char *chooser_minor(const struct chooser *chooser, size_t release);
release_set chooser_major(const struct chooser *chooser, unsigned major);
/* Its bit, or none for NULL and for a version that the matrix lacks. */
release_set chooser_find(const struct chooser *chooser, const char *version);
/* The release closest to `to`, or the later one in a tie. `releases` is not empty. */
size_t chooser_nearest(const struct chooser *chooser, release_set releases, size_t to);

bool claim_is_same_bound(const struct claim *a, const struct claim *b);
bool claim_limits_release(const struct claim *claim);
release_set chooser_allowed_by(struct chooser *chooser, const struct claim *claim);

/* The plan that the request would get with that release. */
struct plan chooser_try(const struct chooser *chooser, size_t release);
/* Whether its TensorFlow cannot even be imported, for want of a driver. */
bool chooser_lacks_driver(const struct plan *plan);
/* Those that this machine can run, as the request has it. */
release_set chooser_usable(const struct chooser *chooser, release_set among);
/* Whether a release after `wanted` runs here, and has or restores every name in the code. */
bool chooser_can_move_up(struct chooser *chooser, size_t wanted);
