#include "base/windows_command.h"

#include <string.h>

/* Backslashes are doubled only where a quote follows them. */
static void add_quoted(struct text *line, const char *argument)
{
    text_add(line, "\"");
    for (;;) {
        size_t backslashes = strspn(argument, "\\");
        char next = argument[backslashes];
        for (int times = next == '"' || next == '\0' ? 2 : 1; times > 0; times--)
            text_add_bytes(line, argument, backslashes);
        if (next == '\0')
            break;
        text_add(line, next == '"' ? "\\" : "");
        text_add_bytes(line, &next, 1);
        argument += backslashes + 1;
    }
    text_add(line, "\"");
}

char *windows_command_line(struct pool *pool, struct strings arguments, struct error *err)
{
    const char *program = text_lower(pool, arguments.items[0]);
    bool is_batch = text_ends_with(program, ".bat") || text_ends_with(program, ".cmd");
    struct text line = {.pool = pool};
    EACH (argument, arguments) {
        if (is_batch && strpbrk(*argument, "\"%!\r\n")) {
            error_set(err, ERROR_NOT_EXECUTABLE, "cannot pass %s to the batch file %s", *argument,
                      arguments.items[0]);
            error_hint(err, "cmd.exe would act on its quotes, %% or !. Call the program itself.");
            return NULL;
        }
        text_add(&line, line.length ? " " : "");
        if (**argument && !strpbrk(*argument, is_batch ? " \t&|<>^(),;=" : " \t\n\v\""))
            text_add(&line, *argument);
        else
            add_quoted(&line, *argument);
    }
    return text_string(&line);
}
