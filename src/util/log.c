#include "util/log.h"

#include "base/unicode.h"
#include "platform/terminal.h"
#include "platform/thread.h"

#include <string.h>

static struct {
    enum log_level level;
    bool color;
    bool redraws;
    struct mutex mutex; /* guards the footer and the stream */
    struct pool footer_memory;
    const char *footer;
    size_t footer_lines;
} state = {.level = LOG_NORMAL};

void log_configure(enum log_level level, bool color)
{
    state.level = level;
    state.color = color;
    state.redraws = level != LOG_QUIET && terminal_understands_escapes(stderr);
}

char *log_paint(struct pool *pool, enum style style, bool color, const char *string)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",       [STYLE_DIM] = "2",    [STYLE_GOOD] = "1;32",
        [STYLE_WARNING] = "1;33", [STYLE_BAD] = "1;31",
    };
    char *printable = unicode_printable(pool, string);
    if (!color || style == STYLE_PLAIN)
        return printable;
    return text_format(pool, "\033[%sm%s\033[0m", codes[style], printable);
}

/* One write for the whole change, so that the terminal does not flicker. */
static void redraw(size_t lines_to_erase, const char *message)
{
    SCOPED_POOL(scratch);
    const char *erase =
        lines_to_erase ? text_format(scratch, "\r\033[%zuA\033[J", lines_to_erase) : "";
    terminal_write(
        stderr, text_format(scratch, "%s%s%s", erase, message, state.footer ? state.footer : ""));
}

static void write_line(enum style style, const char *label, const char *printable)
{
    SCOPED_POOL(scratch);
    const char *line =
        text_format(scratch, "%s%s\n", log_paint(scratch, style, state.color, label), printable);
    mutex_lock(&state.mutex);
    redraw(state.footer_lines, line);
    mutex_unlock(&state.mutex);
}

/* These are functions and not macros, because callers pass them as pointers. */
#define DEFINE_LOG_FUNCTION(name, min_level, style, label)                                         \
    void name(const char *format, ...)                                                             \
    {                                                                                              \
        SCOPED_POOL(scratch);                                                                      \
        if (state.level >= (min_level))                                                            \
            write_line(style, label, FORMAT_ARGUMENTS(unicode_format_printable, scratch, format)); \
    }

DEFINE_LOG_FUNCTION(log_detail, LOG_VERBOSE, STYLE_DIM, "detail: ")
DEFINE_LOG_FUNCTION(log_info, LOG_NORMAL, STYLE_PLAIN, "")
DEFINE_LOG_FUNCTION(log_warning, LOG_NORMAL, STYLE_WARNING, "warning: ")
DEFINE_LOG_FUNCTION(log_result, LOG_QUIET, STYLE_PLAIN, "")

static void write_indented(enum style style, const char *label, const char *message)
{
    SCOPED_POOL(scratch);
    struct text text = {.pool = scratch};
    for (const char *end; (end = strstr(message, "\n  ")); message = end + 1)
        text_addf(
            &text, "%s\n",
            unicode_printable(scratch, text_slice(scratch, message, (size_t)(end - message))));
    text_add(&text, unicode_printable(scratch, message));
    write_line(style, label, text.data);
}

void log_error(const struct error *err)
{
    write_indented(STYLE_BAD, "error: ", err->message);
    if (err->hint[0])
        write_indented(STYLE_BOLD, "hint: ", err->hint);
}

bool log_has_footer(void)
{
    return state.redraws;
}

void log_set_footer(struct strings lines)
{
    mutex_lock(&state.mutex);
    size_t shown = state.footer_lines;
    pool_release(&state.footer_memory);
    struct text footer = {.pool = &state.footer_memory};
    EACH (line, lines)
        text_addf(&footer, "%s\n", unicode_printable(footer.pool, *line));
    state.footer = footer.data;
    state.footer_lines = lines.count;
    redraw(shown, "");
    mutex_unlock(&state.mutex);
}
