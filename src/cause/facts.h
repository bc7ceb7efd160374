/* Named things that are known of a log, a machine or an environment. They choose among a fix's
 * forms, and fill its blanks. */
#pragma once

#include "format/settings.h"

/* It borrows names and values. After a copy, add only to one of the two. */
struct facts {
    struct pool *pool;
    setting_list known;
};

/* FACTS(pool, {"tf", minor}, {"windows", FACT_IF(is_windows)}) */
#define FACTS(pool, ...) facts_from(pool, (struct setting[]){__VA_ARGS__, {NULL}})
#define NO_FACTS ((struct facts){0})
#define FACT_IF(holds) ((holds) ? "" : NULL)

/* A NULL key ends the pairs. */
struct facts facts_from(struct pool *pool, const struct setting *pairs);
/* The first value for a name stands. A NULL value sets nothing. */
void facts_set(struct facts *facts, const char *name, const char *value);
/* For a fact that has no value. */
void facts_note_if(struct facts *facts, const char *name, bool holds);
/* NULL when it is not known. */
const char *facts_get(const struct facts *facts, const char *name);
/* How many of the names are known. */
size_t facts_count(const struct facts *facts, struct strings names);

/* Replaces each {name}, but not a shell's ${name}. Returns NULL when one is not known. In a command
 * the values are quoted, unless the blank is the whole command. */
char *facts_fill(const struct facts *facts, const char *text, bool is_command);
