"""Replaces subtrees of a fitted tree, by turning it back into the grower's nodes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.learn.finishing.assembly import structure
from gaintree.learn.growing.nodes import BY_USER, Nodes
from gaintree.schema.schema import Schema
from gaintree.tree.tree import STAY, Edges, Tree

NEW = -1


class Branch(NamedTuple):
    """As in `Edges`. By default it takes no known value."""

    low: float = np.nan
    high: float = np.nan
    levels: Sequence[int] = ()


def leaf(like: Tree) -> Nodes:
    return Nodes.empty(1, 0, like.counts.shape[1])


def imposed_split(
    like: Tree, column: int, branches: Sequence[Branch], missing: int, other: int = STAY
) -> Nodes:
    """A split with its leaves, which have yet to be counted."""
    edges = Edges.of(*zip(*branches, strict=True))
    nodes = Nodes.empty(1 + len(branches), len(edges.levels), like.counts.shape[1])
    nodes.used[:] = (1 + len(branches), len(edges.levels))
    _write_edges(nodes, np.arange(1, nodes.size), edges, 0)
    root = nodes.records[0]
    root.is_split = True
    root.column = column
    root.first_child = 1
    root.n_children = len(branches)
    root.missing = missing
    root.other = other
    root.chosen_by = BY_USER
    root.score = np.nan
    return nodes


def nodes_of(tree: Tree) -> Nodes:
    """The statistics are the tree's counts."""
    others = tree.runners_up
    places, first_child, runner_up_places = _places(tree)
    n_levels = len(tree.edges.levels) + len(others.first_branch.levels)
    nodes = Nodes.empty(tree.n_nodes + len(others.node), n_levels, tree.counts.shape[1])
    nodes.used[:] = (len(nodes.records), n_levels)
    nodes.stats[places] = tree.counts
    _write_edges(nodes, places, tree.edges, 0)
    _write_edges(nodes, runner_up_places, others.first_branch, len(tree.edges.levels))

    records = nodes.records
    records["parent"][places[1:]] = places[tree.parent[1:]]
    records["first_child"][places] = first_child
    records["is_split"][places] = tree.n_children > 0
    records["n_runners_up"][places] = np.bincount(others.node, minlength=tree.n_nodes)
    for name in ("column", "n_children", "missing", "other", "gain"):
        records[name][places] = getattr(tree, name)
    records["score"][places] = np.nan if tree.score is None else tree.score
    if tree.imposed is not None:
        records["chosen_by"][places[tree.imposed]] = BY_USER
    for name in ("column", "n_branches", "gain"):
        records[name][runner_up_places] = getattr(others, name)
    records["score"][runner_up_places] = np.nan if others.score is None else others.score
    return nodes


def _places(tree: Tree) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Among the grower's nodes: each node, its first child, and each runner-up."""
    owners = tree.runners_up.node
    sizes = tree.n_children + np.bincount(owners, minlength=tree.n_nodes)
    first_child = 1 + sizes.cumsum() - sizes
    parents = tree.parent[1:]
    branches = np.arange(1, tree.n_nodes) - tree.first_child[parents]
    ranks = np.arange(len(owners)) - owners.searchsorted(owners)
    runner_up_places = first_child[owners] + tree.n_children[owners] + ranks
    return np.append(0, first_child[parents] + branches), first_child, runner_up_places


def _write_edges(nodes: Nodes, places: np.ndarray, edges: Edges, first_level: int) -> None:
    nodes.records["low"][places] = edges.low
    nodes.records["high"][places] = edges.high
    nodes.records["level_start"][places] = first_level + edges.level_start[:-1]
    nodes.records["level_stop"][places] = first_level + edges.level_start[1:]
    # A level's code is 1 more than its index.
    nodes.levels[first_level : first_level + len(edges.levels)] = edges.levels + 1


def graft(tree: Tree, schema: Schema, subtrees: Mapping[int, Nodes]) -> tuple[Tree, np.ndarray]:
    """The tree with each of these nodes replaced, and each node's old number or NEW.

    Only the splits of the result, and the outputs of its old nodes, mean anything until a refit.
    """
    nodes = nodes_of(tree)
    places = _places(tree)[0]
    for node, subtree in subtrees.items():
        nodes = nodes.graft(places[node], subtree)
        nodes.stats[places[node]] = subtree.stats[0]
    result, order = structure(nodes, schema, tree.counts.shape[1], keeps_empty=True, unit=1.0)
    number = np.full(nodes.size, NEW)
    number[places] = np.arange(tree.n_nodes)
    origins = number[order]
    return replace(result, outputs=tree.outputs[origins]), origins
