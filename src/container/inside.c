#include "container/inside.h"

#include "base/human.h"
#include "format/elf.h"
#include "host/program.h"
#include "platform/fs.h"
#include "util/log.h"

#include <string.h>

/* An image is sure to have only glibc. */
static bool is_portable(struct pool *pool, const char *path)
{
    struct strings glibc = text_split(
        pool, "libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 librt.so.1 ld-linux-x86-64.so.2",
        " ");
    struct elf elf;
    if (!elf_read(pool, path, &elf))
        return false;
    EACH (name, elf.needed)
        if (!strings_contain(glibc, *name))
            return false;
    return true;
}

static const char *find_portable(struct pool *pool)
{
    const char *own = process_own_program(pool);
    const char *folder = path_parent(pool, own);
    const char *places[] = {own, path_join(pool, folder, "envfix"),
                            path_join(pool, folder, "../dist/envfix")};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (is_portable(pool, places[i]))
            return places[i];
    return NULL;
}

/* `answer->node` stays NULL when envfix did not run. */
static struct process *run_verify(struct pool *pool, const struct inside_job *job,
                                  const char *program, bool with_gpus, struct json *answer,
                                  struct error *err)
{
    struct engine_run run = {
        .image = job->image, .program = fs_resolve(pool, program), .with_gpus = with_gpus};
    STRINGS_ADD(pool, &run.arguments, "verify", "--json", "--quiet");
    strings_add_all(pool, &run.arguments, job->arguments);
    STRINGS_ADD(pool, &run.variables, "ENVFIX_HOME=/tmp/envfix");
    const char *visible = system_variable_or_empty("CUDA_VISIBLE_DEVICES");
    if (visible && !text_ends_with(job->image, ".sif")) /* Apptainer passes everything on */
        STRINGS_ADD(pool, &run.variables, text_format(pool, "CUDA_VISIBLE_DEVICES=%s", visible));
    /* Where NVIDIA's runtime is the default, the image's own value would ask for the GPUs. */
    if (!with_gpus)
        STRINGS_ADD(pool, &run.variables, "NVIDIA_VISIBLE_DEVICES=void");

    log_info("Checking %s with %s%s.", job->image, job->engine->name,
             with_gpus ? "" : ", without a GPU");
    struct process *process = engine_run(pool, job->engine, &run, err);
    if (process && !json_parse(pool, "the image's result", text_string(&process->output), answer,
                               IGNORED_ERROR))
        answer->node = NULL;
    return process;
}

static struct finding explain_refusal(struct pool *pool, const struct inside_job *job,
                                      struct process *process)
{
    struct error said;
    program_check_status(process, job->engine->name, &said);
    const char *evidence =
        text_format(pool, "the image starts, but not with the GPUs: %s", said.message);
    if (strstr(said.message, "unsatisfied condition: cuda"))
        return finding_error(CAUSE("driver-too-old"), FIX("driver-for-image"), evidence, NO_FACTS);
    return finding_error(CAUSE("container-toolkit"), NULL, evidence,
                         FACTS(pool, {job->engine->name, ""}));
}

/* From inside, every missing driver looks alike. The host knows why it is missing. */
static void replace_driver_findings(struct pool *pool, struct report *report, finding_list reasons)
{
    finding_list findings = {0};
    EACH (finding, report->findings)
        if (!text_equal(finding->cause, CAUSE("no-driver")) &&
            !text_equal(finding->cause, CAUSE("no-device")))
            LIST_ADD(pool, &findings, *finding);
    LIST_ADD_ALL(pool, &findings, reasons);
    report->findings = findings;
}

static bool pass_on_error(struct json error, const struct inside_job *job, struct error *err)
{
    error_set(err, ERROR_UNKNOWN_ENVIRONMENT, "in %s: %s", job->image,
              json_string(json_get(error, "message")));
    return error_hint(err,
                      "For a Python that is not on the image's PATH, give its folder: envfix "
                      "verify --image %s /opt/conda/envs/NAME",
                      job->image);
}

bool inside_verify(struct pool *pool, const struct inside_job *job, struct report *report,
                   struct error *err)
{
    const char *program = job->portable ? job->portable : find_portable(pool);
    if (!program) {
        const char *evidence =
            "this envfix cannot run in the image, and no portable one for Linux is beside it";
        *report = (struct report){.environment = POOL_NEW(pool, struct environment),
                                  .machine = job->host,
                                  .image = job->image};
        LIST_ADD(pool, &report->findings,
                 finding_warning(CAUSE("undetermined"), FIX("no-portable"), evidence,
                                 FACTS(pool, {"image", job->image})));
        return true;
    }
    if (!is_portable(pool, program)) {
        error_set(err, ERROR_BAD_FILE, "%s is not a portable program for Linux", program);
        return error_hint(err, "scripts/package builds one, as dist/envfix.");
    }

    bool has_gpus = machine_visible_gpus(job->host);
    finding_list reasons = has_gpus ? (finding_list){0} : job->host->findings;
    struct json answer;
    struct process *process = run_verify(pool, job, program, has_gpus, &answer, err);
    if (process && !answer.node && has_gpus) {
        LIST_ADD(pool, &reasons, explain_refusal(pool, job, process));
        process = run_verify(pool, job, program, false, &answer, err);
    }
    if (!process)
        return false;
    if (!answer.node) {
        if (program_check_status(process, job->engine->name, err))
            error_set(err, ERROR_CLIENT, "%s printed no result", job->engine->name);
        return error_hint(err, "%s must be on this machine, and be for x86-64 with glibc.",
                          job->image);
    }
    if (json_get(answer, "error").node)
        return pass_on_error(json_get(answer, "error"), job, err);
    if (!report_read(pool, answer, report, err))
        return false;

    report->image = job->image;
    EACH (finding, report->findings)
        if (finding->stored.command && text_after(finding->stored.command, "envfix verify "))
            finding->stored.command = text_format(pool, "%s --image %s", finding->stored.command,
                                                  human_quote(pool, job->image));
    if (has_gpus && reasons.count == 0 && report->gpus.count == 0)
        LIST_ADD(pool, &reasons,
                 finding_error(
                     CAUSE("container-toolkit"), NULL,
                     "this machine has a GPU, but the container was given no driver or no card",
                     FACTS(pool, {job->engine->name, ""})));
    if (report->gpus.count == 0)
        replace_driver_findings(pool, report, reasons);
    return true;
}
