"""The rows at the ends of a grown tree, wherever they are kept."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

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
        return Exits.joined(self._over_parts(KnownEnds.exits))

    def squares(self) -> np.ndarray:
        return np.sum(self._over_parts(KnownEnds.squares), axis=0)

    def _over_parts(self, summary: Callable[[KnownEnds], Any]) -> list[Any]:
        nodes = self.nodes.resized()
        work = partial(_of_part, summary, self.setup, nodes, self.parents, self.place)
        return list(self.rows.over_parts(work))


def _of_part(
    summary: Callable[[KnownEnds], Any],
    setup: Setup,
    nodes: Nodes,
    parents: np.ndarray,
    place: np.ndarray,
    rows: LocalRows,
) -> Any:
    kept = slice(None) if rows.kept is None else rows.kept
    ends = place[rows.last_nodes(setup, nodes)[kept]]
    return summary(KnownEnds(parents, ends, rows.data.take(kept)))
