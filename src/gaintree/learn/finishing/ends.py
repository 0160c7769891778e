"""The rows at the ends of a grown tree, wherever they are kept."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from gaintree.learn.growing.local_rows import LocalRows
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.growing.row_store import RowStore
from gaintree.learn.parameters import Setup
from gaintree.learn.targets.ends import KnownEnds
from gaintree.tree.follow_up import Exits


@dataclass(frozen=True)
class GrownEnds:
    """`Ends`, with the nodes numbered by their place in `order`."""

    rows: RowStore
    setup: Setup
    nodes: Nodes
    order: np.ndarray

    @cached_property
    def place(self) -> np.ndarray:
        place = np.zeros(self.nodes.size, np.int32)
        place[self.order] = np.arange(len(self.order))
        return place

    @property
    def parents(self) -> np.ndarray:
        parents = self.place[self.nodes.records["parent"][self.order]]
        parents[0] = -1
        return parents

    def targets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        ends, targets, weights = self.rows.ends(self.setup, self.nodes)
        return self.place[ends], targets, weights

    def exits(self) -> Exits:
        work = partial(_exits_of, self.setup, self.nodes.resized(), self.place)
        return Exits.joined(self.rows.over_parts(work))


def _exits_of(setup: Setup, nodes: Nodes, place: np.ndarray, rows: LocalRows) -> Exits:
    kept = slice(None) if rows.kept is None else rows.kept
    ends = place[rows.last_nodes(setup, nodes)[kept]]
    return KnownEnds(place[:0], ends, rows.data.take(kept)).exits()
