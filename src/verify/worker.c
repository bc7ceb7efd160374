#include "verify/worker.h"

#include "base/embedded.h"
#include "platform/fs.h"
#include "util/log.h"
#include "verify/native_probe.h"

static struct command_line native_command(struct pool *pool, const struct verify_target *target,
                                          bool has_gpu)
{
    struct command_line command = probe_own_command(pool, "native");
    command.variables = environment_command(pool, verify_target_computer(target)).variables;
    STRINGS_ADD(pool, &command.arguments, target->cudnn, target->cublas);
    strings_add_all(pool, &command.arguments, target->closure);
    /* Without a GPU, nothing would make cuDNN open its parts. */
    STRINGS_ADD(pool, &command.arguments, has_gpu ? NATIVE_PROBE_LATER : NULL);
    strings_add_all(pool, &command.arguments, target->cudnn_parts);
    return command;
}

static struct command_line python_command(struct pool *pool, const struct environment *environment,
                                          const char *program)
{
    struct command_line command = environment_command(pool, environment);
    /* -B leaves no bytecode in somebody else's environment. -c puts the current folder first on the
     * path, where a json.py of the user's could be. That entry is replaced rather than removed: a
     * namespace package such as google looks for its parts afresh only if the path has changed
     * since start-up, as it has for every script. */
    const char *start =
        "import sys; sys.path[:] = [p or sys.prefix + '/no-such-folder' for p in sys.path]; "
        "import os; exec(os.environ.pop('ENVFIX_PROBE'))";
    STRINGS_ADD(pool, &command.arguments, environment->python,
                environment->is_isolated ? "-I" : NULL, environment->is_ours ? NULL : "-B", "-c",
                start);
    STRINGS_ADD(pool, &command.variables, "TF_CPP_MIN_LOG_LEVEL=0",
                text_format(pool, "ENVFIX_PROBE=%s", embedded_find(program)));
    return command;
}

static struct command_line tensorflow_command(struct pool *pool, const struct verify_target *target)
{
    struct command_line command =
        python_command(pool, target->environment, "src/verify/tensorflow_probe.py");
    STRINGS_ADD(pool, &command.variables,
                text_format(pool, "ENVFIX_PROBE_ENGINE=%s",
                            target->engine ? target->engine->stack.tensorflow : ""));
    return command;
}

static void take_event(struct worker *worker, struct json event)
{
    bool is_failure = probe_event_is(event, "failure");
    worker->answer = (struct answer){
        .passed = !is_failure,
        .call = json_string_or(json_get(event, "call"), ""),
        .code = is_failure ? (int)json_number(json_get(event, "code")) : 0,
        .text = json_string_or(json_get(event, "text"), ""),
        .uuid = json_string_or(json_get(event, "uuid"), NULL),
        .outsider = json_string_or(json_get(event, "outsider"), NULL),
    };
    worker->gpu_process_id =
        (unsigned long)json_count_or(json_get(event, "engine"), worker->gpu_process_id);
    if (json_get(event, "libraries").node)
        worker->libraries = json_strings(json_get(event, "libraries"));
    /* Windows reports a path in whatever letter case it was asked for. */
    EACH (library, worker->libraries)
        *library = system_is_windows ? fs_resolve(worker->probe->pool, *library) : *library;
    if (probe_event_is(event, "ready")) {
        worker->version = json_string(json_get(event, "version"));
        worker->cuda = json_string_or(json_get(event, "cuda"), NULL);
        worker->takes_all_memory = !json_bool_or(json_get(event, "grows"), true);
        if (json_get(event, "steps").node)
            worker->steps = json_strings(json_get(event, "steps"));
    }
}

static bool await_answer(struct worker *worker, struct error *err)
{
    struct probe *probe = worker->probe;
    while (worker->events_seen == probe->events.count && probe->state == PROBE_RUNNING)
        if (!probe_poll(probe, err))
            return false;
    if (worker->events_seen < probe->events.count) {
        take_event(worker, probe->events.items[worker->events_seen++]);
    } else {
        worker->answer = (struct answer){
            .state = probe->state == PROBE_TIMED_OUT ? PROBE_TIMED_OUT : PROBE_DIED,
            .call = "",
            .text =
                text_format(probe->pool, "the check %s", probe_describe_end(probe->pool, probe)),
        };
    }
    worker->answer.log = text_copy(probe->pool, text_string(&probe->process->errors));
    worker->answer.failed_kernels = worker->answer.passed ? NULL : probe->step_kernels;
    EACH (kind, probe->kernels)
        if (!text_equal(*kind, worker->answer.failed_kernels))
            STRINGS_ADD(probe->pool, &worker->answer.kernels, *kind);
    if (!worker->answer.passed) {
        EACH (line, text_split(probe->pool, worker->answer.log, "\r\n"))
            log_detail("the check printed: %s", *line);
    }
    return true;
}

static struct worker *start(struct pool *pool, struct command_line command, const struct gpu *gpu,
                            unsigned limit_s, struct error *err)
{
    STRINGS_ADD(pool, &command.variables,
                text_format(pool, "CUDA_VISIBLE_DEVICES=%s", gpu ? gpu->selector : "-1"));
    struct worker *worker = POOL_NEW(pool, struct worker);
    worker->probe = probe_start(pool, command, limit_s, err);
    if (!worker->probe)
        return NULL;
    worker->gpu_process_id = worker->probe->process->id;
    return await_answer(worker, err) ? worker : NULL;
}

struct worker *worker_start(struct pool *pool, const struct verify_target *target, enum level level,
                            const struct gpu *gpu, unsigned limit_s, struct error *err)
{
    struct command_line command = level == LEVEL_NATIVE ? native_command(pool, target, gpu)
                                                        : tensorflow_command(pool, target);
    return start(pool, command, gpu, limit_s, err);
}

struct worker *worker_start_warm_up(struct pool *pool, const struct verify_target *target,
                                    const struct gpu *gpu, unsigned limit_s, struct error *err)
{
    struct command_line command =
        python_command(pool, verify_target_computer(target), "src/verify/warm_up.py");
    return start(pool, command, gpu, limit_s, err);
}

bool worker_ask(struct worker *worker, const char *request, struct error *err)
{
    probe_request(worker->probe, request);
    worker->probe->wait_note =
        text_after(request, "GPU") ? "The driver may be compiling PTX for this card." : NULL;
    return await_answer(worker, err);
}
