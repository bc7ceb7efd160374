/* What a project's files say that it needs. Reading them runs none of them. The project's pool owns
 * everything here. A place is "src/model.py:12", from the project's folder. */
#pragma once

#include "project/knowledge.h"

/* The strongest first. */
enum claim_rank {
    CLAIM_CODE,
    CLAIM_PIN,
    CLAIM_NOTE,
    CLAIM_HINT,
    CLAIM_GUARDED, /* code that first asks what is installed, and so decides nothing */
};

/* A statement about which versions of a package will do. Python counts as a package. */
struct claim {
    enum claim_rank rank;
    const char *package;
    const char *specifiers;
    const char *quote;
    const char *place;
    bool is_stub;       /* it pins the tensorflow-gpu that only says to install something else */
    size_t file_number; /* for code: the same for the claims of one file, which stand together */
    const char *marker; /* under which a pin holds, or NULL */
    bool may_not_run;   /* for code: it is under a condition, or in the project's tests */
    bool is_restored;   /* for code: it works on later releases too, with envfix's Keras 2 */
};

/* A package that the project declares. */
struct need {
    const char *package;    /* or NULL, for a location that names none */
    const char *extras;     /* "[http2]", or "" */
    const char *specifiers; /* these two may be "" */
    const char *marker;
    const char *location; /* the whole line for pip, where it gives an address or a path; or NULL */
    bool is_local;
    bool is_from_conda;
    const char *conda_build; /* "py36_0", or NULL */
    bool is_constraint;      /* it limits the package's versions, and does not ask for it */
    bool is_from_freeze;     /* its file lists all that was installed, as a lock does */
    bool is_system;          /* it is the name of a system's package, as apt would take it */
    const char *place;
};

struct import {
    const char *module;
    const char *place;
    bool is_optional; /* the code gets by without it */
};

enum hazard_kind {
    HAZARD_CUSTOM_OPS, /* CUDA source, or a library of operations */
    HAZARD_MEMORY_FRACTION,
    HAZARD_VISIBLE_DEVICES,
    HAZARD_PYTHON_2,
    HAZARD_NAMES_GPU,      /* it places work on a GPU by name, with no soft placement */
    HAZARD_CHANNELS_FIRST, /* a convolution in a layout that the CPU's kernels refuse */
    /* The rest matter only to the relay. */
    HAZARD_LOADS_OPS,
    HAZARD_CUDA_CODE,
    HAZARD_EAGER,
    HAZARD_KINDS,
};

/* Something that no installation can mend. */
struct hazard {
    const char *quote;
    struct strings places; /* the first in each file */
};

typedef LIST(struct claim) claim_list;
typedef LIST(struct need) need_list;
typedef LIST(struct import) import_list;

struct project {
    struct pool *pool;
    struct knowledge knowledge;
    const char *folder; /* absolute */
    bool is_package;
    bool sets_legacy_keras;  /* it turns on TF_USE_LEGACY_KERAS */
    size_t tensorflow_files; /* those that import it, or Keras */
    claim_list claims;       /* of one rank, the more trusted first */
    need_list needs;         /* likewise */
    need_list
        mentioned; /* in an optional group or a file that is not used; an import may call for one */
    import_list imports; /* from outside the project and the standard library, each once */
    struct hazard hazards[HAZARD_KINDS];
    struct strings skipped;      /* a message for each file or line that had to be left out */
    struct strings declarations; /* the files read for dependencies, and those that they include */
    struct strings code_files;   /* scripts and notebooks */
    const char *locked_on;       /* the last day that a lock states, as 2024-10-25; or NULL */
    const char *locked_on_place;
};

/* For the readers of each kind of file, which is named from the project's folder. */
const char *project_place(struct project *project, const char *file, size_t line);
const char *project_file_of(struct project *project, const char *place);
void project_add_hazard(struct project *project, enum hazard_kind kind, const char *file,
                        size_t line, const char *quote);

/* These add a message to `skipped`, unless it is there already. */
PRINTF_LIKE(2, 3) void project_skip(struct project *project, const char *format, ...);
void project_skip_file(struct project *project, const char *file, const struct error *why);
/* For the packages or groups that a file has for options and for development. There may be none. */
void project_skip_optional(struct project *project, const char *file, struct strings names);
/* "a, b, c and 7 more". */
const char *project_name_some(struct project *project, struct strings names);

/* Returns NULL, and adds to `skipped`, when the file cannot be read or is too large. */
const char *project_read_text(struct pool *pool, struct project *project, const char *file);
/* Likewise, and adds the file to `declarations`. */
const char *project_read_declaration(struct project *project, const char *file);
/* For a file that may be a data set's. It gives "", with no message, unless that is a short text.
 */
const char *project_peek_text(struct pool *pool, const struct project *project, const char *file);

/* `line` is as pip would take it. */
struct need project_parse_need(struct project *project, const char *line, const char *place);
/* TensorFlow and Python become claims only, and the project itself nothing. */
void project_add_need(struct project *project, struct need need);
/* Takes only what it says about the versions of TensorFlow, Keras and Python. */
void project_add_claim(struct project *project, struct need need);
