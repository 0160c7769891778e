"""The edits made so far, which can be undone and redone."""

from typing import Any, NamedTuple

from gaintree.tree.fitted import Fitted


class Step(NamedTuple):
    fitted: Fitted
    edits: tuple[dict[str, Any], ...] = ()  # the keywords of each `Model.edit` that led to it


class History:
    """`version` rises with every change, so that a page can be told that it is out of date."""

    def __init__(self, first: Step) -> None:
        self._done = [first]
        self._undone: list[Step] = []
        self.version = 0

    @property
    def current(self) -> Step:
        return self._done[-1]

    @property
    def edits(self) -> list[dict[str, Any]]:
        return [edit for step in self._done for edit in step.edits]

    @property
    def can_undo(self) -> bool:
        return len(self._done) > 1

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def add(self, step: Step) -> None:
        self._done.append(step)
        self._undone.clear()
        self.version += 1

    def undo(self) -> None:
        if self.can_undo:
            self._undone.append(self._done.pop())
            self.version += 1

    def redo(self) -> None:
        if self.can_redo:
            self._done.append(self._undone.pop())
            self.version += 1
