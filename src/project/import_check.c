#include "project/import_check.h"

#include "base/embedded.h"
#include "base/human.h"
#include "env/site_packages.h"
#include "host/program.h"
#include "install/requirements.h"
#include "util/log.h"

#include <string.h>

/* Sets each module's fault, which is "" when it works. A crash costs only that module. */
static bool try_imports(struct pool *pool, const struct environment *environment,
                        struct strings modules, setting_list *faults, struct error *err)
{
    for (size_t done = 0; done < modules.count;) {
        struct command_line command = environment_command(pool, environment);
        STRINGS_ADD(pool, &command.arguments, environment->python, "-I", "-B", "-c",
                    embedded_find("src/project/import_check.py"));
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

/* The two builds of one version have the same files, so this one simply replaces the other's. */
static bool take_headless_opencv(struct pool *pool, const struct environment *environment,
                                 const struct sources *sources, struct error *err)
{
    struct site_packages sites = site_packages_read(pool, environment);
    requirement_list lines = {0};
    EACH (each, sites.distributions)
        if (text_matches(each->project, "opencv*-python"))
            LIST_ADD(pool, &lines,
                     {.text = text_format(pool, "%s-headless==%s", each->project, each->version)});
    if (lines.count)
        log_info("OpenCV's windows need libraries that this machine lacks, so it takes %s.",
                 lines.items[0].text);
    return requirements_install(environment, sources, lines, err);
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

bool import_check(struct pool *pool, const struct environment *environment,
                  const struct sources *sources, const struct dependencies *dependencies,
                  finding_list *findings, struct error *err)
{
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
    EACH (fault, faults) {
        if (!text_matches(fault->value, "ImportError: lib*.so*cannot open shared object*"))
            continue;
        faults = (setting_list){0};
        if (!take_headless_opencv(pool, environment, sources, err))
            return false;
        if (!try_imports(pool, environment, modules, &faults, err))
            return false;
        break;
    }
    EACH (each, dependencies->imports) {
        const char *fault = settings_last(faults, each->import->module);
        if (fault && *fault)
            LIST_ADD(pool, findings, describe(pool, environment, each, fault));
    }
    return true;
}
