/* One error: what went wrong, and what to do next.
 *
 * A function that can fail takes a `struct error *` last, and returns false or NULL after filling
 * it in. The functions here return false, so that `return error_set(...)` does both. An error
 * holds its own text, so it outlives the pools of the code that raised it.
 *
 * A line feed in an argument becomes '?', so that a file's name cannot start a line. Two things
 * keep their lines: the message of ERROR_CLIENT, which quotes a program, and a hint given as "%s".
 */
#pragma once

#include "base/text.h"

enum error_code {
    ERROR_USAGE,
    ERROR_BAD_FILE,
    ERROR_UNKNOWN_SPEC,
    ERROR_UNKNOWN_ENVIRONMENT,
    ERROR_BAD_PREFIX,
    ERROR_NOT_OURS,
    ERROR_EXISTS,
    ERROR_UNSUPPORTED,
    ERROR_NO_ARCHIVE,
    ERROR_WRONG_HASH,
    ERROR_NETWORK,
    ERROR_CLIENT,
    ERROR_BAD_ARCHIVE,
    ERROR_DISK_FULL,
    ERROR_NO_COMMAND,
    ERROR_NOT_EXECUTABLE,
    ERROR_READ_ONLY,
    ERROR_CHANGED,
    ERROR_IN_USE,
    ERROR_SYSTEM,
    ERROR_CANCELLED,
};

struct error {
    enum error_code code;
    char message[2048];
    char hint[1024];
};

/* The last argument of a call whose error nobody will read. */
#define IGNORED_ERROR (&(struct error){0})

/* The code's name in JSON output. Scripts depend on these. */
const char *error_code_id(enum error_code code);

PRINTF_LIKE(3, 4) bool error_set(struct error *err, enum error_code code, const char *format, ...);

/* Appends the description of errno to the message. */
PRINTF_LIKE(2, 3) bool error_from_errno(struct error *err, const char *format, ...);

/* As error_from_errno, with the system's own description in `reason`. `number` is an errno. */
bool error_from_reason(struct error *err, int number, const char *reason, const char *subject);

/* Puts context in front of the message. */
PRINTF_LIKE(2, 3) bool error_wrap(struct error *err, const char *format, ...);

PRINTF_LIKE(2, 3) bool error_hint(struct error *err, const char *format, ...);

/* The analyzer sees one file at a time, and cannot know that these return false. */
#ifdef __clang_analyzer__
#define error_set(...) (error_set(__VA_ARGS__) && false)
#define error_from_errno(...) (error_from_errno(__VA_ARGS__) && false)
#define error_wrap(...) (error_wrap(__VA_ARGS__) && false)
#define error_hint(...) (error_hint(__VA_ARGS__) && false)
#endif
