/* Reads the relay in an environment: its engine, and whether programs will reach that. */
#pragma once

#include "cause/finding.h"
#include "env/environment.h"

/* The engine as an environment of its own, or NULL if the environment is not relayed. A damaged
 * engine may have no Python, and may not count as ours. */
const struct environment *relay_open_engine(struct pool *pool,
                                            const struct environment *environment);

/* Whether the files or the user's variables keep sessions from the engine. If so, `fault` becomes
 * an error that has these facts. It does not look at the engine's packages. */
bool relay_find_fault(struct pool *pool, const struct environment *environment,
                      const struct environment *engine, struct facts facts, struct finding *fault);
