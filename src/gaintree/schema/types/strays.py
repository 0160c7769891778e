"""The error for words among numbers or dates, which names every column that has one."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from gaintree.errors import GaintreeError
from gaintree.io.names import quoted
from gaintree.threads import map_threads

Job = TypeVar("Job")
Result = TypeVar("Result")


class Stray(NamedTuple):
    """The first cell of a column that cannot be read."""

    column: str
    text: str
    place: str
    cures: tuple[str, ...]  # besides `missing` and correcting the cell


class StrayError(GaintreeError):
    def __init__(self, message: str, strays: Sequence[Stray] = ()) -> None:
        super().__init__(message)
        self.strays = strays


def read_columns(read: Callable[[Job], Result], jobs: Sequence[Job], threads: int) -> list[Result]:
    """The result of `read` for each column, or one error for all that have a stray cell."""
    errors: dict[int, StrayError] = {}

    def attempt(at: int) -> list[Result]:
        try:
            return [read(jobs[at])]
        except StrayError as error:
            errors[at] = error
            return []

    attempts = map_threads(attempt, range(len(jobs)), threads)
    if errors:
        raise joined([errors[at] for at in sorted(errors)])
    return [result for [result] in attempts]


def joined(errors: Sequence[StrayError]) -> StrayError:
    if len(errors) == 1:
        return errors[0]
    strays = [stray for error in errors for stray in error.strays]
    places: dict[str, list[str]] = defaultdict(list)
    for stray in strays:
        places[stray.text].append(f"{quoted(stray.column)} at {stray.place}")
    faults = "; ".join(f"{quoted(text)} in {', '.join(each)}" for text, each in places.items())
    cures = dict.fromkeys(cure for stray in strays for cure in stray.cures)
    return StrayError(
        f"{len(strays):,} columns of numbers or dates have a cell that cannot be read: {faults}. "
        f"If it means no value, add it to `missing`; otherwise correct it{''.join(cures)}.",
        strays,
    )
