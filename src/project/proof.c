#include "project/proof.h"

#include "base/embedded.h"
#include "base/human.h"
#include "host/program.h"
#include "util/log.h"

#include <string.h>

/* Sets each module's fault, which is "" when it works. A crash costs only that module. */
static bool try_imports(struct pool *pool, const struct environment *environment,
                        struct strings modules, setting_list *faults, struct error *err)
{
    for (size_t done = 0; done < modules.count;) {
        struct command_line command = environment_command(pool, environment);
        STRINGS_ADD(pool, &command.arguments, environment->python, "-I", "-B", "-c",
                    embedded_find("src/project/proof.py"));
        strings_add_all(pool, &command.arguments, strings_from(modules, done));
        STRINGS_ADD(pool, &command.variables, "CUDA_VISIBLE_DEVICES=-1");
        struct process *python = program_run(pool, command, err);
        if (!python)
            return false;
        LIST_ADD(pool, faults, {modules.items[done], "Python did not start"});
        EACH (line, text_split(pool, text_string(&python->output), "\r\n")) {
            struct strings words = text_split(pool, *line, "\t");
            if (words.count > 1 && text_equal(words.items[0], "envfix"))
                LIST_ADD(pool, faults, {words.items[1], words.count > 2 ? words.items[2] : ""});
        }
        do
            done++;
        while (done < modules.count && settings_last(*faults, modules.items[done]));
    }
    return true;
}

static struct finding describe(struct pool *pool, const struct environment *environment,
                               const struct resolved_import *resolved, const char *fault)
{
    const char *statement = text_format(pool, "import %s", resolved->import->module);
    const char *evidence =
        text_format(pool, "%s: %s: %s", resolved->import->place, statement, fault);
    if (resolved->status == IMPORT_UNKNOWN)
        return finding_warning(CAUSE("python-deps"), FIX("unknown-module"), evidence, NO_FACTS);
    return finding_error(
        CAUSE("python-deps"), FIX("broken-module"), evidence,
        FACTS(pool, {"environment", environment_argument(environment)}, {"statement", statement}));
}

bool proof_make(struct pool *pool, const struct environment *environment,
                const struct project *project, const struct dependencies *dependencies,
                struct proof *proof, struct error *err)
{
    (void)project;
    *proof = (struct proof){0};
    struct strings modules = {0};
    setting_list faults = {0};
    /* Importing TensorFlow is the training check's job. */
    EACH (each, dependencies->imports)
        if (each->status != IMPORT_OPTIONAL && !text_equal(each->import->module, "tensorflow"))
            STRINGS_ADD(pool, &modules, each->import->module);
    if (modules.count)
        log_info("Trying the project's %s.", human_count(pool, modules.count, "import"));
    if (!try_imports(pool, environment, modules, &faults, err))
        return false;
    EACH (fault, faults)
        proof->lacks_desktop |=
            text_matches(fault->value, "ImportError: lib*.so*cannot open shared object*");
    EACH (each, dependencies->imports) {
        const char *fault = settings_last(faults, each->import->module);
        if (fault && *fault)
            LIST_ADD(pool, &proof->findings, describe(pool, environment, each, fault));
    }
    return true;
}
