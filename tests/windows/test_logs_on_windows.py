"""The cases for explain and for encodings, as they are, through envfix.exe."""

# ruff: noqa: F401
from e2e.test_encodings import (
    test_a_comment_in_any_encoding_does_no_harm,
    test_a_log_never_shows_another_letter,
    test_every_poetry_entry_is_read_or_named,
    test_toml_that_cannot_be_read_is_named,
)
from e2e.test_explain import (
    test_a_line_is_found_wherever_the_reader_cuts_the_log,
    test_a_log_has_its_cause_however_it_is_pasted,
    test_a_log_that_cannot_be_read_is_bad_input,
    test_a_logs_control_characters_never_reach_the_terminal,
    test_causes_outrank_symptoms_and_noise,
    test_chinese_by_option_or_locale,
    test_the_fix_suits_the_version_in_the_log,
)
