/* What explain, doctor and repair share: advice in the user's language, and how it is shown. */
#pragma once

#include "cli/command.h"
#include "doctor/doctor.h"
#include "explain/explain.h"

struct diagnosing {
    struct matrix matrix;
    struct advice advice;
    struct machine *machine; /* once an environment has been examined */
};

const char *diagnosing_language(const struct options *options);
bool diagnosing_start(const struct invocation *call, struct diagnosing *diagnosing,
                      struct error *err);

bool diagnosing_examine(struct pool *pool, struct diagnosing *diagnosing,
                        const struct environment *environment, struct doctor_result *doctor_result,
                        struct error *err);
bool diagnosing_has_error(finding_list findings);

/* output_line or log_result. */
typedef PRINTF_LIKE(1, 2) void line_printer(const char *format, ...);

/* `label` goes before the first line. */
void diagnosing_print(line_printer *print, const char *label, const struct advice *advice,
                      finding_list findings);
/* On standard output, between empty lines. Nothing for no findings. */
void diagnosing_print_apart(const struct advice *advice, finding_list findings);
/* Adds "cause" and "findings". */
void diagnosing_put(cJSON *object, finding_list findings);
