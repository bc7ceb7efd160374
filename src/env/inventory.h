/* Tells who put each file in a prefix, from the records of conda, pip and envfix. A file that no
 * record lists is the user's. Paths are relative to the prefix. */
#pragma once

#include "env/own_files.h"
#include "platform/fs.h"

enum owner_kind {
    OWNER_ENVFIX,
    OWNER_CONDA,
    OWNER_PIP,
    OWNER_EDITABLE, /* what `pip install -e` leaves with no record */
    OWNER_REPAIRS,  /* the journal and the runtime that `repair` keeps */
};

struct owned_file {
    const char *path;
    const char *sha256; /* or NULL */
    uint64_t size;      /* or 0 */
    bool is_link;
    bool is_folder;
    bool holds_prefix; /* conda has written the prefix into it */
    const struct owner *owner;
};

struct owner {
    enum owner_kind kind;
    const char *name;    /* for pip, in its normal form */
    const char *version; /* "" when it is no package */
    const char *record;  /* the file that lists the others, or NULL */
    bool is_added;       /* installed after the stack */
    LIST(struct owned_file) files;
};

struct inventory {
    const char *root;
    const char *site_packages; /* or NULL */
    struct fs_info manifest;
    own_file_list own_files;
    struct strings inner_prefixes; /* the folders of the relay's engine and of the programs */
    LIST(const struct owner *) owners;
    LIST(struct owned_file) by_path; /* of all owners and the inner prefixes, sorted */
};

/* A record that cannot be read counts as absent, so its files count as the user's. A folder with no
 * manifest has an empty inventory. */
struct inventory inventory_read(struct pool *pool, const char *root);

enum file_origin {
    ORIGIN_USER,
    ORIGIN_INSTALLED, /* as some record has it, or made from such files, as bytecode is */
    ORIGIN_EDITED,    /* in a record, but changed since */
};

/* For a file or link that exists. It may hash the whole file. */
enum file_origin inventory_origin(const struct inventory *inventory, const char *path);

/* Whether the path is a link to the file of the same path in ENVIRONMENT_PROGRAMS. */
bool inventory_is_program_link(const char *root, const char *path);

/* Whether a record lists the folder, or anything below it. */
bool inventory_has_folder(const struct inventory *inventory, const char *folder);

/* Whether a file of one of the stack's wheels has gone. */
bool inventory_lacks_files(const struct inventory *inventory);
