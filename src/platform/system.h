/* Facts about the operating system, and the state of this process in it. */
#pragma once

#include "base/path.h"

/* Call once, first. Returns the arguments after the program's name, as UTF-8. */
struct strings system_start(int argc, char **argv);

/* From now on, Ctrl-C and termination only raise a flag, so that work can clean up. */
void system_catch_interrupts(void);
bool system_interrupted(void);

/* Ends the process the way that a caught interrupt would have. Returns if there was none. */
void system_honor_interrupt(void);

/* A clock that never goes back. */
uint64_t system_milliseconds(void);

/* An environment variable, or NULL when it is unset. The value lasts as long as the process. */
const char *system_variable_or_empty(const char *name);

/* Likewise, but NULL for an empty value too. */
static inline const char *system_variable(const char *name)
{
    const char *value = system_variable_or_empty(name);
    return value && *value ? value : NULL;
}

/* The value of the first of these variables that is set and not empty, or NULL. */
static inline const char *system_first_variable(struct strings names)
{
    EACH (name, names)
        if (system_variable(*name))
            return system_variable(*name);
    return NULL;
}

/* What separates the folders in PATH. */
extern const char system_path_separator[];

/* The user's home, data and settings folders. Each is NULL when there is no home. */
const char *system_home(void);
char *system_data_folder(struct pool *pool);
char *system_config_folder(struct pool *pool);

/* Folders that hold settings for all users, the lowest priority first. */
struct strings system_shared_config_folders(struct pool *pool);

/* The file of trusted certificates, or NULL. A portable build cannot know it beforehand. */
const char *system_certificates(void);

/* The proxy in Windows's Internet settings. Both are NULL when it is off, and on Linux. */
struct system_proxy {
    const char *servers;    /* "HOST:PORT", or "http=HOST:PORT;https=HOST:PORT" */
    const char *exceptions; /* "*.a.invalid;10.*;<local>", or NULL */
};

struct system_proxy system_proxy(struct pool *pool);

/* Appends the UTF-16 to `text` as UTF-8. On Linux, a character beyond U+FFFF becomes "??". */
void system_decode_utf16(struct text *text, const char *bytes, size_t length, bool big_endian);

/* The user's language where no variable gives it, as "zh"; or NULL. */
const char *system_language(void);

char *system_host_name(struct pool *pool);
const char *system_shell(void);
unsigned system_processors(void);
/* Gives this thread, for good, a fifth less of a busy processor for each step. Windows has no such
 * scale, and there it does nothing. */
void system_lower_thread_priority(int steps);

struct system_facts {
    const char *platform;  /* in conda's words: "linux-64" */
    const char *glibc;     /* or NULL */
    const char *container; /* its kind, or NULL */
    bool wsl;
    bool avx;
    bool avx2;
};

struct system_facts system_describe(struct pool *pool);

/* The version of NVIDIA's driver that the kernel has loaded, or NULL. */
char *system_kernel_driver(struct pool *pool);
