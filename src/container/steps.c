#include "container/steps.h"

#include "base/embedded.h"
#include "base/human.h"
#include "base/unicode.h"
#include "install/extras.h"
#include "install/pins.h"
#include "install/records.h"
#include "install/requirements.h"
#include "util/data.h"
#include "util/log.h"

#include <string.h>

const char *template_find(const char *name)
{
    SCOPED_POOL(scratch);
    return embedded_find(text_format(scratch, "images/templates/%s", name));
}

char *template_fill(struct pool *pool, const char *template, setting_list values)
{
    struct text filled = {.pool = pool};
    for (const char *mark; (mark = strchr(template, '@'));) {
        size_t length = strspn(mark + 1, TEXT_LETTERS "_");
        bool is_variable = length && mark[1 + length] == '@';
        const char *value =
            is_variable ? settings_last(values, text_slice(pool, mark + 1, length)) : "@";
        if (!value)
            return NULL;
        text_addf(&filled, "%.*s%s", (int)(mark - template), template, value);
        template = mark + (is_variable ? length + 2 : 1);
    }
    text_add(&filled, template);
    return filled.data;
}

/* The templates spell out the same two folders. */
#define PREFIX "/opt/env"
#define BUILD "/opt/build"

#define CONTINUED " \\\n"
#define NEXT_STEP "\f"

/* A step reaches the shell as one argument, which Linux limits to 128 KiB. A Dockerfile adds a
 * few bytes to each line. */
enum { MAX_STEP_BYTES = 96 << 10 };

/* NULL for none, which leaves the step out. */
static char *join_or_null(struct pool *pool, struct strings lines, const char *separator)
{
    return lines.count ? text_join(pool, lines, separator) : NULL;
}

static char *argument(struct pool *pool, const char *word)
{
    /* Apptainer fills in {{ NAME }} wherever it stands. */
    char *quoted = human_quote_posix(pool, word);
    while (strstr(quoted, "{{"))
        quoted = text_replace(pool, quoted, "{{", "{''{");
    return text_format(pool, "    %s", quoted);
}

static char *write_file(struct pool *pool, const char *path, const char *text)
{
    struct strings lines = {0};
    STRINGS_ADD(pool, &lines,
                text_format(pool, "printf '%%s\\n' > %s", human_quote_posix(pool, path)));
    while (*text) {
        size_t length = strcspn(text, "\n");
        STRINGS_ADD(pool, &lines, argument(pool, text_slice(pool, text, length)));
        text += length + (text[length] == '\n');
    }
    return join_or_null(pool, lines, CONTINUED);
}

static char *conda_packages(struct pool *pool, package_list packages)
{
    struct strings specs = {0};
    EACH (each, packages) {
        if (each->source != SOURCE_CONDA_FORGE)
            continue;
        const char *pin =
            each->sha256 ? text_format(pool, "=%s[sha256=%s]", each->build, each->sha256) : "";
        STRINGS_ADD(pool, &specs,
                    argument(pool, text_format(pool, "%s==%s%s", each->name, each->version, pin)));
    }
    return join_or_null(pool, specs, CONTINUED);
}

static char *wheels(struct pool *pool, package_list packages, const char *file)
{
    struct text pins = {.pool = pool};
    EACH (each, packages)
        if (package_is_wheel(each) && each->sha256)
            text_addf(&pins, "%s==%s --hash=sha256:%s\n", each->name, each->version, each->sha256);
    return pins.length ? write_file(pool, file, pins.data) : NULL;
}

static char *unpinned_wheels(struct pool *pool, const struct lock *lock, const char *index)
{
    struct strings words = {0};
    EACH (each, lock->packages)
        if (package_is_wheel(each) && !each->sha256)
            STRINGS_ADD(pool, &words, text_format(pool, "%s==%s", each->name, each->version));
    if (words.count && index)
        STRINGS_ADD(pool, &words, "--extra-index-url", human_quote_posix(pool, index));
    return join_or_null(pool, words, " ");
}

static char *xla_links(struct pool *pool, const struct staging *staging, const struct lock *lock)
{
    const struct component *xla = &lock->components[COMPONENT_XLA];
    const struct setting tools[] = {{staging->layout->ptxas, xla->ptxas},
                                    {LAYOUT_LIBDEVICE, xla->libdevice}};
    struct strings commands = {0};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        if (!tools[i].value)
            continue;
        const char *from =
            path_join(pool, staging->prefix, staging_locate(staging, tools[i].value));
        const char *to = path_join(pool, staging->prefix, tools[i].key);
        STRINGS_ADD(pool, &commands, text_format(pool, "mkdir -p %s", path_parent(pool, to)),
                    text_format(pool, "ln -sf %s %s", human_quote_posix(pool, from), to));
    }
    return join_or_null(pool, commands, "\n");
}

