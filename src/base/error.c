#include "base/error.h"

#include "base/unicode.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

const char *error_code_id(enum error_code code)
{
    static const char *const ids[] = {
        [ERROR_USAGE] = "usage",
        [ERROR_BAD_FILE] = "bad-file",
        [ERROR_UNKNOWN_SPEC] = "unknown-spec",
        [ERROR_UNKNOWN_ENVIRONMENT] = "unknown-environment",
        [ERROR_BAD_PREFIX] = "bad-prefix",
        [ERROR_NOT_OURS] = "not-ours",
        [ERROR_EXISTS] = "exists",
        [ERROR_UNSUPPORTED] = "unsupported",
        [ERROR_NO_ARCHIVE] = "no-archive",
        [ERROR_WRONG_HASH] = "wrong-hash",
        [ERROR_NETWORK] = "network",
        [ERROR_CLIENT] = "client",
        [ERROR_BAD_ARCHIVE] = "bad-archive",
        [ERROR_DISK_FULL] = "disk-full",
        [ERROR_NO_COMMAND] = "no-command",
        [ERROR_NOT_EXECUTABLE] = "not-executable",
        [ERROR_READ_ONLY] = "read-only",
        [ERROR_CHANGED] = "changed",
        [ERROR_IN_USE] = "in-use",
        [ERROR_SYSTEM] = "system",
        [ERROR_CANCELLED] = "cancelled",
    };
    return ids[code];
}

bool(error_set)(struct error *err, enum error_code code, const char *format, ...)
{
    SCOPED_POOL(scratch);
    const char *message = FORMAT_ARGUMENTS(
        code == ERROR_CLIENT ? text_vformat : unicode_format_printable, scratch, format);
    snprintf(err->message, sizeof err->message, "%s", message);
    err->code = code;
    err->hint[0] = '\0';
    return false;
}

bool(error_from_errno)(struct error *err, const char *format, ...)
{
    int number = errno;
    SCOPED_POOL(scratch);
    const char *subject = FORMAT_ARGUMENTS(text_vformat, scratch, format);
    return error_from_reason(err, number, strerror(number), subject);
}

bool error_from_reason(struct error *err, int number, const char *reason, const char *subject)
{
    bool full = number == ENOSPC || number == PLATFORM_OVER_QUOTA;
    error_set(err, full ? ERROR_DISK_FULL : ERROR_SYSTEM, "%s: %s", subject, reason);
    if (full)
        return error_hint(err, "Free some space (`envfix clean` empties the store), or set "
                               "ENVFIX_HOME to a folder on a larger disk.");
    if (number == EACCES || number == EPERM || number == EROFS)
        return error_hint(err, "Check the permissions, or choose a folder of your own with "
                               "ENVFIX_HOME or -p. envfix never needs root.");
    return error_hint(err, "Check that path, then try again.");
}

bool(error_wrap)(struct error *err, const char *format, ...)
{
    SCOPED_POOL(scratch);
    const char *context = FORMAT_ARGUMENTS(unicode_format_printable, scratch, format);
    snprintf(err->message, sizeof err->message, "%s: %s", context,
             text_copy(scratch, err->message));
    return false;
}

bool(error_hint)(struct error *err, const char *format, ...)
{
    SCOPED_POOL(scratch);
    const char *hint = FORMAT_ARGUMENTS(
        text_equal(format, "%s") ? text_vformat : unicode_format_printable, scratch, format);
    snprintf(err->hint, sizeof err->hint, "%s", hint);
    return false;
}
