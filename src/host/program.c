#include "host/program.h"

#include "format/url.h"
#include "util/log.h"
#include "util/workqueue.h"

enum { POLL_MS = 100, KEPT_BYTES = 8192, QUOTED_LINES = 4, MAX_QUOTED_LINE_BYTES = 300 };

/* Logs the whole lines after `*shown`, and forgets all but the last of what it has shown. */
static void show_lines(struct text *stream, size_t *shown, bool has_ended)
{
    SCOPED_POOL(scratch);
    const char *fresh = text_string(stream) + *shown;
    size_t length = stream->length - *shown;
    while (!has_ended && length && fresh[length - 1] != '\n')
        length--;
    struct strings lines = text_split(scratch, text_slice(scratch, fresh, length), "\r\n");
    EACH (line, lines)
        log_info("%s", url_redact(scratch, *line));
    *shown += length;
    size_t surplus = *shown > KEPT_BYTES ? *shown - KEPT_BYTES : 0;
    while (surplus && stream->data[surplus - 1] != '\n')
        surplus--;
    text_drop_front(stream, surplus);
    *shown -= surplus;
}

static struct process *run(struct pool *pool, struct command_line command, bool shows,
                           struct error *err)
{
    struct process *process = process_start(pool, command, err);
    size_t shown[2] = {0};
    if (!process)
        return NULL;
    process_end_input(process);
    while (process->state == PROCESS_RUNNING) {
        if (!cancel_check(err))
            return NULL;
        process_poll(process, POLL_MS);
        if (shows) {
            show_lines(&process->output, &shown[0], process->state != PROCESS_RUNNING);
            show_lines(&process->errors, &shown[1], process->state != PROCESS_RUNNING);
        }
    }
    return process;
}

struct process *program_run(struct pool *pool, struct command_line command, struct error *err)
{
    return run(pool, command, false, err);
}

struct process *program_follow(struct pool *pool, struct command_line command, struct error *err)
{
    return run(pool, command, true, err);
}

bool program_succeeded(struct process *process, const char *name, struct error *err)
{
    SCOPED_POOL(scratch);
    if (process->state == PROCESS_EXITED && process->code == 0)
        return true;
    const char *said = text_string(process->errors.length ? &process->errors : &process->output);
    struct strings lines = text_split(scratch, url_redact(scratch, said), "\r\n");
    struct text last = {.pool = scratch};
    for (size_t i = 0; i < lines.count; i++)
        if (i + QUOTED_LINES >= lines.count)
            text_addf(&last, "\n  %.*s", MAX_QUOTED_LINE_BYTES, lines.items[i]);
    return error_set(err, ERROR_CLIENT, "%s failed (%s)%s", name,
                     process_describe_end(scratch, process), text_string(&last));
}
