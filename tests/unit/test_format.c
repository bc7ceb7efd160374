#include "check.h"

#include "base/path.h"
#include "format/requirement.h"
#include "format/settings.h"
#include "format/simple_index.h"
#include "format/toml.h"
#include "format/url.h"
#include "format/version.h"

TEST(versions_are_not_decimals)
{
    assert_true(version_compare("2.10", "2.9") > 0);
    assert_true(version_compare("570.124", "570.26") > 0);
    assert_true(version_compare("450.80.02", "450.80.2") == 0);
    assert_true(version_is_within("1.15.5", "1.15"));
    assert_false(version_is_within("1.15.5", "1.1"));
    assert_false(version_is_valid("1..2") || version_is_valid("1.") || version_is_valid("v1"));
}

TEST(secrets_in_addresses_are_hidden)
{
    SCOPED_POOL(pool);
    assert_string_equal(url_redact(pool, "at https://me:p@ss/word@a.invalid/x?token=1, then"),
                        "at https://***@a.invalid/x?*** then");
    assert_string_equal(url_redact(pool, "git+https://a.invalid/b.git@v1"),
                        "git+https://a.invalid/b.git@v1");
    assert_string_equal(url_redact(pool, "https://a.invalid/https://me:pw@b"), "https://***@b");
    assert_string_equal(url_redact(pool, "https://tok/en@a.invalid"), "https://***@a.invalid");
    assert_string_equal(url_redact(pool, "https://a.invalid/t/secret/conda-forge"),
                        "https://a.invalid/t/***/conda-forge");
}

