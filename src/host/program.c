#include "host/program.h"

#include "format/url.h"
#include "util/log.h"
#include "util/workqueue.h"

enum { POLL_MS = 100, MAX_KEPT_BYTES = 8192, MAX_QUOTED_LINES = 4, MAX_QUOTED_LINE_BYTES = 300 };

/* Logs the complete lines after offset `*logged`, then drops old lines to bound the memory. */
static void log_new_lines(struct text *stream, size_t *logged, bool has_ended)
{
    SCOPED_POOL(scratch);
    const char *unlogged = text_string(stream) + *logged;
    size_t length = stream->length - *logged;
    while (!has_ended && length && unlogged[length - 1] != '\n')
        length--;
    EACH (line, text_split(scratch, text_slice(scratch, unlogged, length), "\r\n"))
        log_info("%s", url_redact(scratch, *line));
    *logged += length;
    size_t excess = *logged > MAX_KEPT_BYTES ? *logged - MAX_KEPT_BYTES : 0;
    while (excess && stream->data[excess - 1] != '\n')
        excess--;
    text_drop_front(stream, excess);
    *logged -= excess;
}

static struct process *run(struct pool *pool, struct command_line command, bool is_logged,
                           struct error *err)
{
    struct process *process = process_start(pool, command, err);
    size_t logged[2] = {0};
    if (!process)
        return NULL;
    process_end_input(process);
    while (process->state == PROCESS_RUNNING) {
        if (!cancel_check(err))
            return NULL;
        process_poll(process, POLL_MS);
        if (is_logged) {
            log_new_lines(&process->output, &logged[0], process->state != PROCESS_RUNNING);
            log_new_lines(&process->errors, &logged[1], process->state != PROCESS_RUNNING);
        }
    }
    return process;
}

struct process *program_run(struct pool *pool, struct command_line command, struct error *err)
{
    return run(pool, command, false, err);
}

struct process *program_run_logged(struct pool *pool, struct command_line command,
                                   struct error *err)
{
    return run(pool, command, true, err);
}

bool program_check_status(struct process *process, const char *name, struct error *err)
{
    SCOPED_POOL(scratch);
    if (process->state == PROCESS_EXITED && process->code == 0)
        return true;
    const char *output = text_string(process->errors.length ? &process->errors : &process->output);
    struct strings lines = text_split(scratch, url_redact(scratch, output), "\r\n");
    struct text last = {.pool = scratch};
    for (size_t i = 0; i < lines.count; i++)
        if (i + MAX_QUOTED_LINES >= lines.count)
            text_addf(&last, "\n  %.*s", MAX_QUOTED_LINE_BYTES, lines.items[i]);
    return error_set(err, ERROR_CLIENT, "%s failed (%s)%s", name,
                     process_describe_end(scratch, process), text_string(&last));
}
