"""What the grower asks of the rows, whether they are in this process or on a cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from gaintree.learn.binning.bins import Bins
from gaintree.learn.binning.rows import BinnedRows
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.growing.subtree import Subtree
from gaintree.learn.parameters import Setup, Target
from gaintree.learn.targets.statistics import Summary

if TYPE_CHECKING:
    from gaintree.learn.growing.local_rows import LocalRows

NO_ROWS = np.empty(0, np.uint32)

# The rows at one node, in whatever form their store keeps them. Each has a `size`.
AnySpan = Any


@dataclass
class Task:
    """A node that may yet split."""

    node: int
    span: AnySpan
    histogram: np.ndarray | None = None


class RowStore(Protocol):
    def summary(self) -> Summary: ...

    def root(self, in_fractions: bool) -> AnySpan:
        """All the rows. They need fractions if missing values will share them among branches."""

    def is_large(self, bins: Bins, target: Target, span: AnySpan, depth_left: int) -> bool:
        """Whether a node is split from Python, so that threads or workers share its rows."""

    def at_hand(self, span: AnySpan) -> tuple[BinnedRows, np.ndarray]:
        """The rows for threshold refinement, or none if they are elsewhere."""

    def totals(self, target: Target, span: AnySpan) -> np.ndarray: ...

    def histograms(self, bins: Bins, target: Target, spans: list[AnySpan]) -> list[np.ndarray]: ...

    def partition(self, setup: Setup, tree: Nodes, tasks: list[Task]) -> list[list[AnySpan]]:
        """The rows of each node's children. The node's own span is spent."""

    def finish(self, setup: Setup, subtrees: list[Subtree], spans: list[AnySpan]) -> list[Nodes]:
        """Grow each subtree to the end."""

    def sample(self, share: float) -> BinnedRows:
        """Chosen by content, so that row order, counts and parts do not change the sample."""

    def over_parts(self, work: Callable[["LocalRows"], Any]) -> list[Any]:
        """The result of `work` on each part of the rows."""

    def over_groups(self, work: Callable[["LocalRows"], np.ndarray]) -> np.ndarray:
        """The sum of `work` over some sets of rows, which between them hold each group whole."""

    def ends(self, setup: Setup, tree: Nodes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's last node, numeric target and weight."""
