"""The rows at the ends of a tree, for the figures that sums cannot give."""

from typing import NamedTuple, Protocol

import numpy as np

from gaintree.learn.binning.rows import BinnedRows
from gaintree.tree.follow_up import Exits


class Ends(Protocol):
    @property
    def parents(self) -> np.ndarray:
        """Of each node. A node comes after its parent, and the root has -1."""

    def targets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's last node, numeric target and weight."""

    def exits(self) -> Exits:
        """When the rows of each last node had their event, or were last seen."""

    def squares(self) -> np.ndarray:
        """By last node: the cases' squared weights, and those times the target and its square."""


class KnownEnds(NamedTuple):
    """Of rows that have been routed already."""

    parents: np.ndarray
    nodes: np.ndarray
    data: BinnedRows

    def targets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.nodes, self.data.targets, self.data.weights

    def exits(self) -> Exits:
        data = self.data
        cases = data.cases if len(data.cases) else None
        return Exits.of(self.nodes, data.durations, data.targets > 0, data.case_weights, cases)

    def squares(self) -> np.ndarray:
        data = self.data
        squares = data.weights**2 if len(data.weights) else np.ones(len(self.nodes))
        if len(data.cases):
            squares = squares / data.cases
        terms = (squares * data.targets**power for power in range(3))
        return np.column_stack([np.bincount(self.nodes, each, len(self.parents)) for each in terms])
