#include "container/engine.h"

#include "format/url.h"
#include "host/program.h"
#include "platform/system.h"
#include "util/file.h"
#include "util/log.h"

#include <string.h>

#define MOUNTED_PROGRAM "/.envfix"

enum { DOCKER, PODMAN, BUILDAH, APPTAINER, SINGULARITY };

static const struct engine engines[] = {
    [DOCKER] = {"docker", "--gpus=all"},
    [PODMAN] = {"podman", "--device=nvidia.com/gpu=all"},
    [BUILDAH] = {"buildah", "--device=nvidia.com/gpu=all"},
    [APPTAINER] = {"apptainer", "--nv"},
    [SINGULARITY] = {"singularity", "--nv"},
};

static bool is_installed(struct pool *pool, const struct engine *engine)
{
    return process_find(pool, engine->name, system_variable("PATH"));
}

/* A client is often there without its daemon, or without permission to use it. */
static bool check_usable(struct pool *pool, const struct engine *engine, struct error *err)
{
    struct command_line command = {0};
    STRINGS_ADD(pool, &command.arguments, engine->name, "info");
    struct process *process = program_run(pool, command, err);
    if (!process)
        return false;
    if (program_check_status(process, text_format(pool, "`%s info`", engine->name), err))
        return true;
    return error_hint(err, "Start it, check that you may use it, or name another with --engine.");
}

const struct engine *engine_find(struct pool *pool, const char *name, struct error *err)
{
    bool has_failed = false;
    for (const struct engine *engine = engines; engine <= &engines[BUILDAH]; engine++) {
        struct error later;
        if ((name && !text_equal(name, engine->name)) || !is_installed(pool, engine))
            continue;
        if (check_usable(pool, engine, has_failed ? &later : err))
            return engine;
        has_failed = true;
    }
    if (!has_failed) {
        error_set(err, ERROR_NO_COMMAND, "%s is not installed", name ? name : "a container engine");
        error_hint(err, "Install docker, podman or buildah, or build what `envfix dockerfile` "
                        "prints on another machine.");
    }
    return NULL;
}

const struct engine *engine_find_for(struct pool *pool, const char *name, const char *image,
                                     struct error *err)
{
    if (!text_ends_with(image, ".sif"))
        return engine_check_tag(image, err) ? engine_find(pool, name, err) : NULL;
    for (size_t i = APPTAINER; i <= SINGULARITY && fs_is_file(image); i++)
        if (is_installed(pool, &engines[i]))
            return &engines[i];
    if (fs_is_file(image))
        error_set(err, ERROR_NO_COMMAND, "neither apptainer nor singularity is on PATH");
    else
        error_set(err, ERROR_BAD_FILE, "there is no file %s", image);
    error_hint(err, "Build the file with Apptainer, which clusters often have as a module.");
    return NULL;
}

bool engine_check_tag(const char *tag, struct error *err)
{
    if (text_consists_of(tag, TEXT_LETTERS TEXT_DIGITS "._-/:@") &&
        strchr(TEXT_LETTERS TEXT_DIGITS, *tag))
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" cannot be the name of an image", tag);
    return error_hint(err, "For example: lab/train:1.0");
}

/* The value goes through the environment, which keeps credentials off the command line. */
static void add_argument(struct pool *pool, struct command_line *command, const char *setting)
{
    STRINGS_ADD(pool, &command->arguments, "--build-arg",
                text_slice(pool, setting, strcspn(setting, "=")));
    if (strchr(setting, '='))
        STRINGS_ADD(pool, &command->variables, setting);
}

/* Adds nothing when one of the user's `arguments` names that mirror. */
static bool add_mirror(struct pool *pool, const struct engine *engine, struct command_line *command,
                       struct strings arguments, const char *name, const char *location,
                       struct error *err)
{
    EACH (argument, arguments)
        if (text_after(*argument, name))
            return true;
    if (!location)
        return true;
    if (url_is_remote(location)) {
        const char *host = url_authority(pool, location);
        if (text_after(host, "127.") || text_after(host, "localhost") || text_after(host, "[::1]"))
            strings_add_once(pool, &command->arguments, "--network=host");
    } else if (engine == &engines[DOCKER]) {
        error_set(err, ERROR_USAGE, "a build with docker cannot read the folder %s", location);
        return error_hint(err, "Serve the mirror with `python3 -m http.server --bind 127.0.0.1`, "
                               "and give that address.");
    } else {
        STRINGS_ADD(pool, &command->arguments,
                    text_format(pool, "--volume=%s:/%s:ro", fs_resolve(pool, location), name));
        location = text_format(pool, "file:///%s", name);
    }
    add_argument(pool, command, text_format(pool, "%s=%s", name, location));
    return true;
}

