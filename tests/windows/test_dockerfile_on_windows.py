"""envfix.exe writes the same bytes."""

# ruff: noqa: F401
from e2e.test_dockerfile import (
    test_a_requirement_cannot_add_an_instruction,
    test_the_example_is_current,
)
