"""What stands behind a tf.train.Server: a server in the engine."""

from typing import Any

from ..wire.channel import as_part
from .process import engine


class Server:
    def __init__(self, definition: bytes, *status: Any) -> None:
        self._engine = engine()
        self._number = self._engine.ask("new_server", as_part(definition))[0]["server"]

    def start(self) -> None:
        self._engine.ask("start_server", server=self._number)

    def join(self) -> None:
        self._engine.ask("join_server", server=self._number)

    def target(self) -> Any:
        return self._engine.ask("server_target", server=self._number)[0]["target"]
