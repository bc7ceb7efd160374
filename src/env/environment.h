/* A Python environment on disk, made by envfix or not. */
#pragma once

#include "matrix/lock.h"
#include "platform/process.h"

#define ENVIRONMENT_MANIFEST "etc/envfix/environment.json"
#define ENVIRONMENT_REQUEST "etc/envfix/request.json"
#define ENVIRONMENT_HISTORY "conda-meta/history"
#define ENVIRONMENT_PINS "conda-meta/pinned"
#define ENVIRONMENT_CONSTRAINTS "etc/envfix/constraints.txt"
#define ENVIRONMENT_BASHRC "etc/envfix/shell/bashrc"
#define ENVIRONMENT_ZDOTDIR "etc/envfix/shell"

struct environment {
    const char *name;
    const char *prefix;      /* absolute */
    const char *python;      /* its interpreter, or NULL */
    bool is_named_by_python; /* the prefix has several, and the user picked this one */
    bool is_ours;
    /* Only when it is ours: */
    struct stack stack;
    const char *built_for; /* differs from `prefix` after a move */
};

/* Fails only for a manifest that cannot be read. */
bool environment_open(struct pool *pool, const char *prefix, struct environment *environment,
                      struct error *err);

cJSON *environment_manifest(struct pool *pool, const char *prefix, const struct stack *stack);
/* It is written last and never again, so a file with a later time has been changed since. */
bool environment_write_manifest(const char *root, const char *prefix, const struct stack *stack,
                                struct error *err);

/* These return NULL when there is none. */
char *environment_python(struct pool *pool, const char *prefix);
char *environment_site_packages(struct pool *pool, const char *prefix);

/* What a command line would call it. */
const char *environment_word(const struct environment *environment);
bool environment_check_python(const struct environment *environment, struct error *err);

/* For one of ours: the command that installed it, and the same with --force. */
char *environment_install_command(struct pool *pool, const struct environment *environment);
char *environment_rebuild_command(struct pool *pool, const struct environment *environment);
bool environment_has_moved(const struct environment *environment);
/* Fails when one of ours has been moved. */
bool environment_check_unmoved(const struct environment *environment, struct error *err);
/* Fails also when it has lost its Python or a CUDA library. */
bool environment_check_whole(const struct environment *environment, struct error *err);

/* An empty command line with the variables that put the environment first. */
struct command_line environment_command(struct pool *pool, const struct environment *environment);
