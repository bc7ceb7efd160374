"""The relay's threads in the user's program. None of them keeps that program from ending."""

import threading
from concurrent.futures import Future
from typing import Any, Callable


def is_main_thread() -> bool:
    """Python raises KeyboardInterrupt, and runs signal handlers, only there."""
    return threading.current_thread() is threading.main_thread()


def in_background(function: Callable[..., Any], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, name="envfix-relay", daemon=True)
    thread.start()
    return thread


def to_its_end(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls the function. Ctrl-C interrupts the wait for it, and not its work."""
    if not is_main_thread():
        return function(*arguments)
    outcome: "Future[Any]" = Future()

    def call() -> None:
        try:
            outcome.set_result(function(*arguments))
        except BaseException as error:
            outcome.set_exception(error)

    in_background(call)
    return outcome.result()
