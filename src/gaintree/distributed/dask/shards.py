"""What workers do with coded rows. No function here changes its inputs, so each can be redone.

A shard is a Setting, a CodedPart and a State.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gaintree.distributed.batched import SomeRows
from gaintree.distributed.binning import CodedPart
from gaintree.distributed.dask.tasks import usable
from gaintree.distributed.folds import Fold
from gaintree.learn.batch import Batch
from gaintree.learn.branches import BRANCH, Branches
from gaintree.learn.choice import Chooser
from gaintree.learn.codebook import Codebook
from gaintree.learn.counting import Coded, Places
from gaintree.learn.grow import Grower, Grown
from gaintree.learn.plan import Path, Plan
from gaintree.learn.prices import Prices
from gaintree.learn.rows import Rows, weigh
from gaintree.learn.tables import CountTables, add_tables
from gaintree.tree.tree import runs


@dataclass(frozen=True)
class Setting:
    """What all the parts of one fit share."""

    codebook: Codebook
    weight: float
    n_rows: int
    fold: Fold | None

    @property
    def grid(self) -> Coded:
        """No rows, but the constants by which the whole table's are weighed and divided."""
        no_codes = np.empty((0, len(self.codebook.bins) + 1), self.codebook.dtype)
        return weigh(no_codes, None, self.weight, self.n_rows)


class State(NamedTuple):
    """Which of one part's rows are at each of some nodes.

    It leaves out the codes, or Dask would count and spill a copy of them for every level.
    """

    weights: np.ndarray
    places: Places


def _at(nodes: np.ndarray, setting: Setting, part: CodedPart, state: State) -> tuple[Rows, Places]:
    coded = setting.grid._replace(codes=part.codes, weights=state.weights)
    return Rows(setting.codebook, usable(coded)), usable(state.places).take(nodes)


def _training_rows(setting: Setting, part: CodedPart, number: int) -> SomeRows:
    kept, weights = setting.fold.training(part, number) if setting.fold else (None, part.weights)
    coded = weigh(part.codes, weights, setting.weight, setting.n_rows)
    return SomeRows(setting.codebook, coded, kept)


def class_weights(setting: Setting, part: CodedPart, number: int) -> np.ndarray:
    return _training_rows(setting, part, number).class_weights()


def root(shares_missing: bool, setting: Setting, part: CodedPart, number: int) -> State:
    rows = _training_rows(setting, part, number)
    return State(rows.coded.weights, rows.everywhere(shares_missing))


def count(nodes: np.ndarray, skipped: np.ndarray, *shard: Any) -> CountTables:
    rows, places = _at(nodes, *shard)
    tables = rows.count(places, skipped, 1).trimmed()
    return CountTables(*map(np.copy, tables))


def add(*tables: CountTables) -> CountTables:
    return add_tables(list(map(usable, tables))).trimmed()


def count_pairs(
    node: np.ndarray, columns: np.ndarray, groups: np.ndarray, fine: bool, *shard: Any
) -> np.ndarray:
    rows, place = _at(node, *shard)
    return rows.count_pairs(place, columns, groups, fine)


def add_pairs(*tables: np.ndarray) -> np.ndarray:
    return np.sum(tables, axis=0)


def divide(nodes: np.ndarray, branches: Branches, listed: np.ndarray, *shard: Any) -> State:
    rows, places = _at(nodes, *shard)
    # Dividing works in place.
    places = places._replace(rows=places.rows.copy())
    return State(rows.coded.weights, rows.divide(places, branches, listed))


class Piece(NamedTuple):
    """One part's rows at some nodes, node after node."""

    codes: np.ndarray
    weights: np.ndarray
    fractions: np.ndarray
    sizes: np.ndarray


def pick(nodes: np.ndarray, *shard: Any) -> Piece:
    part, places = _at(nodes, *shard)
    codes, weights, sizes = part.coded.codes, part.coded.weights, places.sizes
    pieces = runs(places.start, sizes)
    rows = places.rows[pieces]
    return Piece(
        codes.take(rows, axis=0),
        weights[rows] if len(weights) else weights,
        places.fractions[pieces] if len(places.fractions) else places.fractions,
        sizes,
    )


@dataclass(frozen=True)
class Subtrees:
    """Small nodes of one depth, for one worker to grow to the end."""

    chooser: Chooser
    prices: Prices
    plan: Plan
    paths: dict[int, Path]
    grid: Coded  # with no rows
    depth: int
    counts: np.ndarray
    skipped: np.ndarray

    def grow(self, *pieces: Piece) -> Grown:
        """The result starts with a stand-in for each of the nodes."""
        codes, weights, fractions = (np.concatenate([p[at] for p in pieces]) for at in range(3))
        n_nodes, sizes = len(self.counts), np.stack([piece.sizes for piece in pieces])
        starts = (sizes.cumsum() - sizes.ravel()).reshape(sizes.shape).T.ravel()
        order = runs(starts, sizes.T.ravel())
        stop = sizes.sum(axis=0).cumsum()
        fractions = fractions[order] if len(fractions) else fractions
        places = Places(order.astype(np.uint32), fractions, stop - sizes.sum(axis=0), stop)

        rows = Rows(self.chooser.codebook, self.grid._replace(codes=codes, weights=weights))
        grower = Grower(rows, self.chooser, self.prices, self.plan)
        grower.paths = dict(self.paths)
        tops = Branches(np.zeros(n_nodes, BRANCH), self.counts, np.empty(0, np.int32))
        ids = grower.record(tops, tops.take(slice(0)))
        grower.finish(Batch(self.depth, ids, self.counts, places, self.skipped), 1)
        return grower.grown()
