#include "check.h"

#include "base/human.h"
#include "base/path.h"
#include "base/unicode.h"
#include "platform/system.h"
#include "util/file.h"
#include "util/json.h"
#include "util/sha256.h"

TEST(a_confined_path_never_leaves_its_root)
{
    uint64_t seed = 1;
    size_t accepted = 0;
    for (int i = 0; i < ROUNDS; i++) {
        SCOPED_POOL(pool);
        const char *path = path_confine(pool, random_text(pool, &seed, "a|b|.|..|/|/", 8));
        if (path)
            assert_non_null(text_after(path_normalize(pool, path_join(pool, "/r", path)), "/r/"));
        accepted += path != NULL;
    }
    assert_in_range(accepted, ROUNDS / 10, ROUNDS - 1);
}

TEST(a_link_may_climb_only_as_far_as_the_root)
{
    assert_true(path_link_is_confined("lib/a.so", "a.so.1"));
    assert_true(path_link_is_confined("lib/x/a.so", "../../bin/a"));
    assert_false(path_link_is_confined("lib/a.so", "../../a"));
    assert_false(path_link_is_confined("lib/a.so", "/etc/passwd"));
}

TEST(a_relative_path_leads_back_to_its_target)
{
    uint64_t seed = 2;
    for (int i = 0; i < ROUNDS; i++) {
        SCOPED_POOL(pool);
        const char *folder = text_format(pool, "%sx", random_text(pool, &seed, "a/|ab/|b/", 4));
        const char *target = text_format(pool, "%sf", random_text(pool, &seed, "a/|ab/|x/", 4));
        const char *way = path_relative(pool, folder, target);
        assert_string_equal(path_normalize(pool, text_format(pool, "/r/%s/%s", folder, way)),
                            path_join(pool, "/r", target));
    }
}

TEST(text_reads_the_same_however_it_was_saved)
{
    SCOPED_POOL(pool);
#define DECODE(bytes) file_decode_text(pool, bytes, sizeof(bytes) - 1)
    assert_string_equal(DECODE("\xef\xbb\xbfx\r\n中\r"), "x\n中\n");
    assert_string_equal(DECODE("\xff\xfex\0\r\0\n\0\x2d\x4e"), "x\n中");
    assert_string_equal(DECODE("\xfe\xff\xd8\x3d\xde\x00\0x\0"), system_is_windows ? "😀x" : "??x");
    assert_string_equal(DECODE("\xff\xfe"), "");
    assert_string_equal(DECODE("J\xfcrgen"), "J\xfcrgen");
    assert_null(DECODE("x\0y\0"));
    assert_null(DECODE("\177ELF\2\1\1\0\0\0\0"));
}

TEST(a_line_in_another_encoding_shows_no_wrong_letter)
{
    SCOPED_POOL(pool);
    assert_string_equal(unicode_repair_lines(pool, "中\n\xd2\xbb x \xb4\xed\né"), "中\n?? x ??\né");
}

TEST(a_width_counts_terminal_columns)
{
    assert_int_equal(unicode_width("a中😀e\u0301"), 6);
    assert_int_equal(unicode_width("\xff\t\xe4\xb8"), 4);
}

TEST(printable_text_has_no_controls_and_is_valid)
{
    uint64_t seed = 3;
    for (int i = 0; i < ROUNDS; i++) {
        SCOPED_POOL(pool);
        const char *safe = unicode_printable(
            pool, random_text(pool, &seed, "a|\x1b|\n|\r|\xc2|\x9b|\xe4|\xb8|中|\xff", 8));
        assert_null(strpbrk(safe, "\x1b\n\r\xff"));
        assert_null(strstr(safe, "\xc2\x9b"));
        assert_string_equal(unicode_repair(pool, safe), safe);
    }
}

PRINTF_LIKE(2, 3) static char *printable(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = unicode_format_printable(pool, format, arguments);
    va_end(arguments);
    return text;
}

TEST(only_a_formats_own_line_feeds_start_a_line)
{
    SCOPED_POOL(pool);
    assert_string_equal(printable(pool, "\n%s\n%*s%d\n", "中\n\a", 3, "\n", 7), "\n中??\n  ?7\n");
}

TEST(words_are_quoted_only_when_a_shell_needs_it)
{
    SCOPED_POOL(pool);
    assert_string_equal(human_quote(pool, "./env/tf1.15"), "./env/tf1.15");
    assert_string_equal(human_quote(pool, "a b;c"), system_is_windows ? "\"a b;c\"" : "'a b;c'");
    assert_string_equal(human_quote(pool, "it's"), system_is_windows ? "\"it's\"" : "'it'\\''s'");
    assert_string_equal(human_quote(pool, ""), system_is_windows ? "\"\"" : "''");
}

TEST(a_path_below_a_folder_starts_after_a_separator)
{
    assert_string_equal(path_below("/env/lib/a", "/env"), "lib/a");
    assert_string_equal(path_below("/env/lib", "/env/"), "lib");
    assert_string_equal(path_below("/env", "/env"), "");
    assert_null(path_below("/env2/lib", "/env"));
    assert_true((path_below("c:\\ENV\\Lib", "C:/env") != NULL) == system_is_windows);
}

TEST(windows_has_drives_and_shares)
{
    SCOPED_POOL(pool);
    if (!system_is_windows)
        skip();
    assert_string_equal(path_parent(pool, "C:/env"), "C:/");
    assert_string_equal(path_parent(pool, "C:/"), "C:/");
    assert_string_equal(path_name("C:\\envs\\tf"), "tf");
    assert_string_equal(path_normalize(pool, "\\\\host\\share\\a\\..\\..\\b"), "//host/share/b");
    assert_null(path_confine(pool, "C:evil"));
}

TEST(sha256_matches_the_standards_example)
{
    SCOPED_POOL(pool);
    struct digest digest = sha256_of("abc", 3);
    assert_string_equal(digest.hex,
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_string_equal(sha256_to_base64(pool, digest.hex),
                        "ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0");
}

TEST(a_json_error_names_the_first_bad_field)
{
    SCOPED_POOL(pool);
    struct json root;
    struct error err;
    assert_true(json_parse(pool, "f", "{\"a\": [{\"n\": 1}, {\"n\": -1}, {}]}", &root, &err));
    JSON_EACH (item, json_get(root, "a"))
        json_count(json_get(item, "n"));
    assert_false(json_check(root, &err));
    assert_string_equal(err.message, "f: a[1].n must be a whole number, 0 or more");
    assert_false(json_parse(pool, "f", "{}\n{}", &root, &err));
    assert_string_equal(err.message, "f: line 2 is not valid JSON");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_confined_path_never_leaves_its_root),
        cmocka_unit_test(a_link_may_climb_only_as_far_as_the_root),
        cmocka_unit_test(a_relative_path_leads_back_to_its_target),
        cmocka_unit_test(text_reads_the_same_however_it_was_saved),
        cmocka_unit_test(a_line_in_another_encoding_shows_no_wrong_letter),
        cmocka_unit_test(a_width_counts_terminal_columns),
        cmocka_unit_test(printable_text_has_no_controls_and_is_valid),
        cmocka_unit_test(only_a_formats_own_line_feeds_start_a_line),
        cmocka_unit_test(words_are_quoted_only_when_a_shell_needs_it),
        cmocka_unit_test(a_path_below_a_folder_starts_after_a_separator),
        cmocka_unit_test(windows_has_drives_and_shares),
        cmocka_unit_test(sha256_matches_the_standards_example),
        cmocka_unit_test(a_json_error_names_the_first_bad_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
