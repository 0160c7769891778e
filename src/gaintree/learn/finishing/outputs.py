"""Gives a tree its statistics and outputs, after growing and after a refit alike."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gaintree.learn.parameters import Target
from gaintree.learn.targets.kinds import Kind
from gaintree.tree.tree import Tree

# Bits that any split may owe to luck, beyond the cost of its search.
_LUCKY_BITS = 3.0
_LEAST_UNIT = 1e-30


def with_statistics(
    tree: Tree,
    stats: np.ndarray,
    target: Target,
    kind: Kind,
    find_ends: Callable[[], tuple[np.ndarray, ...]],
) -> Tree:
    """`find_ends` gives each row's last node, target and weight, if they are needed."""
    return replace(
        tree,
        counts=stats[:, : target.n_classes].copy(),
        real_rows=stats[:, target.rows_at].copy() if target.weighted else None,
        squares=stats[:, target.rows_at + 1 :].copy() if target.weighted else None,
        distribution=kind.distribution_at(tree.parent, find_ends),
    )


def trust_in(saved: np.ndarray, units: np.ndarray, search_bits: np.ndarray) -> np.ndarray:
    """How far each node's children move from it, given the loss that its split saved."""
    evidence = saved / np.maximum(units, _LEAST_UNIT)
    return evidence / (evidence + search_bits + _LUCKY_BITS)
