"""A table in parts: the batches of a large file, the files of a folder, or partitions."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Protocol

import polars as pl

from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells, Origin
from gaintree.io.names import listing
from gaintree.notes import merged


class Part(Protocol):
    """Some of a table's rows. It is small, can be pickled, and reads the same every time."""

    def read(self) -> Cells: ...


@dataclass(frozen=True)
class PartOrigin(Origin):
    """`locate` gives a row's whole place, as its number within a part means nothing to users."""

    def place(self, row: int) -> str:
        assert self.locate
        return self.locate(row)

    @classmethod
    def of(cls, origin: Origin, locate: Callable[[int], str]) -> "PartOrigin":
        return cls(**{**vars(origin), "locate": locate})


def check_alike(first: Cells, other: Cells) -> None:
    """Parts must have the same columns, though not in the same order or of the same types."""
    if not other.frame.height:
        return
    if odd := sorted(set(first.frame.columns) ^ set(other.frame.columns)):
        raise GaintreeError(
            f"The columns change at {other.origin.place(0)}: only some parts have {listing(odd)}. "
            "Give every file the same columns."
        )
    if first.origin.untyped != other.origin.untyped:
        raise GaintreeError(
            f"The kind of file changes at {other.origin.place(0)}. Give files of one kind."
        )
    # The separator decides whether 1,200 is a thousand and more, or little more than one.
    if first.origin.separator != other.origin.separator:
        raise GaintreeError(
            f"The separator changes at {other.origin.place(0)}, and the decimal mark may too. "
            "Save the files alike, or set `decimal` if they all use the same mark."
        )


def common_type(dtypes: Iterable[pl.DataType]) -> pl.DataType:
    """The type that holds a column whose parts have these types."""
    kinds = list(dict.fromkeys(dtype for dtype in dtypes if dtype != pl.Null))
    if len(kinds) <= 1:
        return kinds[0] if kinds else pl.Null()
    if all(kind.is_numeric() for kind in kinds) or all(kind.is_temporal() for kind in kinds):
        frames = [pl.DataFrame(schema={"": kind}) for kind in kinds]
        try:
            return pl.concat(frames, how="vertical_relaxed").dtypes[0]
        except pl.exceptions.PolarsError:
            pass
    return pl.String()


def cast_to(frame: pl.DataFrame, dtypes: dict[str, pl.DataType]) -> pl.DataFrame:
    """Those columns, in that order and with those types."""
    try:
        return pl.DataFrame([frame[name].cast(dtype) for name, dtype in dtypes.items()])
    except pl.exceptions.PolarsError:
        odd = [name for name, dtype in dtypes.items() if frame[name].dtype != dtype]
        raise GaintreeError(
            f"The type of {listing(odd)} differs from part to part. Give every part the same types."
        ) from None


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One below another, in the first one's order of columns."""
    frames = [each for each in frames if each.height] or frames[:1]
    schemas = [each.schema for each in frames]
    if all(each == schemas[0] for each in schemas):
        return pl.concat(frames)
    dtypes = {name: common_type(each[name] for each in schemas) for name in schemas[0]}
    return pl.concat([cast_to(each, dtypes) for each in frames])


def joined_cells(parts: Sequence[Cells]) -> Cells:
    first = next((each for each in parts if each.frame.height), parts[0])
    for each in parts:
        check_alike(first, each)
    starts = [0, *accumulate(each.frame.height for each in parts)]

    def locate(row: int) -> str:
        at = bisect_right(starts, row) - 1
        return parts[at].origin.place(row - starts[at])

    notes = merged(note for each in parts for note in each.notes)
    frame = stacked([each.frame for each in parts])
    return Cells(frame, notes, PartOrigin.of(first.origin, locate))


def portable(cells: Cells) -> Cells:
    """The first row alone, with no link to the rest, so that it can be kept and sent."""
    place = partial(_always, cells.origin.place(0))
    return Cells(detached(cells.frame.head(1)), origin=PartOrigin.of(cells.origin, place))


def _always(place: str, _row: int) -> str:
    return place


def detached(frame: pl.DataFrame) -> pl.DataFrame:
    """A true copy. A few rows taken from a batch would otherwise keep all of it in memory."""
    return pl.read_ipc(frame.write_ipc(None).getvalue())
