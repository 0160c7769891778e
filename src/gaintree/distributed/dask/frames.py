"""Dask DataFrames as tables in parts, and lazy predictions for them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import polars as pl

from gaintree.distributed.dask.tasks import Call
from gaintree.distributed.dispatch import is_dask
from gaintree.distributed.source import Source, watched
from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells
from gaintree.io.parts import PartOrigin
from gaintree.schema.frames.table import cells_of

Result = TypeVar("Result")


@dataclass
class Partition:
    """A pandas frame whose last `n_apart` columns are labels or weights that came apart from it."""

    number: int
    frame: Any
    n_apart: int

    def __sizeof__(self) -> int:
        """Dask goes by this when it decides whether to move data or work."""
        from dask.sizeof import sizeof

        return sizeof(self.frame)

    def read(self) -> Cells:
        cells = cells_of(self.frame)
        where = f"of partition {self.number}"
        own = self.frame.columns.tolist()[: self.frame.shape[1] - self.n_apart]
        origin = replace(cells.origin, named=own != list(range(len(own))))
        return Cells(cells.frame, (), PartOrigin.of(origin, lambda row: f"row {row + 1} {where}"))


def partitions_of(frame: Any, beside: dict[str, Any]) -> list[Any]:
    """A delayed Partition for each. `beside` holds Dask series by the names they are to have."""
    import dask

    if frame.ndim != 2:
        raise GaintreeError("Expected a Dask DataFrame, but got a Series. Call .to_frame() on it.")
    for name, series in beside.items():
        if not (is_dask(series) and series.ndim == 1 and series.npartitions == frame.npartitions):
            raise GaintreeError(
                f"With a Dask frame, {name!r} must be a column of it, or a Dask Series "
                "with the same partitions."
            )
    if beside:
        # Joined in one graph: computed apart, a shuffle could put each in its own order.
        names = list(beside)
        given = list(beside.values())
        meta = _joined(frame._meta, names, *(each._meta for each in given))
        frame = frame.map_partitions(_joined, names, *given, meta=meta, enforce_metadata=False)
    make = dask.delayed(Partition, name="gaintree_partition")
    return [make(number, each, len(beside)) for number, each in enumerate(frame.to_delayed())]


def _joined(partition: Any, names: list[str], *beside: Any) -> Any:
    for name, series in zip(names, beside, strict=True):
        if not series.index.equals(partition.index):
            raise GaintreeError(
                f"The rows of {name!r} are not those of the table, in the same order. "
                "Put it in the table as a column, and give its name."
            )
    return partition.assign(**{name: each.array for name, each in zip(names, beside, strict=True)})


@dataclass
class ClusterSource(Source):
    """Parts that workers read. Only what `work` returns comes back."""

    client: Any = None

    def futures(self, work: Callable[[Any, int], Any], items: Sequence[Any]) -> list[Any]:
        from dask.delayed import Delayed, delayed

        call = Call(work)
        if not isinstance(items[0], Delayed):
            return call.on_each(self.client, items, range(len(items)))
        # Submitted with the frame's own graph, so that a partition is dropped once it is used.
        task = delayed(call, name=call.__name__)
        return self.client.compute([task(item, number) for number, item in enumerate(items)])

    def map_over(
        self, items: Sequence[Any], work: Callable[[Any, int], Result], stage: str
    ) -> Iterator[Result]:
        return watched(_results(self.futures(work, items)), len(items), stage)


def _results(futures: list[Any]) -> Iterator[Any]:
    futures.reverse()
    while futures:
        yield futures.pop().result()


class LoneSource(Source):
    """Without a client, this process computes the partitions, a few at a time."""

    def map(self, work: Callable[[Any, int], Result], stage: str) -> Iterator[Result]:
        return super().map(lambda part, at: work(part.compute(scheduler="sync"), at), stage)


def lazily(frame: Any, predict: Callable[[Any], Any], columns: Any) -> Any:
    """`predict` on each partition, when the result is asked for.

    `columns` names an array's columns, or is one name for a Series. A Polars frame has its own.
    """
    return frame.map_partitions(
        _as_pandas, predict, columns, meta=_as_pandas(frame._meta, predict, columns)
    )


def _as_pandas(partition: Any, predict: Callable[[Any], Any], columns: Any) -> Any:
    import pandas as pd

    result = predict(partition)
    if isinstance(result, pl.DataFrame):
        return result.to_pandas().set_axis(partition.index)
    if result.ndim == 2:
        return pd.DataFrame(result, partition.index, columns)
    return pd.Series(result, partition.index, "str" if result.dtype == object else None, columns)
