"""Reads a large file for prediction, a batch at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from gaintree.distributed.source import Source
from gaintree.io.batches import file_parts
from gaintree.io.cells import Cells
from gaintree.io.options import ReadOptions
from gaintree.io.parts import Part, check_alike, portable
from gaintree.notes import merged
from gaintree.tree.predictor import unseen_notes

Result = TypeVar("Result")


@dataclass
class Remarks:
    """What reading and predicting noticed, in a form that adds across parts."""

    said: list[Any] = field(default_factory=list)
    unseen: dict[str, int] = field(default_factory=dict)

    def add(self, other: "Remarks") -> None:
        self.said = list(merged([*self.said, *other.said]))
        self.unseen = dict(Counter(self.unseen) + Counter(other.unseen))

    def notes(self) -> list[Any]:
        return [*self.said, *unseen_notes(self.unseen)]


def each_batch(
    path: Any, read_options: Mapping[str, Any], threads: int | None, work: Callable[[Cells], Result]
) -> Iterator[Result]:
    """The result of `work` on each batch in order, and at least one."""
    parts = file_parts(path, ReadOptions.of(read_options))
    source = Source(parts, [part.size for part in parts], threads)

    def read(part: Part, _number: int) -> tuple[Cells, Result] | None:
        cells = part.read()
        return (portable(cells), work(cells)) if cells.frame.height else None

    first = None
    for start, result in filter(None, source.map(read, "Predicting")):
        first = first or start
        check_alike(first, start)
        yield result
    if first is None:
        yield work(parts[0].read())
