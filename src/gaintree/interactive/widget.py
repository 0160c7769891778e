"""Shows a session in a notebook."""

from typing import Any

import anywidget

from gaintree.interactive.bundle import module_for
from gaintree.interactive.session import Session


class Widget(anywidget.AnyWidget):  # type: ignore[misc,unused-ignore]
    """Answers go as messages and not as state, so that a saved notebook holds none of them."""

    _esm = module_for("notebook")

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.on_msg(self._answer)

    def _answer(self, _: Any, message: dict[str, Any], _buffers: Any) -> None:
        answer = '{"error": "That failed. The log of the kernel says why."}'
        try:
            answer = self._session.answer(message["request"]).decode()
        finally:
            self.send({"id": message["id"], "answer": answer})