static char *write_settings(struct pool *pool, struct staging *staging, const struct lock *lock,
                            struct error *err)
{
    cJSON *manifest = environment_manifest(pool, staging->prefix, &lock->stack);
    if (!staging_add_text(staging, ENVIRONMENT_MANIFEST, json_print(pool, manifest, false), err))
        return NULL;
    if (!extras_add(staging, lock, err))
        return NULL;
    struct strings commands = {0};
    const char *enter = text_format(pool, "cd %s", staging->prefix);
    STRINGS_ADD(pool, &commands, enter);
    EACH (file, staging->texts)
        if (strchr(file->path, '/'))
            strings_add_once(pool, &commands,
                             text_format(pool, "mkdir -p %s", path_parent(pool, file->path)));
    size_t step_bytes = 0;
    EACH (file, staging->texts) {
        const char *command = write_file(pool, file->path, file->text);
        if (step_bytes + strlen(command) > MAX_STEP_BYTES) {
            STRINGS_ADD(pool, &commands, NEXT_STEP "# More of the same files.", enter);
            step_bytes = 0;
        }
        step_bytes += strlen(command);
        STRINGS_ADD(pool, &commands, command);
    }
    return join_or_null(pool, commands, "\n");
}

static bool check_self_contained(struct pool *pool, const struct requirement *line,
                                 struct error *err)
{
    const char *text = text_replace(pool, line->text, "\t", " ");
    if (!text_equal(unicode_printable(pool, text), text)) {
        error_set(err, ERROR_BAD_FILE, "%s holds a control character", line->place);
        return error_hint(err, "Type that line again.");
    }
    if (!line->is_local)
        return true;
    error_set(err, ERROR_BAD_FILE, "%s: an image's build cannot see \"%s\"", line->place, text);
    return error_hint(err, "Leave that line out, and add it with COPY and `RUN pip install` in an "
                           "image that starts FROM this one.");
}

/* Leaves `*commands` NULL when nothing is asked for. */
static bool add_requirements(struct pool *pool, const struct lock *lock, requirement_list wanted,
                             const char **commands, struct error *err)
{
    requirement_list kept = {0};
    requirement_list constraints = {0};
    EACH (line, wanted) {
        if (line->constraints &&
            !requirements_file_read(pool, line->constraints, &constraints, err))
            return false;
        if (line->constraints)
            continue;
        if (!check_self_contained(pool, line, err))
            return false;
        LIST_ADD(pool, &kept, *line);
    }
    struct text limits = {.pool = pool};
    EACH (line, constraints) {
        if (!check_self_contained(pool, line, err))
            return false;
        text_addf(&limits, "%s\n", line->text);
    }
    struct strings lines = requirements_for_pip(pool, kept, &lock->stack);
    struct strings files = {0};
    if (lines.count && limits.length) {
        STRINGS_ADD(pool, &files, write_file(pool, BUILD "/constraints.txt", limits.data));
        STRINGS_ADD(pool, &lines, "-c constraints.txt");
    }
    if (lines.count)
        STRINGS_ADD(pool, &files, "export LANG=C.UTF-8",
                    write_file(pool, BUILD "/requirements.txt", text_join(pool, lines, "\n")));
    *commands = join_or_null(pool, files, "\n");
    return true;
}

static bool has_spare(const struct solution *solution, const struct pin *pin)
{
    EACH (other, solution->pins)
        if (other->is_spare && text_equal(text_after(other->name, pin->name), "-headless"))
            return true;
    return false;
}

/* pip checks hashes only in a file where every line has one, and builds before it installs. So the
 * wheels, the source archives and the repositories each get a step. */
static bool add_solution(struct pool *pool, struct image_contents contents, setting_list *blanks,
                         struct error *err)
{
    enum { WHEELS, SOURCES, REPOSITORIES, KINDS };
    static const char *const names[] = {"LOCKED_WHEELS", "LOCKED_SOURCES", "LOCKED_REPOSITORIES"};
    struct strings lines[KINDS] = {0};
    EACH (pin, contents.solution->pins) {
        const char *text = pin_requirement(pool, pin, contents.addresses);
        struct requirement line = {.text = text, .place = pin->name};
        if (!text)
            log_warning("the image lacks %s, which comes from a folder or an address", pin->name);
        if (!text || has_spare(contents.solution, pin))
            continue;
        if (!check_self_contained(pool, &line, err))
            return false;
        bool is_wheel = pin->file && !pin_is_source(pin);
        STRINGS_ADD(pool, &lines[is_wheel ? WHEELS : pin->sha256 ? SOURCES : REPOSITORIES], text);
    }
    for (size_t i = 0; i < KINDS; i++)
        if (lines[i].count)
            LIST_ADD(
                pool, blanks,
                {names[i], write_file(pool, BUILD "/locked.txt", text_join(pool, lines[i], "\n"))});
    return true;
}

