#include "check.h"

#include "verify/memory_watch.h"
#include "verify/reference.h"
#include "verify/report.h"

#include <math.h>

static double dot(const float *values, const double *others, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i] * others[i];
    return sum;
}

static float *random_values(struct pool *pool, uint64_t *seed, size_t count)
{
    float *values = pool_alloc(pool, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)random_below(seed, 17) - 8;
    return values;
}

/* For true gradients, <y, x*w>, <x, dx> and <w, dw> are one sum. Small integers keep it exact. */
TEST(the_backward_passes_are_the_gradients_of_the_forward_pass)
{
    SCOPED_POOL(pool);
    uint64_t seed = 1;
    const float *x = random_values(pool, &seed, IMAGES_SIZE);
    const float *w = random_values(pool, &seed, FILTERS_SIZE);
    const float *y = random_values(pool, &seed, MAPS_SIZE);
    double maps[MAPS_SIZE] = {0};
    double dx[IMAGES_SIZE] = {0};
    double dw[FILTERS_SIZE] = {0};
    reference_convolve(FORWARD, x, w, maps);
    reference_convolve(BACKWARD_DATA, w, y, dx);
    reference_convolve(BACKWARD_FILTER, x, y, dw);
    assert_true(dot(y, maps, MAPS_SIZE) != 0);
    assert_true(dot(y, maps, MAPS_SIZE) == dot(x, dx, IMAGES_SIZE));
    assert_true(dot(y, maps, MAPS_SIZE) == dot(w, dw, FILTERS_SIZE));
}

TEST(rounding_passes_and_nothing_else_does)
{
    const double expected[] = {1, -2};
    assert_int_equal(
        reference_compare((float[]){1.001F, -2.001F}, expected, 2, REFERENCE_TOLERANCE), 2);
    assert_int_equal(reference_compare((float[]){1, -2.02F}, expected, 2, REFERENCE_TOLERANCE), 1);
    assert_int_equal(reference_compare((float[]){NAN, -2}, expected, 2, REFERENCE_TOLERANCE), 0);
    assert_int_equal(reference_compare((float[]){1, INFINITY}, expected, 2, REFERENCE_TOLERANCE),
                     1);
}

TEST(a_leak_repeats_with_a_like_size)
{
    assert_true(leak_repeats((leak_samples){(uint64_t[]){100, 108, 118, 124}, 4, 4}));
    assert_false(leak_repeats((leak_samples){(uint64_t[]){100, 108, 116}, 3, 3}));
    assert_false(leak_repeats((leak_samples){(uint64_t[]){100, 200, 200, 200}, 4, 4}));
    assert_false(leak_repeats((leak_samples){(uint64_t[]){100, 102, 106, 114}, 4, 4}));
}

TEST(only_an_idle_card_outside_a_container_can_show_a_leak)
{
    struct memory_watch watch = {.before = {.known = true, .total_mib = 4096, .used_mib = 64},
                                 .lists_workers = true};
    assert_true(memory_watch_is_alone(&watch, &(struct system_facts){0}));
    assert_false(memory_watch_is_alone(&watch, &(struct system_facts){.container = "docker"}));
    assert_false(memory_watch_is_alone(&watch, &(struct system_facts){.wsl = true}));
    watch.before.used_mib = 3000;
    assert_false(memory_watch_is_alone(&watch, &(struct system_facts){0}));
}

TEST(one_step_up_is_drift_and_every_step_up_is_a_leak)
{
    assert_false(leak_is_steady((leak_samples){(uint64_t[]){100, 108, 108}, 3, 3}));
    assert_true(leak_is_steady((leak_samples){(uint64_t[]){100, 108, 116}, 3, 3}));
    assert_false(leak_is_large((leak_samples){(uint64_t[]){500, 100}, 2, 2}));
    assert_true(leak_is_large((leak_samples){(uint64_t[]){100, 500}, 2, 2}));
}

TEST(a_report_passes_only_with_work_on_a_gpu_and_nothing_left_out)
{
    const struct gpu gpu = {0};
    uint64_t seed = 2;
    size_t passes = 0;
    for (int i = 0; i < ROUNDS; i++) {
        SCOPED_POOL(pool);
        struct report report = {0};
        size_t counts[2][3] = {0};
        for (size_t left = random_below(&seed, 4); left > 0; left--) {
            size_t on_gpu = random_below(&seed, 2);
            enum check_status status = (enum check_status)random_below(&seed, 3);
            LIST_ADD(pool, &report.checks, {.gpu = on_gpu ? &gpu : NULL, .status = status});
            counts[on_gpu][status]++;
        }
        bool passed = report_status(&report) == REPORT_PASSED;
        size_t good = counts[0][CHECK_PASSED] + counts[1][CHECK_PASSED];
        assert_int_equal(passed, counts[1][CHECK_PASSED] && good == report.checks.count);
        passes += passed;
    }
    assert_true(passes > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_backward_passes_are_the_gradients_of_the_forward_pass),
        cmocka_unit_test(rounding_passes_and_nothing_else_does),
        cmocka_unit_test(a_leak_repeats_with_a_like_size),
        cmocka_unit_test(only_an_idle_card_outside_a_container_can_show_a_leak),
        cmocka_unit_test(one_step_up_is_drift_and_every_step_up_is_a_leak),
        cmocka_unit_test(a_report_passes_only_with_work_on_a_gpu_and_nothing_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
