"""Reads a large file for prediction, a batch at a time."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from gaintree.distributed.source import Source
from gaintree.io.batches import file_parts
from gaintree.io.cells import Cells
from gaintree.io.options import ReadOptions
from gaintree.io.parts import Part, check_alike, portable

Result = TypeVar("Result")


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
