/* What the commands that take a SPEC share: from the options to a plan and its sources. */
#pragma once

#include "cause/finding.h"
#include "cli/command.h"
#include "container/steps.h"
#include "fetch/sources.h"
#include "format/requirements_file.h"
#include "project/choice.h"
#include "project/dependencies.h"

struct planning {
    struct matrix matrix;
    struct machine machine;
    bool is_this_machine; /* rather than one that the options describe */
    requirement_list requirements;
    struct plan plan;

    const struct project *project; /* NULL when SPEC is a version; then the rest is empty */
    struct choice choice;
    struct dependencies dependencies;
    finding_list warnings;
};

/* Loads the matrix, reads the user's files, looks at the machine and plans for the first operand.
 */
bool planning_start(const struct invocation *call, struct planning *planning, struct error *err);

/* Its steps, for commands that make several plans. */
bool planning_request(const struct invocation *call, struct planning *planning, const char *word,
                      struct plan_request *request, struct error *err);
/* For a project, this settles the request's release and Python. It needs the machine. */
bool planning_choose(struct planning *planning, struct plan_request *request, struct error *err);
/* The options amend a machine file, or else this machine. --gpu describes a machine by itself, of
 * which nothing more is assumed. */
bool planning_describe_machine(const struct invocation *call, struct planning *planning,
                               struct error *err);
bool planning_load_lock(const struct invocation *call, const struct matrix *matrix,
                        const struct plan_request *request, struct plan *plan, struct error *err);

bool planning_sources(const struct invocation *call, const struct matrix *matrix,
                      struct sources *sources, struct error *err);

/* The project's, or else like "tf1.15". */
const char *planning_name(const struct planning *planning);

struct image_contents planning_image_contents(const struct planning *planning);

/* Refuses the plan, or logs what it is. */
bool planning_accept(const struct invocation *call, const struct planning *planning,
                     struct error *err);
/* Turns a plan that is unsupported or has no lock into an error, with its alternatives. */
bool planning_refuse(struct pool *pool, const struct plan *plan, struct error *err);
