/* Results, on standard output. Control characters never get through, and a line feed in an argument
 * shows as '?'. */
#pragma once

#include "cli/options.h"
#include "util/log.h"

#include <stdio.h>

/* Sets up colour and verbosity, for results and for the log. */
void output_configure(const struct options *options);

/* output_line, or one of the log's functions. */
typedef PRINTF_LIKE(1, 2) void line_printer(const char *format, ...);

PRINTF_LIKE(1, 2) void output_line(const char *format, ...);
/* Line feeds at its start give empty lines. */
void output_heading(const char *heading);

/* A line that starts with a word in the given style. */
PRINTF_LIKE(3, 4)
void output_labelled(enum style style, const char *label, const char *format, ...);

/* `cells` holds the rows one after another, the headings first. */
void output_table(struct strings cells, size_t columns);

/* Prints on stdout or stderr, in the user's language. `label` starts the first line. */
void output_findings_to(FILE *stream, const char *label, finding_list findings);
/* Prints on stdout after an empty line, or prints nothing for no findings. */
void output_findings(finding_list findings);
void output_json(const cJSON *result);
/* A file's content, as it is. */
void output_text(const char *text);

/* Call last. Fails, with the reason, when any of the output could not be written. */
bool output_finish(struct error *err);

/* True when the user agrees, has said -y, or is not there to be asked. */
bool output_confirm(const struct options *options, const char *question);
