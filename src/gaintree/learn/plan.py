"""Splits that the grower is asked to make, whatever their scores."""

from typing import NamedTuple

import numpy as np

from gaintree.learn.branches import Branches


class Test(NamedTuple):
    """A two-way split that is asked for."""

    column: int
    side: np.ndarray  # by code: -1 left, 1 right, 0 where no training row showed which
    exact_cut: float


Path = tuple[int, ...]  # branches from the root
Plan = dict[Path, Test]


def amended(plan: Plan, moves: Plan) -> Plan:
    """With these splits, and without what was planned below them."""
    return {at: test for at, test in plan.items() if not is_below(at, moves)} | moves


def is_below(path: Path, plan: Plan) -> bool:
    return any(path[:depth] in plan for depth in range(len(path)))


def paths_of(tree: Branches) -> list[Path]:
    """For a breadth-first tree of two-way splits."""
    paths: list[Path] = [()]
    for child, parent in enumerate(tree.records["parent"][1:].tolist()):
        paths.append((*paths[parent], child % 2))
    return paths
