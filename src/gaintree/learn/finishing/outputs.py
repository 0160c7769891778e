"""Gives a tree its statistics and outputs, after growing and after a refit alike."""

from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.learn.parameters import Target
from gaintree.learn.targets.ends import Ends
from gaintree.learn.targets.kinds import kind_of
from gaintree.learn.targets.statistics import TINY, weights_in
from gaintree.schema.schema import Schema
from gaintree.tree.tree import Tree

# Bits that any split may owe to luck, beyond the cost of its search.
_LUCKY_BITS = 3.0
_LEAST_UNIT = 1e-30


def statistics_of(stats: np.ndarray, target: Target, schema: Schema, ends: Ends) -> dict[str, Any]:
    """The fields of a Tree that describe its rows."""
    fields = {
        "counts": stats[:, : target.n_classes].copy(),
        "real_rows": stats[:, target.rows_at].copy() if target.weighted else None,
        "squares": stats[:, target.rows_at + 1 :].copy() if target.weighted else None,
        "distribution": None,
        "follow_up": None,
    }
    return fields | kind_of(schema).described(stats, target, schema.label, ends)


def with_statistics(
    tree: Tree, stats: np.ndarray, target: Target, schema: Schema, ends: Ends
) -> Tree:
    return replace(tree, **statistics_of(stats, target, schema, ends))


def with_gains_per_count(tree: Tree, stats: np.ndarray, target: Target) -> Tree:
    """The grower's gains are per unit of its weights, which a tree of durations does not keep."""
    if tree.follow_up is None or tree.score is None or tree.runners_up.score is None:
        return tree
    ratio = weights_in(stats, target) / np.maximum(tree.weight, TINY)
    others = tree.runners_up
    of_others = ratio[others.node]
    runners_up = replace(others, gain=others.gain * of_others, score=others.score * of_others)
    return replace(tree, gain=tree.gain * ratio, score=tree.score * ratio, runners_up=runners_up)


def trust_in(saved: np.ndarray, units: np.ndarray, search_bits: np.ndarray) -> np.ndarray:
    """How far each node's children move from it, given the loss that its split saved."""
    evidence = saved / np.maximum(units, _LEAST_UNIT)
    return evidence / (evidence + search_bits + _LUCKY_BITS)
