"""The relay: TensorFlow 1 builds the graphs, and a later TensorFlow, the engine, runs them.

front/    lives in the user's program, beside TensorFlow 1, on Python 3.6 or later
engine/   lives in a child process, beside TensorFlow 2
wire/     carries requests between the two, and lives in both

Every Python of the environment imports this file at start-up, so it imports nothing itself.
All files stay ASCII.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable


class Relay:
    def __init__(self, engine_python: str) -> None:
        self.engine_python = engine_python

    def patches_for(self, name: str) -> "list[Callable[[Any], None]]":
        """What to do to a module as soon as it is imported."""
        package, _, module = name.partition(".python.")
        if package not in ("tensorflow", "tensorflow_core"):
            return []
        from .front import patches

        patches.engine_python = self.engine_python
        return patches.BY_MODULE.get(module, [])
