/* GPUs by the names that people know them by. */
#pragma once

#include "host/machine.h"
#include "matrix/matrix.h"

struct generation {
    const char *capability;
    const char *architecture;
};

typedef LIST(struct generation) generation_list;

/* Every compute capability, oldest first. */
bool card_generations(struct pool *pool, const struct matrix *matrix, generation_list *generations,
                      struct error *err);

/* `word` is a compute capability ("8.6", "sm_86") or a card ("RTX 3090", "gtx1050ti"). */
bool card_describe(struct pool *pool, const struct matrix *matrix, const char *word,
                   struct gpu *gpu, struct error *err);

/* Sets the facts about a card's generation, which choose among fixes. NULL sets none. */
void card_add_facts(struct facts *facts, const char *capability);