bool engine_build(const struct engine *engine, const struct engine_build *build,
                  const char *scratch_parent, struct error *err)
{
    SCOPED_POOL(scratch);
    const char *context = file_make_temporary(scratch, scratch_parent, err);
    struct command_line command = {0};
    STRINGS_ADD(scratch, &command.arguments, engine->name, "build", "--tag", build->tag,
                engine == &engines[BUILDAH] ? "--layers" : NULL);
    if (!context || !file_replace(path_join(scratch, context, "Dockerfile"), build->recipe, err))
        return false;
    if (!add_mirror(scratch, engine, &command, build->arguments, "CONDA_MIRROR",
                    build->conda_mirror, err))
        return false;
    if (!add_mirror(scratch, engine, &command, build->arguments, "PYPI_MIRROR", build->pypi_mirror,
                    err))
        return false;
    EACH (argument, build->arguments)
        add_argument(scratch, &command, *argument);
    STRINGS_ADD(scratch, &command.arguments, context);

    struct process *process = program_run_logged(scratch, command, err);
    if (!process)
        return false;
    if (program_check_status(process, engine->name, err))
        return true;
    return error_hint(err, "The build's own lines name the cause. --mirror changes where packages "
                           "come from, and --build-arg the BUILD_IMAGE or BASE_IMAGE.");
}

static struct process *run_engine(struct pool *pool, struct strings arguments, struct error *err)
{
    log_detail("running %s", text_join(pool, arguments, " "));
    return program_run(pool, (struct command_line){.arguments = arguments}, err);
}

/* buildah makes, uses and removes a container in three steps, and takes devices in the first. */
static struct process *run_with_buildah(struct pool *pool, const struct engine_run *run,
                                        struct strings options, const char *gpus, struct error *err)
{
    struct strings from = {0};
    STRINGS_ADD(pool, &from, "buildah", "from", "--pull-never", gpus, run->image);
    struct process *made = run_engine(pool, from, err);
    if (!made || made->state != PROCESS_EXITED || made->code != 0)
        return made;
    const char *container = text_trim(pool, text_string(&made->output));
    struct strings command = {0};
    STRINGS_ADD(pool, &command, "buildah", "run");
    strings_add_all(pool, &command, options);
    STRINGS_ADD(pool, &command, container, "--", MOUNTED_PROGRAM);
    strings_add_all(pool, &command, run->arguments);
    struct process *ran = run_engine(pool, command, err);

    /* Not through program_run, since this must also happen after Ctrl-C. */
    struct command_line removal = {0};
    STRINGS_ADD(pool, &removal.arguments, "buildah", "rm", container);
    struct process *remover = process_start(pool, removal, IGNORED_ERROR);
    while (remover && remover->state == PROCESS_RUNNING)
        process_poll(remover, 100);
    return ran;
}

struct process *engine_run(struct pool *pool, const struct engine *engine,
                           const struct engine_run *run, struct error *err)
{
    bool is_apptainer = engine == &engines[APPTAINER] || engine == &engines[SINGULARITY];
    const char *gpus = run->with_gpus ? engine->gpu_option : NULL;
    struct strings options = {0};
    STRINGS_ADD(pool, &options, is_apptainer ? "--bind" : "--volume",
                text_format(pool, "%s:" MOUNTED_PROGRAM ":ro", path_native(pool, run->program)));
    EACH (variable, run->variables)
        STRINGS_ADD(pool, &options, "--env", *variable);
    if (engine == &engines[BUILDAH])
        return run_with_buildah(pool, run, options, gpus, err);

    struct strings command = {0};
    STRINGS_ADD(pool, &command, engine->name, is_apptainer ? "exec" : "run", gpus);
    strings_add_all(pool, &command, options);
    if (is_apptainer)
        STRINGS_ADD(pool, &command, fs_resolve(pool, run->image), MOUNTED_PROGRAM);
    else /* Under SELinux, a labelled container may open neither the GPUs nor our program. */
        STRINGS_ADD(pool, &command, "--rm", "--pull=never", "--security-opt=label=disable",
                    ("--entrypoint=" MOUNTED_PROGRAM), run->image);
    strings_add_all(pool, &command, run->arguments);
    return run_engine(pool, command, err);
}
