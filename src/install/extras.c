#include "install/extras.h"

#include "base/path.h"
#include "format/url.h"
#include "install/hook.h"
#include "install/wheel.h"

/* Packages ask for TensorFlow under either of its usual names. */
static bool add_aliases(struct staging *staging, const struct lock *lock, struct error *err)
{
    const struct stack *stack = &lock->stack;
    /* pip follows the requirements of what is installed. NVIDIA's wheel has some that the lock
     * leaves out: a second CUDA, and packages that only its own index has. */
    bool is_nvidias = false;
    EACH (package, lock->packages)
        is_nvidias |= package->source == SOURCE_NVIDIA;
    struct strings names = {0};
    STRINGS_ADD(staging->pool, &names, lock->engine ? NULL : "tensorflow",
                lock->engine || is_nvidias ? "tensorflow-gpu" : NULL);
    EACH (name, names)
        if (!text_equal(*name, stack->distribution) &&
            !wheel_install_alias(staging, *name, stack->distribution, stack->tensorflow,
                                 !is_nvidias, err))
            return false;
    return true;
}

/* Keeps a later `pip install` from breaking the stack. */
static bool add_pip_constraints(struct staging *staging, const struct lock *lock, struct error *err)
{
    SCOPED_POOL(scratch);
    const struct stack *stack = &lock->stack;
    const char *file = ENVIRONMENT_CONSTRAINTS;
    struct text constraints = {.pool = scratch};
    text_addf(&constraints,
              "# pip obeys these in this environment. Edit a line to allow another version.\n"
              "tensorflow==%s\ntensorflow-gpu==%s\n"
              "tensorflow-cpu<0  # it would overwrite the GPU build\n",
              stack->tensorflow, stack->tensorflow);
    EACH (constraint, lock->constraints)
        text_addf(&constraints, "%s\n", *constraint);
    /* pip splits this setting at spaces, which a URL does not have. */
    const char *config =
        text_format(scratch, "[install]\nconstraint = %s\n",
                    url_from_path(scratch, path_join(scratch, staging->prefix, file)));
    if (!staging_add_text(staging, file, constraints.data, err))
        return false;
    if (!staging_add_text(staging, staging->layout->pip_settings, config, err))
        return false;
    return add_aliases(staging, lock, err);
}

/* conda knows an environment by its history, and prunes what was never asked for there. */
static bool add_conda_pins(struct staging *staging, const struct lock *lock, struct error *err)
{
    SCOPED_POOL(scratch);
    struct strings names = {0};
    struct text pins = {.pool = scratch};
    text_addf(&pins, "python ==%s\n", lock->target.python);
    for (size_t i = 0; i < COMPONENT_COUNT; i++)
        EACH (package, lock->components[i].packages) {
            if (package->source != SOURCE_CONDA_FORGE)
                continue;
            LIST_ADD(scratch, &names, text_format(scratch, "'%s'", package->name));
            if (i == COMPONENT_CUDA || i == COMPONENT_CUDNN)
                text_addf(&pins, "%s ==%s\n", package->name, package->version);
        }
    const char *history = text_format(
        scratch, "==> 1970-01-01 00:00:00 <==\n# cmd: envfix install\n# update specs: [%s]\n",
        text_join(scratch, names, ", "));
    if (!staging_add_text(staging, ENVIRONMENT_HISTORY, history, err))
        return false;
    return staging_add_text(staging, ENVIRONMENT_PINS, text_string(&pins), err);
}

static bool add_start_up_files(struct staging *staging, const struct lock *lock, struct error *err)
{
    struct hook_settings settings = {.xla = lock->components[COMPONENT_XLA].libdevice ? "." : NULL,
                                     .has_keras_2 = stack_adds_keras_2(&lock->stack),
                                     .written_for = lock->stack.written_for};
    if (lock->engine)
        settings.relay = path_join(staging->pool, ENVIRONMENT_ENGINE,
                                   staging->is_windows ? "python.exe" : "bin/python");
    EACH (library, lock->libraries)
        LIST_ADD(staging->pool, &settings.libraries, staging_locate(staging, *library));
    /* Only pyvenv.cfg is read early enough to keep the user's packages out altogether. Beside
     * python.exe, it would make Python take the folder above for its prefix. */
    settings.isolates = staging->is_windows;
    const char *venv = "include-system-site-packages = false\n";
    if (!staging->is_windows && !staging_add_text(staging, "pyvenv.cfg", venv, err))
        return false;
    return hook_install(staging, settings, err);
}

bool extras_add(struct staging *staging, const struct lock *lock, struct error *err)
{
    if (!add_pip_constraints(staging, lock, err))
        return false;
    if (!add_conda_pins(staging, lock, err))
        return false;
    return add_start_up_files(staging, lock, err);
}
