"""What workers do with one binned part. No function changes its inputs, so each can be redone."""

from typing import NamedTuple

import numpy as np

from gaintree.distributed.binning import BinnedPart
from gaintree.distributed.dask.tasks import usable
from gaintree.distributed.folds import shares
from gaintree.evaluation.folds import Fold
from gaintree.learn.nodes import Nodes
from gaintree.learn.statistics import BinnedRows, concatenated
from gaintree.learn.table import LocalTable, Setup, Span, Subtree, Summary, Task, grow_subtree

# A part describes a leaf's targets by at most this many runs, each of two weighted points.
_MOST_RUNS = 1024


class State(NamedTuple):
    """A part's rows in one fit. With the codes, Dask would count them again for every level."""

    weights: np.ndarray
    counts: np.ndarray
    kept: np.ndarray | None
    spans: tuple[Span, ...] = ()


def _table(part: BinnedPart, state: State) -> LocalTable:
    rows = usable(part.rows._replace(weights=state.weights, counts=state.counts))
    return LocalTable(rows, part.weighted, 1, state.kept)


def size(part: BinnedPart, _number: int) -> int:
    return len(part.rows.codes)


def training_rows(fold: Fold | None, part: BinnedPart, number: int) -> State:
    if fold is None:
        return State(part.rows.weights, part.rows.counts, None)
    found = shares(fold, part, len(part.rows.codes), number)[0]
    return State(*part.shared(found)[2:4], found.nonzero()[0].astype(np.uint32))


def summary(part: BinnedPart, state: State) -> Summary:
    return _table(part, state).summary()


def root(setup: Setup, part: BinnedPart, state: State) -> State:
    return state._replace(spans=(_table(part, state).root(setup),))


def totals(setup: Setup, place: int, part: BinnedPart, state: State) -> np.ndarray:
    return _table(part, state).totals(setup, usable(state.spans[place]))


def histograms(setup: Setup, places: list[int], part: BinnedPart, state: State) -> np.ndarray:
    return np.array(
        _table(part, state).histograms(setup, [usable(state.spans[at]) for at in places])
    )


def add(*parts: np.ndarray) -> np.ndarray:
    return np.sum(parts, axis=0)


def partition(
    setup: Setup, tree: Nodes, places: dict[int, int], part: BinnedPart, state: State
) -> State:
    # Partitioning works in place.
    tasks = [Task(node, Span(*map(np.copy, state.spans[at]))) for node, at in places.items()]
    families = _table(part, state).partition(setup, tree, tasks)
    return state._replace(spans=tuple(span for family in families for span in family))


def pick(places: list[int], part: BinnedPart, state: State) -> list[tuple[BinnedRows, np.ndarray]]:
    data = _table(part, state).data
    return [(data.take(state.spans[at].rows), state.spans[at].fractions) for at in places]


def grow(
    setup: Setup, subtrees: list[Subtree], *picked: list[tuple[BinnedRows, np.ndarray]]
) -> list[Nodes]:
    grown = []
    for subtree, pieces in zip(subtrees, zip(*picked, strict=True), strict=True):
        rows, fractions = zip(*pieces, strict=True)
        data = concatenated(rows)
        span = Span(np.arange(len(data.codes), dtype=np.uint32), np.concatenate(fractions))
        grown.append(grow_subtree(data, setup, subtree, span).resized())
    return grown


def sample(share: float, part: BinnedPart, state: State) -> BinnedRows:
    return _table(part, state).sample(share)


def ends(setup: Setup, tree: Nodes, part: BinnedPart, state: State) -> tuple[np.ndarray, ...]:
    """As `LocalTable.ends`, with each run of a large leaf's sorted targets as two points."""
    nodes, targets, weights = _table(part, state).ends(setup, tree)
    order = np.lexsort((targets, nodes))
    nodes, targets = nodes[order], targets[order]
    weights = weights[order] if len(weights) else np.ones(len(order))
    sizes = np.bincount(nodes, minlength=1)
    rank = np.arange(len(nodes)) - (sizes.cumsum() - sizes)[nodes]
    starts = np.flatnonzero(rank % (1 + (sizes[nodes] - 1) // _MOST_RUNS) == 0)
    if len(starts) == len(nodes):
        return nodes, targets, weights
    # The run's least target and one other keep its weight, its mean and its variance.
    least = targets[starts]
    excess = targets - least.repeat(np.diff(starts, append=len(nodes)))
    mass, moment, squares = (np.add.reduceat(weights * excess**power, starts) for power in range(3))
    step = np.divide(squares, moment, np.zeros(len(starts)), where=moment > 0)
    upper = np.divide(moment, step, np.zeros(len(starts)), where=step > 0)
    weights = np.append(mass - upper, upper)
    held = weights > 0
    return np.tile(nodes[starts], 2)[held], np.append(least, least + step)[held], weights[held]
