#include "cli/output.h"

#include "base/unicode.h"
#include "platform/terminal.h"

#include <errno.h>
#include <string.h>

static bool color;
static int write_error; /* the first errno, since the stream keeps only a flag */

static bool wants_color(const struct options *options, FILE *stream)
{
    if (options->color && !text_equal(options->color, "auto"))
        return text_equal(options->color, "always");
    return !system_variable("NO_COLOR") && terminal_understands_escapes(stream);
}

void output_configure(const struct options *options)
{
    enum log_level level = options->verbose ? LOG_VERBOSE : LOG_NORMAL;
    log_configure(options->quiet ? LOG_QUIET : level, wants_color(options, stderr));
    color = wants_color(options, stdout);
}

static void note_write_error(void)
{
    if (!write_error && ferror(stdout))
        write_error = errno ? errno : EIO;
}

void output_text(const char *text)
{
    terminal_write(stdout, text);
    note_write_error();
}

bool output_finish(struct error *err)
{
    fflush(stdout);
    note_write_error();
    if (!write_error)
        return true;
    error_set(err, ERROR_SYSTEM, "the result could not be written to standard output: %s",
              strerror(write_error));
    return error_hint(err, "Send it to a place that has room and is writable, and try again.");
}

static void print_line(struct pool *pool, enum style style, const char *label, const char *line)
{
    output_text(text_format(pool, "%s%s\n", log_paint(pool, style, color, label), line));
}

void output_line(const char *format, ...)
{
    SCOPED_POOL(scratch);
    print_line(scratch, STYLE_PLAIN, "",
               FORMAT_ARGUMENTS(unicode_format_printable, scratch, format));
}

void output_labelled(enum style style, const char *label, const char *format, ...)
{
    SCOPED_POOL(scratch);
    print_line(scratch, style, label, FORMAT_ARGUMENTS(unicode_format_printable, scratch, format));
}

void output_heading(const char *heading)
{
    for (; *heading == '\n'; heading++)
        output_text("\n");
    output_labelled(STYLE_BOLD, heading, "%s", "");
}

void output_table(struct strings cells, size_t columns)
{
    SCOPED_POOL(scratch);
    size_t *widths = pool_alloc(scratch, columns, sizeof *widths);
    for (size_t i = 0; i < cells.count; i++)
        if (unicode_width(cells.items[i]) > widths[i % columns])
            widths[i % columns] = unicode_width(cells.items[i]);
    for (size_t first = 0; first + columns <= cells.count; first += columns) {
        struct text row = {.pool = scratch};
        for (size_t column = 0; column < columns; column++) {
            const char *cell = cells.items[first + column];
            text_addf(&row, "%s%*s", cell, (int)(widths[column] - unicode_width(cell) + 2), "");
        }
        output_labelled(first ? STYLE_PLAIN : STYLE_BOLD, text_trim(scratch, row.data), "%s", "");
    }
}

static const char *word(struct pool *pool, const char *id)
{
    return advice_sentence(pool, id, NO_FACTS);
}

void output_findings_to(FILE *stream, const char *label, finding_list findings)
{
    /* Both are in the order of enum severity. */
    static const enum style styles[] = {STYLE_BOLD, STYLE_WARNING, STYLE_BAD};
    static const char *const words[] = {SENTENCE("info"), SENTENCE("warning"), SENTENCE("error")};
    SCOPED_POOL(scratch);
    line_printer *print = stream == stdout ? output_line : log_result;
    /* Candidates rest on the same line of a log as the undetermined finding before them. */
    bool has_candidates = findings.count > 1 &&
                          text_equal(findings.items[0].cause, CAUSE("undetermined")) &&
                          text_equal(findings.items[0].evidence, findings.items[1].evidence);
    EACH (finding, findings) {
        struct advice advice = finding_advice(scratch, finding);
        ptrdiff_t rank = finding - findings.items;
        bool is_candidate = has_candidates && rank > 0;
        const char *heading = text_format(scratch, "%s%s", rank ? "" : label,
                                          word(scratch, words[finding->severity]));
        if (rank == 1 && is_candidate)
            print("\n%s", word(scratch, SENTENCE("candidates")));
        else if (rank > 0 && !is_candidate)
            print("%s", "");

        if (is_candidate)
            print("%td. [%s] %s", rank, finding->cause, advice.summary);
        else if (stream == stdout)
            output_labelled(styles[finding->severity], heading, " [%s] %s", finding->cause,
                            advice.summary);
        else
            print("%s [%s] %s", heading, finding->cause, advice.summary);
        if (*finding->evidence && !is_candidate)
            print("  %s%s", word(scratch, SENTENCE("evidence")), finding->evidence);
        print("  %s%s", is_candidate ? " " : word(scratch, SENTENCE("fix")), advice.fix);
        if (advice.command)
            print("      %s", advice.command);
    }
}

void output_findings(finding_list findings)
{
    if (findings.count)
        output_line("%s", "");
    output_findings_to(stdout, "", findings);
}

void output_json(const cJSON *result)
{
    SCOPED_POOL(scratch);
    output_text(json_print(scratch, result, true));
}

bool output_confirm(const struct options *options, const char *question)
{
    SCOPED_POOL(scratch);
    if (options->yes || !terminal_is_attached(stdin))
        return true;
    terminal_write(stderr, text_format(scratch, "%s [y/N] ", unicode_printable(scratch, question)));
    char answer[16] = "";
    if (!fgets(answer, sizeof answer, stdin))
        return false;
    const char *word = text_lower(scratch, text_trim(scratch, answer));
    return text_equal(word, "y") || text_equal(word, "yes");
}