TEST(credentials_stay_with_their_host)
{
    SCOPED_POOL(pool);
    const char *index = "https://me:pw@a.invalid/simple";
    assert_string_equal(url_inherit_credentials(pool, "https://a.invalid/f.whl", index),
                        "https://me:pw@a.invalid/f.whl");
    const char *const others[] = {"https://b.invalid/f", "http://a.invalid/f",
                                  "https://a.invalid:8/f", "https://a.invalid.b.invalid/f"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_string_equal(url_inherit_credentials(pool, others[i], index), others[i]);
    assert_string_equal(
        url_inherit_credentials(pool, "https://a.invalid/%2B", "https://t%40@A.invalid"),
        "https://t%40@a.invalid/%2B");
    assert_string_equal(url_authority(pool, "http://me:pw@[::1]:81/a@b"), "[::1]:81");
    assert_string_equal(url_authority(pool, "http://A.invalid?@b.invalid"), "a.invalid");
    assert_string_equal(url_authority(pool, "http://a b/"), "");
    assert_string_equal(url_host(pool, "http://me@b.invalid:pw@A.invalid:81/"), "a.invalid");
    assert_string_equal(url_escape_credentials(pool, "https://me@b.invalid:p@w@a.invalid/@x"),
                        "https://me%40b.invalid:p%40w@a.invalid/@x");
    assert_string_equal(url_escape_credentials(pool, "me@b.invalid:pw@a.invalid:3128"),
                        "me%40b.invalid:pw@a.invalid:3128");
    assert_string_equal(url_escape_credentials(pool, "https://a.invalid"), "https://a.invalid");
    assert_string_equal(url_without_secrets(pool, "https://me@b:pw@a.invalid:81/t/key/c?key=1"),
                        "https://a.invalid:81/c");
    assert_null(url_without_secrets(pool, "https://tok/en@a.invalid/c"));
}

TEST(any_path_survives_a_file_url)
{
    uint64_t seed = 1;
    for (int i = 0; i < ROUNDS; i++) {
        SCOPED_POOL(pool);
        const char *path = path_join(pool, "/x", random_text(pool, &seed, "a| |%|41|#|?|中|/", 8));
        assert_null(strpbrk(url_from_path(pool, path), " #?"));
        assert_string_equal(url_to_path(pool, url_from_path(pool, path)), path);
    }
}

TEST(an_index_page_yields_the_link_to_one_file)
{
    SCOPED_POOL(pool);
    const char *page = "<a href=\"../x/a-1.0-py3-none-any.whl.metadata\"></a>\n"
                       "<A data-x=y HREF = '../x/a-1.0%2Bb-py3-none-any.whl?k=1&amp;l=2#s'>";
    assert_string_equal(simple_index_find(pool, page, "a-1.0+b-py3-none-any.whl"),
                        "../x/a-1.0%2Bb-py3-none-any.whl?k=1&l=2#s");
    assert_null(simple_index_find(pool, page, "a-1.0-py3-none-any.whl"));
    assert_string_equal(simple_index_project(pool, "Keras_.Applications"), "keras-applications");
}

TEST(ini_values_continue_on_indented_lines)
{
    SCOPED_POOL(pool);
    setting_list settings = {0};
    struct error err;
    assert_true(settings_parse_ini(pool, "; c\n[g]\nu = a:1\nl:\n  x\n\n  y\n", &settings, &err));
    assert_string_equal(settings_last(settings, "g.u"), "a:1");
    assert_string_equal(settings_last(settings, "g.l"), "x\ny");
    assert_false(settings_parse_ini(pool, "\nu = 1\n", &settings, &err));
    assert_string_equal(err.message, "line 2 should be a [section]");
}

TEST(yaml_is_flattened_and_cannot_loop)
{
    SCOPED_POOL(pool);
    setting_list settings = {0};
    struct error err;
    assert_true(
        settings_parse_yaml(pool, "c: [a, b]\nm:\u00a0{k: v}\nn: ~ # \xfc\n", &settings, &err));
    assert_string_equal(text_join(pool, settings_all(pool, settings, "c"), ","), "a,b");
    assert_string_equal(settings_last(settings, "m.k"), "v");
    assert_null(settings_last(settings, "n"));
    assert_false(settings_parse_yaml(pool, "a: &x [*x]\n", &settings, &err));
}

TEST(toml_keeps_key_parts_lines_and_arrays_of_tables)
{
    SCOPED_POOL(pool);
    const char *text = "[[package]]\nname = 'a\\'\n"
                       "[[package]]\nz.y = true\n\"b.c\" = \"\"\"\\\n é%41\\u4e2d\"\"\"\n";
    struct toml_node root;
    struct error err;
    assert_true(toml_parse(pool, text, &root, &err));
    struct toml_node packages = toml_get(root, "package");
    assert_int_equal(packages.type, TOML_ARRAY);
    assert_int_equal(packages.count, 2);
    assert_string_equal(toml_get(packages.items[0], "name").text, "a\\");
    struct toml_node second = packages.items[1];
    assert_int_equal(second.line, 3);
    assert_string_equal(toml_get(second.items[0], "y").text, "true");
    assert_string_equal(second.items[1].key, "b.c");
    assert_string_equal(second.items[1].text, "é%41中");
    assert_int_equal(second.items[1].line, 5);
    assert_int_equal(toml_get(toml_get(second, "b"), "c").type, TOML_MISSING);
}

TEST(the_deepest_toml_that_is_allowed_fits_the_stack)
{
    SCOPED_POOL(pool);
    struct text key = {.pool = pool};
    for (int i = 0; i < 500; i++)
        text_add(&key, "a.");
    const char *value = "1";
    for (int i = 0; i < 8; i++)
        value = text_format(pool, "{\n%sa = %s}", key.data, value);
    struct toml_node root;
    struct error err;
    const char *text = text_format(pool, "[%sa]\n%sa = %s", key.data, key.data, value);
    assert_true(toml_parse(pool, text, &root, &err));
    assert_false(toml_parse(pool, text_format(pool, "a = [%s]", value), &root, &err));
    assert_false(toml_parse(pool, text_format(pool, "\n%sa.a = 1", key.data), &root, &err));
    assert_string_equal(err.message, "line 2 has more than 500 dots; split it");
}

TEST(a_settings_file_parses_or_names_its_fault)
{
    uint64_t seed = 2;
    for (int i = 0; i < ROUNDS; i++) {
        SCOPED_POOL(pool);
        setting_list settings = {0};
        struct error err;
        const char *text = random_text(pool, &seed, "[|]|[s]\n|a|=|: |\n| |- |#|&a |*a|\"", 14);
        if (!(i % 2 ? settings_parse_ini : settings_parse_yaml)(pool, text, &settings, &err))
            assert_int_equal(err.code, ERROR_BAD_FILE);
    }
}

TEST(a_requirement_is_read_as_pip_reads_it)
{
    SCOPED_POOL(pool);
    struct dependency read =
        requirement_parse(pool, "Keras_Applications[extra] (>=1.0.8, <2) ; python_version < '3'");
    assert_string_equal(read.project, "keras-applications");
    assert_string_equal(read.specifiers, ">=1.0.8,<2");
    assert_false(requirement_applies(read.marker, (struct python_target){"linux-64", "3.7"}));
    assert_true(requirement_applies("python_version >= \"3.9\" or os_name == 'nt'",
                                    (struct python_target){"linux-64", "3.10"}));
    assert_false(requirement_applies("(os_name == 'posix') and extra == 'test'",
                                     (struct python_target){"linux-64", "3.7"}));
}

TEST(specifiers_bound_versions)
{
    assert_true(requirement_allows("~=1.19.2", "1.19.5"));
    assert_false(requirement_allows("~=1.19.2", "1.20.0"));
    assert_true(requirement_allows("==2.1.*,!=2.1.1", "2.1.4"));
    assert_false(requirement_allows("==2.1.*", "2.10.0"));
    assert_true(requirement_allows("==1.15.5", "1.15.5+nv22.12"));
    assert_true(requirement_conda_allows("10.0|10.0.*", "10.0.130"));
    assert_false(requirement_conda_allows(">=10.1,<10.2.0a0", "10.0.130"));
    assert_true(requirement_is_satisfiable("<3.21,>3.20.1,!=3.20.2"));
    assert_false(requirement_is_satisfiable("<3.21,>=4.21.6"));
}

TEST(whatever_allows_a_version_is_satisfiable)
{
    uint64_t seed = 3;
    unsigned allowed = 0;
    for (int i = 0; i < ROUNDS; i++) {
        SCOPED_POOL(pool);
        const char *specifiers =
            random_text(pool, &seed, "<2,|<=1.2,|>1.1,|>=1.2.1,|!=1.2.*,|~=1.1,|==1.2.1,|>2,", 4);
        const char *version = text_format(pool, "%d.%d.%d", i % 3, i / 3 % 4, i / 12 % 3);
        allowed += requirement_allows(specifiers, version);
        assert_true(!requirement_allows(specifiers, version) ||
                    requirement_is_satisfiable(specifiers));
        requirement_applies(random_text(pool, &seed, "(|)|'|os_name| and | or |==|3.7|not in", 12),
                            (struct python_target){"linux-64", "3.7"});
    }
    assert_true(allowed > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_are_not_decimals),
        cmocka_unit_test(secrets_in_addresses_are_hidden),
        cmocka_unit_test(credentials_stay_with_their_host),
        cmocka_unit_test(any_path_survives_a_file_url),
        cmocka_unit_test(an_index_page_yields_the_link_to_one_file),
        cmocka_unit_test(ini_values_continue_on_indented_lines),
        cmocka_unit_test(yaml_is_flattened_and_cannot_loop),
        cmocka_unit_test(toml_keeps_key_parts_lines_and_arrays_of_tables),
        cmocka_unit_test(the_deepest_toml_that_is_allowed_fits_the_stack),
        cmocka_unit_test(a_settings_file_parses_or_names_its_fault),
        cmocka_unit_test(a_requirement_is_read_as_pip_reads_it),
        cmocka_unit_test(specifiers_bound_versions),
        cmocka_unit_test(whatever_allows_a_version_is_satisfiable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
