/* Runs a command or one of the internal modes. Only this file chooses the exit status. */
#include "cli/command.h"
#include "cli/current_project.h"
#include "cli/linked.h"
#include "cli/output.h"
#include "host/cuda.h"
#include "host/cudnn_version.h"
#include "host/nvml.h"
#include "host/probe.h"
#include "verify/native_probe.h"

#include <stdlib.h>

enum {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_UNVERIFIED = 3,
    /* As with env(1), so that they are not mistaken for the command's own. */
    STATUS_RUN_FAILED = 125,
    STATUS_RUN_NOT_EXECUTABLE = 126,
    STATUS_RUN_NOT_FOUND = 127,
};

static int status_of_error(const struct command *command, enum error_code code)
{
    if (command && command->runs_user_command) {
        if (code == ERROR_NO_COMMAND)
            return STATUS_RUN_NOT_FOUND;
        return code == ERROR_NOT_EXECUTABLE ? STATUS_RUN_NOT_EXECUTABLE : STATUS_RUN_FAILED;
    }
    switch (code) {
    case ERROR_USAGE:
    case ERROR_BAD_FILE:
    case ERROR_UNKNOWN_SPEC:
    case ERROR_UNKNOWN_ENVIRONMENT:
    case ERROR_BAD_PREFIX:
    case ERROR_NOT_OURS:
    case ERROR_EXISTS:
        return STATUS_BAD_INPUT;
    default:
        return STATUS_FAILED;
    }
}

static int report_error(const struct invocation *call, const struct error *err)
{
    log_error(err);
    if (call->options.json) {
        cJSON *result = json_new_document(call->pool);
        cJSON *error = cJSON_AddObjectToObject(result, "error");
        json_put_string(error, "code", error_code_id(err->code));
        json_put_string(error, "message", err->message);
        json_put_string(error, "hint", err->hint);
        output_json(result);
    }
    return status_of_error(call->command, err->code);
}

static int flush_output(int status)
{
    struct error err;
    if (output_finish(&err))
        return status;
    log_error(&err);
    return STATUS_FAILED;
}

static int run_command(struct strings arguments)
{
    static const int statuses[] = {
        [OUTCOME_DONE] = STATUS_DONE,
        [OUTCOME_FAILED] = STATUS_FAILED,
        [OUTCOME_UNVERIFIED] = STATUS_UNVERIFIED,
    };
    SCOPED_POOL(pool);
    struct invocation call = {.pool = pool};
    struct error err;
    bool is_parsed = arguments_parse(arguments, &call, &err);
    output_configure(&call.options);
    if (!is_parsed || !advice_configure(call.options.matrices, call.options.lang, &err))
        return report_error(&call, &err);
    if (call.options.help)
        help_print(call.command);
    else if (!current_project_supply(&call, &err) || !call.command->function(&call, &err))
        return report_error(&call, &err);
    return flush_output(statuses[call.outcome]);
}

static int run_probe(struct strings arguments)
{
    SCOPED_POOL(scratch);
    if (text_equal(arguments.items[1], "nvml"))
        nvml_probe();
    else if (text_equal(arguments.items[1], "cuda"))
        cuda_probe();
    else if (text_equal(arguments.items[1], "cudnn") && arguments.count == 3)
        cudnn_version_probe(arguments.items[2]);
    else if (text_equal(arguments.items[1], "native"))
        native_probe(strings_from(arguments, 2));
    else
        return STATUS_BAD_INPUT;
    probe_emit(probe_new_event(scratch, "done"));
    /* Vendor libraries can hang in their exit handlers too. */
    _Exit(STATUS_DONE);
}

static int relay_input(void)
{
    for (int byte; (byte = getchar()) != EOF && !ferror(stdout);) {
        putchar(byte);
        if (byte == '\n' || byte == '\r')
            fflush(stdout);
    }
    return flush_output(STATUS_DONE);
}

int main(int argc, char **argv)
{
    struct strings arguments = system_start(argc, argv);
    if (arguments.count > 1 && text_equal(arguments.items[0], PROBE_ARGUMENT))
        return run_probe(arguments);
    if (arguments.count == 1 && text_equal(arguments.items[0], PROCESS_RELAY_ARGUMENT))
        return relay_input();
    if (arguments.count > 0 && text_after(arguments.items[0], COMPLETE_ARGUMENT)) {
        complete_word(arguments);
        return flush_output(STATUS_DONE);
    }
    if (arguments.count == 1 && text_equal(arguments.items[0], "--version")) {
        SCOPED_POOL(scratch);
        output_line("envfix " ENVFIX_VERSION);
        output_text(linked_versions(scratch));
        return flush_output(STATUS_DONE);
    }
    int status = run_command(arguments);
    system_honor_interrupt();
    return status;
}
