"""What pruning compared, for the worked steps."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gaintree.learn.growing.nodes import Nodes


class Step(NamedTuple):
    """One rule's pass over the tree. The other arrays are by node."""

    rule: str
    nodes: np.ndarray  # the splits that it judged
    as_leaf: np.ndarray
    as_subtree: np.ndarray
    is_split: np.ndarray


@dataclass
class Log:
    steps: list[Step] = field(default_factory=list)
    grown: Nodes | None = None  # before raising changed the tree's shape
    raisings: np.ndarray | None = None  # of `raising.Comparison`

    def add(
        self, rule: str, tree: Nodes, nodes: np.ndarray, as_leaf: np.ndarray, as_subtree: np.ndarray
    ) -> None:
        """Record a pass that has just ended."""
        self.steps.append(Step(rule, nodes, as_leaf, as_subtree, tree.records["is_split"].copy()))