static void add_programs(struct pool *pool, struct image_contents contents, setting_list *blanks)
{
    struct strings names = contents.solution ? contents.solution->program_names : contents.programs;
    struct strings words = {0};
    EACH (name, names)
        STRINGS_ADD(pool, &words, human_quote_posix(pool, *name));
    if (!names.count)
        return;
    LIST_ADD(pool, blanks,
             {"PROGRAMS", contents.solution
                              ? conda_packages(pool, contents.solution->programs)
                              : text_format(pool, "    %s", text_join(pool, words, " "))});
}

/* The template's blanks for the stack in one prefix. `index` has the unpinned wheels. */
static bool describe_prefix(struct staging *staging, const struct lock *lock, const char *index,
                            setting_list *blanks, struct error *err)
{
    struct pool *pool = staging->pool;
    const char *own_files = write_settings(pool, staging, lock, err);
    if (!own_files)
        return false;
    /* NVIDIA's libraries get a layer of their own, which images can share. */
    package_list runtime = {0};
    package_list others = {0};
    for (size_t i = 0; i < COMPONENT_COUNT; i++) {
        bool is_runtime = i != COMPONENT_PYTHON && i != COMPONENT_TENSORFLOW;
        package_merge(pool, is_runtime ? &runtime : &others, lock->components[i].packages);
    }
    struct setting values[] = {
        {"PREFIX", staging->prefix},
        {"CONDA_PACKAGES", conda_packages(pool, others)},
        {"RUNTIME_CONDA_PACKAGES", conda_packages(pool, runtime)},
        {"RUNTIME_WHEELS", wheels(pool, runtime, BUILD "/runtime.txt")},
        {"WHEELS", wheels(pool, others, BUILD "/wheels.txt")},
        {"UNPINNED", unpinned_wheels(pool, lock, index)},
        {"SITE_PACKAGES", path_join(pool, staging->prefix, staging->site_packages)},
        {"XLA_LINKS", xla_links(pool, staging, lock)},
        {"SETTINGS", own_files},
        {"SCRUB", write_file(pool, BUILD "/scrub.py", template_find("scrub.py"))},
    };
    for (size_t i = 0; i < COUNT_OF(values); i++)
        LIST_ADD(pool, blanks, values[i]);
    return true;
}

/* Adds nothing if a blank has no value. */
static void add_steps(struct pool *pool, const char *paragraph, setting_list blanks,
                      struct strings *steps)
{
    const char *filled = template_fill(pool, paragraph, blanks);
    EACH (step, text_split(pool, filled ? filled : "", NEXT_STEP))
        LIST_ADD(pool, steps, text_trim(pool, *step));
}

bool steps_write(struct pool *pool, const struct matrix *matrix, const struct lock *lock,
                 struct image_contents contents, struct strings *steps, struct error *err)
{
    struct json mirrors;
    const char *users_files = NULL;
    if (!add_requirements(pool, lock, contents.requirements, &users_files, err))
        return false;
    if (!data_load(pool, matrix->folder, "mirrors.json", &mirrors, err))
        return false;
    const char *index = json_string_or(json_get(mirrors, "nvidia"), NULL);

    setting_list own = {0};
    struct staging staging = staging_start(pool, NULL, PREFIX, lock->target);
    if (!describe_prefix(&staging, lock, index, &own, err))
        return false;
    const char *clients = write_file(pool, BUILD "/clients.sh", template_find("clients.sh"));
    const char *project_path = text_format(pool, PREFIX "/%s/project.pth", staging.site_packages);
    LIST_ADD(pool, &own,
             {"CLIENTS", text_format(pool, "mkdir -p " BUILD " /opt/runtime\n%s", clients)});
    LIST_ADD(pool, &own, {"REQUIREMENTS", users_files});
    if (contents.solution && !add_solution(pool, contents, &own, err))
        return false;
    add_programs(pool, contents, &own);
    if (contents.expects_package)
        LIST_ADD(pool, &own, {"PROJECT", write_file(pool, project_path, "/work\n/work/src")});

    setting_list engine = {0};
    if (lock->engine) {
        staging = staging_start(pool, NULL, PREFIX "/" ENVIRONMENT_ENGINE, lock->engine->target);
        if (!describe_prefix(&staging, lock->engine, index, &engine, err))
            return false;
    }
    const char *template = text_replace(pool, template_find("steps.in"), "\n\n", NEXT_STEP);
    EACH (paragraph, text_split(pool, template, NEXT_STEP)) {
        add_steps(pool, *paragraph, own, steps);
        add_steps(pool, *paragraph, engine, steps);
    }
    return json_check(mirrors, err);
}
