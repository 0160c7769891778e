"""What workers do with one binned part. No function changes its inputs, so each can be redone."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gaintree.distributed.binning import BinnedPart
from gaintree.distributed.dask.tasks import usable
from gaintree.distributed.folds import shares
from gaintree.evaluation.folds import Fold
from gaintree.learn.binning.bins import Bins
from gaintree.learn.binning.rows import BinnedRows, concatenated
from gaintree.learn.growing.local_rows import LocalRows, Span
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.growing.row_store import Task
from gaintree.learn.growing.subtree import Subtree, grow_subtree
from gaintree.learn.parameters import Setup, Target
from gaintree.learn.targets.statistics import Summary
from gaintree.schema.hashing import mixed

# A part describes a leaf's targets by at most this many runs, each of two weighted points.
_MOST_RUNS = 1024


class State(NamedTuple):
    """A part's rows in one fit. With the codes, Dask would count them again for every level."""

    weights: np.ndarray
    counts: np.ndarray
    kept: np.ndarray | None
    spans: tuple[Span, ...] = ()


def _rows(part: BinnedPart, state: State) -> LocalRows:
    data = usable(part.rows._replace(weights=state.weights, counts=state.counts))
    return LocalRows(data, 1, state.kept)


def size(part: BinnedPart, _number: int) -> int:
    return len(part.rows.codes)


def training_rows(fold: Fold | None, part: BinnedPart, number: int) -> State:
    rows = LocalRows(part.rows)
    if fold is not None:
        rows = rows.sharing(shares(fold, part, len(part.rows.codes), number)[0])
    return State(rows.data.weights, rows.data.counts, rows.kept)


def summary(part: BinnedPart, state: State) -> Summary:
    return _rows(part, state).summary()


def root(in_fractions: bool, part: BinnedPart, state: State) -> State:
    return state._replace(spans=(_rows(part, state).root(in_fractions),))


def totals(target: Target, place: int, part: BinnedPart, state: State) -> np.ndarray:
    return _rows(part, state).totals(target, usable(state.spans[place]))


def histograms(
    bins: Bins, target: Target, places: list[int], part: BinnedPart, state: State
) -> np.ndarray:
    spans = [usable(state.spans[at]) for at in places]
    return np.array(_rows(part, state).histograms(bins, target, spans))


def add(*parts: np.ndarray) -> np.ndarray:
    return np.sum(parts, axis=0)


def partition(
    setup: Setup, tree: Nodes, places: dict[int, int], part: BinnedPart, state: State
) -> State:
    # Partitioning works in place.
    tasks = [Task(node, Span(*map(np.copy, state.spans[at]))) for node, at in places.items()]
    families = _rows(part, state).partition(setup, tree, tasks)
    return state._replace(spans=tuple(span for family in families for span in family))


def pick(places: list[int], part: BinnedPart, state: State) -> list[tuple[BinnedRows, np.ndarray]]:
    data = _rows(part, state).data
    return [(data.take(state.spans[at].rows), state.spans[at].fractions) for at in places]


def grow(
    setup: Setup, subtrees: list[Subtree], *picked: list[tuple[BinnedRows, np.ndarray]]
) -> list[Nodes]:
    grown = []
    for subtree, pieces in zip(subtrees, zip(*picked, strict=True), strict=True):
        parts, fractions = zip(*pieces, strict=True)
        rows = LocalRows(concatenated(parts))
        tree = grow_subtree(rows.data, setup, subtree, rows.rows(), np.concatenate(fractions))
        grown.append(tree.resized())
    return grown


def work_on_part(work: Callable[[LocalRows], Any], part: BinnedPart, state: State) -> Any:
    return work(_rows(part, state))


def pick_groups(bucket: int, n_buckets: int, part: BinnedPart, state: State) -> BinnedRows:
    rows = _rows(part, state)
    kept = rows.rows()
    return rows.data.take(kept[mixed(rows.data.groups[kept], 0) % np.uint64(n_buckets) == bucket])


def work_on_joined(work: Callable[[LocalRows], np.ndarray], *pieces: BinnedRows) -> np.ndarray:
    return work(LocalRows(concatenated(pieces)))


def sample(share: float, part: BinnedPart, state: State) -> BinnedRows:
    return _rows(part, state).sample(share)


def ends(setup: Setup, tree: Nodes, part: BinnedPart, state: State) -> tuple[np.ndarray, ...]:
    """As `LocalRows.ends`, with each run of a large leaf's sorted targets as two points."""
    nodes, targets, weights = _rows(part, state).ends(setup, tree)
    order = np.lexsort((targets, nodes))
    nodes = nodes[order]
    targets = targets[order]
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
