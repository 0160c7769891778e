"""The grower's own figures, kept for the worked steps when they are asked for."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from gaintree.tree.conditions import Condition

Stop = Literal["pure", "too-few-rows", "max-depth", "nothing-varies", "no-gain", "cannot-pay"]


@dataclass(frozen=True)
class Candidate:
    """One column's best split at a node."""

    column: int
    branches: list[Condition]
    table: np.ndarray  # (branches, classes), without the missing rows that are shared
    missing: np.ndarray  # (classes,): rows with no value, wherever they go
    gain: float  # bits per row; when missing rows are shared, already times the known share
    n_tried: int  # admissible cuts, for a threshold
    search_cost: float  # bits per row taken off the gain: C4.5's log2(T)/W, or auto's cost
    split_info: float
    score: float  # the algorithm's own score; for "order", minus the column's place
    # Why it could not win whatever its score, if so.
    barred: Literal["small-branches", "no-gain", "below-average"] | None


@dataclass
class NodeTrace:
    """A node of the tree as grown, before pruning."""

    path: tuple[int, ...]  # branch indices from the root
    counts: np.ndarray
    number: int = 0  # the same in every traced fit of the same rows and options
    condition: Condition | None = None  # the branch into it
    candidates: list[Candidate] = field(default_factory=list)  # columns that still vary here
    average_gain: float | None = None  # gain ratio only
    winner: int | None = None  # a column
    tied: tuple[int, ...] = ()  # the other columns with the winner's score
    chosen_by: Literal["score", "split-first", "look-ahead", "hindsight"] = "score"
    partner: int | None = None  # the column with which look-ahead found the winner to gain
    shares: np.ndarray | None = None  # how missing rows were divided among the branches
    stop: Stop | None = None  # "cannot-pay": no subtree could save the price of one more leaf
    final_node: int | None = None  # its number in the pruned tree, if it is still there


@dataclass(frozen=True)
class Comparison:
    """One pruning decision. Children come before their parents."""

    path: tuple[int, ...]
    # "chance" is made once, at the root, in bits: its entropy against the least that any part of
    # the tree leaves when each split is charged what the best of all columns gains from noise.
    rule: Literal["collapse", "error-bound", "raising", "errors-and-bits", "chance", "max-leaves"]
    weight: float
    errors: float  # training errors of the node as a leaf
    as_leaf: float
    as_subtree: float
    as_raised: float | None
    outcome: Literal["keep", "leaf", "raise"]


@dataclass
class Trace:
    """Pass an empty one to `fit`, which fills it."""

    max_depth: int | None = None  # candidates are recorded down to this depth
    only: set[int] | None = None  # and, if given, only for the nodes with these numbers
    nodes: list[NodeTrace] = field(default_factory=list)  # depth first
    comparisons: list[Comparison] = field(default_factory=list)
    bin_edges: dict[int, list[float]] = field(default_factory=dict)  # equal-width cuts by column
    # In errors-and-bits a leaf costs errors + bit_price x its bits + leaf_price, and a split
    # costs bit_price x its search bits.
    leaf_price: float | None = None
    bit_price: float | None = None
