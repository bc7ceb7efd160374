/* The rules are restated here from the matrix's data, and use none of the planner's code. */
#include "check.h"

#include "format/version.h"
#include "matrix/plan.h"

static bool is_at_least(const char *version, const char *least)
{
    return version_compare(version, least) >= 0;
}

static bool covers(struct capability_range range, const char *card)
{
    return is_at_least(card, range.lowest) &&
           version_field(card, 0) <= version_field(range.highest, 0);
}

static bool has_code(struct strings targets, const char *card, bool of_any_generation)
{
    EACH (target, targets)
        if (is_at_least(card, *target) &&
            (of_any_generation || version_field(*target, 0) == version_field(card, 0)))
            return true;
    return false;
}

static struct machine random_machine(struct pool *pool, uint64_t *seed)
{
    struct strings cards = text_split(
        pool, "2.1 3.0 3.5 3.7 5.0 5.2 6.0 6.1 6.1 7.0 7.5 7.5 8.0 8.6 8.6 8.9 9.0 10.0 12.0", " ");
    struct machine machine = {
        .system.platform = random_below(seed, 4) ? "linux-64" : "win-64",
        .system.avx = random_below(seed, 20),
        .system.glibc = random_choice(seed, text_split(pool, "2.12 2.17 2.27 2.31 2.36", " ")),
        .driver =
            text_format(pool, "%zu.%zu", 400 + random_below(seed, 200), random_below(seed, 150)),
    };
    for (size_t count = random_below(seed, 3); count > 0; count--)
        LIST_ADD(
            pool, &machine.gpus,
            {"card", .capability = random_choice(seed, cards), .visible = random_below(seed, 8)});
    return machine;
}

/* Returns whether any card makes do with PTX. */
static bool check_cards(const struct matrix *matrix, const struct plan *plan,
                        const struct machine *machine)
{
    const struct cudnn_series *cudnn = matrix_cudnn(matrix, plan->stack.cudnn);
    bool compiles_ptx = false;
    EACH (gpu, machine->gpus) {
        if (!gpu->visible)
            continue;
        const char *card = gpu->capability;
        assert_true(covers(matrix_toolkit(matrix, plan->stack.cuda)->capabilities, card));
        assert_true(covers(cudnn->capabilities, card) ||
                    (cudnn->runs_on_newer_gpus && is_at_least(card, cudnn->capabilities.lowest)));
        assert_true(is_at_least(card, "7.5") || !is_at_least(plan->stack.cudnn, "9.11"));
        assert_true(!is_at_least(card, "8.0") || is_at_least(plan->stack.cuda, "11.0"));
        if (!has_code(plan->build->machine_code, card, false)) {
            assert_true(has_code(plan->build->ptx, card, true));
            compiles_ptx = true;
        }
    }
    return compiles_ptx;
}

static void check_rules(const struct matrix *matrix, const struct plan *plan,
                        const struct machine *machine)
{
    const struct build *build = plan->build;
    const char *platform = machine->system.platform;
    assert_false(build->is_cpu_only);
    assert_string_equal(build->platform, platform);
    assert_true(machine->system.avx || !build->needs_avx);
    assert_true(!build->glibc || is_at_least(machine->system.glibc, build->glibc));
    assert_non_null(plan->lock_name);
    bool is_relay = text_equal(build->name, BUILD_RELAY);
    assert_int_equal(plan->verdict == VERDICT_FALLBACK,
                     !text_equal(build->name, BUILD_PYPI) && !is_relay);
    assert_int_equal(plan->stack.engine.tensorflow != NULL, is_relay);
    assert_int_equal(plan->engine_lock_name != NULL, is_relay);
    assert_true(version_is_within(plan->stack.tensorflow, build->minor) ||
                text_equal(build->name, "nvidia"));
    assert_int_equal(plan->verdict == VERDICT_NO_GPU, machine_visible_gpus(machine) == 0);
    if (!plan->stack.cuda)
        return;

    const struct toolkit *cuda = matrix_toolkit(matrix, plan->stack.cuda);
    assert_true(cuda->is_obtainable);
    assert_true(is_at_least(cuda->version, build->runtime.cuda->version));
    assert_true(is_at_least(build->runtime.cuda->same_names_to, cuda->version));
    assert_true(is_at_least(plan->stack.cudnn, build->oldest_cudnn));
    assert_int_equal(version_field(plan->stack.cudnn, 0), version_field(build->oldest_cudnn, 0));

    struct json floor = cuda->driver_floor.node ? cuda->driver_floor : cuda->driver;
    assert_true(is_at_least(machine->driver, json_string(json_get(floor, platform))) ||
                is_at_least(machine->driver, json_string(json_get(cuda->driver, platform))));
    if (check_cards(matrix, plan, machine)) {
        assert_true(plan->verdict == VERDICT_JIT || plan->verdict == VERDICT_FALLBACK);
        assert_true(is_at_least(machine->driver,
                                json_string(json_get(build->runtime.cuda->driver, platform))));
    }
}

static struct plan plan_for(struct pool *pool, const struct matrix *matrix,
                            const struct release *release, const struct machine *machine)
{
    return plan_decide((struct plan_input){
        pool, matrix, &(struct plan_request){.spec.release = release}, machine});
}

TEST(no_machine_gets_a_plan_or_advice_that_breaks_a_rule)
{
    SCOPED_POOL(data);
    struct matrix matrix;
    struct error err;
    assert_true(matrix_load(data, NULL, &matrix, &err));
    size_t verdicts[VERDICT_UNSUPPORTED + 1] = {0};
    uint64_t seed = 1;
    for (int i = 0; i < ROUNDS; i++) {
        SCOPED_POOL(pool);
        struct machine machine = random_machine(pool, &seed);
        size_t row = random_below(&seed, matrix.releases.count);
        struct plan plan = plan_for(pool, &matrix, &matrix.releases.items[row], &machine);
        verdicts[plan.verdict]++;
        if (plan.verdict != VERDICT_UNSUPPORTED) {
            check_rules(&matrix, &plan, &machine);
            continue;
        }
        assert_string_not_equal(plan.cause, "none");
        assert_true(strings_contain(plan.reasons, plan.deciding_reason));
        EACH (advice, plan.alternatives) {
            const char *minor = text_after(*advice, "envfix install tf");
            if (text_equal(*advice, "wsl --install"))
                machine.system.platform = "linux-64";
            if (!minor)
                continue;
            struct plan other = plan_for(pool, &matrix, matrix_release(&matrix, minor), &machine);
            assert_int_not_equal(other.verdict, VERDICT_UNSUPPORTED);
            check_rules(&matrix, &other, &machine);
        }
    }
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        assert_true(verdicts[i] > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_machine_gets_a_plan_or_advice_that_breaks_a_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
