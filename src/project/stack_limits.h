/* What an installed stack asks of the packages that are chosen beside it. */
#pragma once

#include "env/site_packages.h"
#include "matrix/solution.h"

struct stack_limits {
    struct pool *pool;
    const struct lock *lock;
    struct site_packages sites;
    struct strings fixed;       /* packages that stay as they are, such as TensorFlow */
    struct strings constraints; /* what those need, and the environment's own constraints */
    pin_list preferred;         /* packages that move only if they must, whatever the date */
};

/* A package other than TensorFlow is not fixed if `asked` has a line that it does not meet. */
struct stack_limits stack_limits_read(struct pool *pool, const struct environment *environment,
                                      const struct lock *lock, struct strings asked);

/* A package of the stack that is in neither list, and needs other versions than these. Or NULL. */
const char *stack_limits_displaced(const struct stack_limits *limits, pin_list pins,
                                   struct strings tried);

/* Gives each pin that has the stack's version the stack's file, which is the one installed. */
void stack_limits_share_files(const struct stack_limits *limits, pin_list pins);

/* The stack's package of that normal name, or NULL. */
const struct package *stack_limits_package(const struct lock *lock, const char *name);
