#include "check.h"

#include "install/placeholder.h"
#include "install/script.h"
#include "platform/system.h"

TEST(a_binary_keeps_its_size_and_each_string_its_place)
{
    uint64_t seed = 1;
    for (int i = 0; i < ROUNDS; i++) {
        SCOPED_POOL(pool);
        struct error err;
        const char *first = random_text(pool, &seed, "/HOLDER|/HOLD|:|x", 6);
        const char *second = random_text(pool, &seed, "/HOLDER|ER|x", 6);
        struct text content = {.pool = pool};
        text_add_bytes(&content, first, strlen(first) + 1);
        text_add(&content, second);
        assert_true(placeholder_replace_binary(&content, "/HOLDER", "/env", &err));
        assert_int_equal(content.length, strlen(first) + 1 + strlen(second));
        assert_string_equal(content.data, text_replace(pool, first, "/HOLDER", "/env"));
        assert_string_equal(content.data + strlen(first) + 1,
                            text_replace(pool, second, "/HOLDER", "/env"));
    }
}

TEST(a_prefix_longer_than_a_binarys_room_is_refused)
{
    SCOPED_POOL(pool);
    struct error err;
    struct text content = {.pool = pool};
    text_add(&content, "/room/lib");
    assert_false(placeholder_replace_binary(&content, "/room", "/长路", &err));
    assert_int_equal(err.code, ERROR_BAD_PREFIX);
}

TEST(a_header_that_the_kernel_cannot_follow_goes_through_sh)
{
    SCOPED_POOL(pool);
    assert_string_equal(script_shebang(pool, "/e/bin/python", "-E"), "#!/e/bin/python -E\n");
    if (system_is_windows)
        return;
    assert_string_equal(script_shebang(pool, "/e f/bin/python", ""),
                        "#!/bin/sh\n'''exec' \"/e f/bin/python\" \"$0\" \"$@\" #'''\n");
    assert_string_equal(script_shebang(pool, "/e f/bin/tclsh", ""), "#!/usr/bin/env tclsh\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_binary_keeps_its_size_and_each_string_its_place),
        cmocka_unit_test(a_prefix_longer_than_a_binarys_room_is_refused),
        cmocka_unit_test(a_header_that_the_kernel_cannot_follow_goes_through_sh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
