"""Puts the relay under TensorFlow 1's Session class, which keeps its own checks and errors.

The class reaches its C interface through the name `tf_session`. SessionApi takes that place.
Releases before 1.8 call the functions that take names, and later ones those that take operations.
"""

from typing import Any, Dict, List, Optional, Sequence, Tuple


def _buffer_among(arguments: Sequence[Any]) -> Optional[bytearray]:
    """RunMetadata's buffer. A status comes before it, after it or not at all, by release."""
    return next((each for each in arguments if isinstance(each, bytearray)), None)


def _texts(names: Any) -> List[str]:
    return [name.decode() for name in names]


class SessionApi:
    def __init__(self, library: Any) -> None:
        self._library = library

    def __getattr__(self, name: str) -> Any:
        return getattr(self._library, name)

    def _operations(self, operations: Any) -> List[str]:
        return list(map(self._library.TF_OperationName, operations))

    def _outputs(self, outputs: Any) -> List[str]:
        return [f"{self._library.TF_OperationName(each.oper)}:{each.index}" for each in outputs]

    def TF_NewBuffer(self) -> bytearray:
        return bytearray()

    def TF_NewSessionOptions(self, target: Optional[bytes], config: Any) -> Tuple[str, bytes]:
        return (target or b"").decode(), config.SerializeToString() if config else b""

    def TF_NewDeprecatedSession(self, options: Tuple[str, bytes], *status: Any) -> Any:
        from .session import Session

        return Session(*options)

    def TF_NewSession(self, graph: Any, options: Tuple[str, bytes], *status: Any) -> Any:
        return self.TF_NewDeprecatedSession(options)

    def TF_Reset(self, target: Optional[bytes], containers: List[bytes], config: Any) -> None:
        from .session import reset

        reset(*self.TF_NewSessionOptions(target, config), _texts(containers))

    def TF_Run(self, session: Any, options: Any, feeds: Dict[Any, Any], *rest: Any) -> List[Any]:
        names = _texts(feeds), _texts(rest[0]), _texts(rest[1])
        return list(session.run(*names, list(feeds.values()), options, _buffer_among(rest)))

    def TF_SessionRun_wrapper(
        self, session: Any, options: Any, feeds: Dict[Any, Any], *rest: Any
    ) -> List[Any]:
        names = self._outputs(feeds), self._outputs(rest[0]), self._operations(rest[1])
        return list(session.run(*names, list(feeds.values()), options, _buffer_among(rest)))

    def TF_PRunSetup(self, session: Any, *names: Any) -> Any:
        return session.set_up_partial_run(*map(_texts, names[:3]))

    def TF_SessionPRunSetup_wrapper(self, session: Any, *ends: Any) -> Any:
        names = self._outputs(ends[0]), self._outputs(ends[1]), self._operations(ends[2])
        return session.set_up_partial_run(*names)

    def TF_PRun(self, session: Any, handle: str, feeds: Dict[Any, Any], *rest: Any) -> Any:
        return session.run_partial(handle, _texts(feeds), _texts(rest[0]), list(feeds.values()))

    def TF_SessionPRun_wrapper(
        self, session: Any, handle: str, feeds: Dict[Any, Any], *rest: Any
    ) -> Any:
        names = self._outputs(feeds), self._outputs(rest[0])
        return session.run_partial(handle, *names, list(feeds.values()))

    def _ignore(self, *arguments: Any) -> None:
        """Python frees these."""

    TF_NewSessionRef = TF_NewSession
    TF_NewBufferFromString = TF_GetBuffer = bytes
    TF_DeleteBuffer = TF_DeleteSessionOptions = _ignore
    TF_DeleteSession = TF_DeleteDeprecatedSession = _ignore


def relay_sessions(module: Any) -> None:
    """`module` is tensorflow.python.client.session. A Session's `_session` becomes the relay's."""

    def extend_graph(self: Any) -> None:
        self._session.extend(self._graph)

    def list_devices(self: Any) -> List[Any]:
        fields = module._DeviceAttributes.__init__.__code__.co_argcount - 1
        return [module._DeviceAttributes(*row[:fields]) for row in self._session.list_devices()]

    def close(self: Any) -> None:
        if self._session and not self._closed:
            self._closed = True
            self._session.close()

    def make_callable(self: Any, options: Any) -> Any:
        from .callable import Callable

        return Callable(self, options)

    module.tf_session = SessionApi(module.tf_session)
    module.BaseSession._extend_graph = extend_graph
    module.BaseSession.list_devices = list_devices
    module.BaseSession.close = close
    if hasattr(module.BaseSession, "_make_callable_from_options"):
        module.BaseSession._make_callable_from_options = make_callable
