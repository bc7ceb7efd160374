#include "container/recipe.h"

#include "base/unicode.h"
#include "matrix/card.h"

/* "3.0 3.5 (Kepler), 5.0 (Maxwell)", or NULL when no card fits in that way. */
static char *list_cards(struct pool *pool, const struct plan *plan, generation_list all,
                        enum compat compat)
{
    generation_list fitting = {0};
    EACH (each, all)
        if (compat_gpu(plan->build, &plan->runtime, each->capability) == compat)
            LIST_ADD(pool, &fitting, *each);
    struct text cards = {.pool = pool};
    EACH (each, fitting) {
        bool is_last = each == &fitting.items[fitting.count - 1];
        text_addf(&cards, "%s ", each->capability);
        if (is_last || !text_equal(each[1].architecture, each->architecture))
            text_addf(&cards, "(%s)%s", each->architecture, is_last ? "" : ", ");
    }
    return cards.data;
}

static char *describe_cards(struct pool *pool, const struct plan *plan, generation_list all,
                            const char *driver)
{
    const char *native = list_cards(pool, plan, all, COMPAT_NATIVE);
    const char *compiled = list_cards(pool, plan, all, COMPAT_JIT);
    struct text lines = {.pool = pool};
    text_addf(&lines,
              "# With driver %s or later, it suits cards of these compute capabilities:", driver);
    if (native)
        text_addf(&lines, "\n#   %s", native);
    if (compiled)
        text_addf(&lines, "\n#   %s, after compiling PTX on the first run", compiled);
    return lines.data;
}

static char *describe_licences(struct pool *pool, const struct lock *lock)
{
    struct strings lines = {0};
    EACH (licence, lock->licences) {
        const char *line = text_format(pool, "#   %s, %s", licence->name, licence->url);
        STRINGS_ADD(pool, &lines, text_replace(pool, unicode_printable(pool, line), "\n", " "));
    }
    return lines.count ? text_join(pool, lines, "\n") : text_copy(pool, "#");
}

static char *run_instruction(struct pool *pool, const char *step)
{
    struct text run = {.pool = pool};
    const char *before = "RUN set -e; \\\n";
    EACH (line, text_split(pool, step, "\n")) {
        if (**line == '#') {
            text_addf(&run, "%s\n", *line);
            continue;
        }
        text_addf(&run, "%s    %s", before, *line);
        before = text_ends_with(*line, "\\") ? "\n" : "; \\\n";
    }
    return run.data;
}

char *recipe_write(struct pool *pool, const struct matrix *matrix, const struct plan *plan,
                   struct image_contents contents, enum recipe_format format, struct error *err)
{
    const struct lock *lock = plan->lock;
    struct strings steps = {0};
    generation_list generations = {0};
    if (!card_generations(pool, matrix, &generations, err))
        return NULL;
    if (!steps_write(pool, matrix, lock, contents, &steps, err))
        return NULL;
    EACH (step, steps)
        *step = format == RECIPE_DOCKER ? run_instruction(pool, *step) : *step;

    const char *driver = plan->driver.driver;
    struct setting variables[] = {
        {"HEADER", NULL},
        {"VERSION", ENVFIX_VERSION},
        {"NAME", text_format(pool, "tf%s", plan->build->minor)},
        {"STACK", stack_describe(pool, &lock->stack)},
        {"TENSORFLOW", lock->stack.tensorflow},
        {"CARDS", describe_cards(pool, plan, generations, driver ? driver : "unknown")},
        {"LICENCES", describe_licences(pool, lock)},
        {"GLIBC", plan->build->glibc ? plan->build->glibc : "2.17"},
        {"REQUIRED_CUDA", plan->driver.driver_cuda},
        {"STEPS", text_join(pool, steps, "\n\n")},
    };
    setting_list values = {.items = variables, .count = COUNT_OF(variables)};
    variables[0].value = text_trim(pool, template_fill(pool, template_find("header.in"), values));
    return template_fill(
        pool, template_find(format == RECIPE_DOCKER ? "Dockerfile.in" : "apptainer.def.in"),
        values);
}
