"""Long work says how far it is; the command listens and draws it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

COMPILING = "Compiling, once only"

Listener = Callable[[str, float], None]

_listeners: list[Listener] = []


def advance(stage: str, share_done: float) -> None:
    """Report progress from any thread. A share of 1 ends the stage."""
    for listener in _listeners:
        listener(stage, share_done)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
