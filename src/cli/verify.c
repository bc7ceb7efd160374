#include "verify/verify.h"
#include "cli/output.h"
#include "cli/report_text.h"
#include "container/inside.h"
#include "env/registry.h"
#include "host/detect.h"
#include "store/home.h"

#include <stdlib.h>

enum { MAX_ROUNDS = 1000, MAX_LIMIT_S = 86400 };

static bool read_count(const char *option, const char *value, unsigned most, unsigned *count,
                       struct error *err)
{
    if (!value)
        return true;
    unsigned long number = text_consists_of(value, TEXT_DIGITS) ? strtoul(value, NULL, 10) : 0;
    *count = (unsigned)number;
    if (number >= 1 && number <= most)
        return true;
    error_set(err, ERROR_USAGE, "%s needs a number from 1 to %u, not \"%s\"", option, most, value);
    return error_hint(err, "See `envfix verify --help`.");
}

static bool check_here(const struct invocation *call, const struct machine *machine,
                       struct verify_options options, struct report *report, struct error *err)
{
    struct pool *pool = call->pool;
    const char *home = home_find(pool, err);
    if (!home)
        return false;
    const char *word =
        call->operands.count ? call->operands.items[0] : registry_default(pool, home);
    struct environment *environment = POOL_NEW(pool, struct environment);
    struct matrix *matrix = POOL_NEW(pool, struct matrix);
    if (!registry_find(pool, home, word, environment, err))
        return false;
    if (!environment_check_unmoved(environment, err))
        return false;
    if (!matrix_load(pool, call->options.matrices, matrix, err))
        return false;
    if (!machine_find_gpu(pool, machine, call->options.device, &options.gpu, err))
        return false;
    return verify_environment(pool, matrix, machine, environment, options, report, err);
}

static bool check_image(const struct invocation *call, const struct machine *machine,
                        struct report *report, struct error *err)
{
    struct pool *pool = call->pool;
    const struct options *given = &call->options;
    const struct setting passed_on[] = {{"level", given->level},
                                        {"runs", given->runs},
                                        {"device", given->device},
                                        {"timeout", given->timeout}};
    struct inside_job job = {.image = given->image, .portable = given->portable, .host = machine};
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        if (passed_on[i].value)
            STRINGS_ADD(pool, &job.arguments,
                        text_format(pool, "--%s=%s", passed_on[i].key, passed_on[i].value));
    STRINGS_ADD(pool, &job.arguments, "--");
    strings_add_all(pool, &job.arguments, call->operands);
    job.engine = engine_find_for(pool, given->engine, given->image, err);
    return job.engine ? inside_verify(pool, &job, report, err) : false;
}

bool command_verify(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    const struct options *given = &call->options;
    struct verify_options options = {.rounds = 1};
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        options.skips[level] = given->level && !text_equal(given->level, report_level_ids[level]);

    struct machine machine;
    struct report report;
    system_catch_interrupts();
    if (!read_count("--runs", given->runs, MAX_ROUNDS, &options.rounds, err))
        return false;
    if (!read_count("--timeout", given->timeout, MAX_LIMIT_S, &options.limit_s, err))
        return false;
    if (!detect_machine_within(pool, options.limit_s ? options.limit_s : DRIVER_LIMIT_S, &machine,
                               err))
        return false;
    if (!(given->image ? check_image(call, &machine, &report, err)
                       : check_here(call, &machine, options, &report, err)))
        return false;

    if (given->json) {
        cJSON *result = json_new_document(pool);
        report_put(result, &report);
        output_json(result);
    } else {
        report_text_print(&report);
    }
    call->outcome = report_text_outcome(&report, true);
    return true;
}
