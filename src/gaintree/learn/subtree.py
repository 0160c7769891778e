"""The compiled grower: split one node, or grow its whole subtree depth first."""

import numpy as np

from gaintree.jit import helper, kernel
from gaintree.learn.bins import CLUSTERS, EACH, QUANTILES, THRESHOLD, Bins
from gaintree.learn.branches import write_branches, write_split
from gaintree.learn.criteria import inline_loss, loss
from gaintree.learn.histogram import accumulate, list_occupied
from gaintree.learn.nodes import BY_USER, N_LEVELS, N_NODES, Nodes
from gaintree.learn.parameters import ENTROPY, SHARE, WEIGHT_SLACK, Parameters
from gaintree.learn.partition import Partition, partition
from gaintree.learn.refinement import refine
from gaintree.learn.splitter import NO_SPLIT, best_column, draw_columns, scan_columns, score_splits
from gaintree.learn.statistics import SQUARES, BinnedRows, add, fill, rows_of, weight_of
from gaintree.learn.workspace import WHOLE, Clustering, Workspace

# Why a node is a leaf, as far as its statistics tell.
STOPS = ("", "pure", "too-few-rows", "max-depth", "cannot-pay")
# Why `grow` returned.
DONE, PAUSED, NEEDS_NODES, NEEDS_ROWS = range(4)
# What it is asked to do, if not to write a node's scanned split on the column of this index.
WHOLE_SUBTREE, ONE_SPLIT, SCAN_ONLY = -1, -2, -3
# Its state: the nodes on the stack, and the histograms in use.
N_WAITING, N_HISTOGRAMS = range(2)
# Nodes with a smaller share of the weight keep no runner-up splits.
_RUNNER_UP_SHARE = 1 / 5000
# Python gets a turn after this many cells, for Ctrl-C and progress.
_CELLS_PER_CALL = 100_000_000


@kernel
def stop_reason(stats: np.ndarray, depth: int, bins: Bins, p: Parameters, table: np.ndarray) -> int:
    """An index into STOPS."""
    weight, most = weight_of(stats, p), 0.0
    for label in range(p.n_classes):
        most = max(most, stats[label])
    own = inline_loss(
        stats, p.impurity if p.numeric or not p.leaf_bits else ENTROPY, p.n_classes, table
    )
    rounding = (rows_of(stats, p) * p.rounder + 4 * stats[SQUARES]) * 2.0**-50 if p.numeric else 0.0
    # Only the fractions of shared rows are inexact.
    slack = WEIGHT_SLACK if p.missing_policy == SHARE else 0.0
    if own <= rounding if p.numeric else weight - most <= slack:
        return 1
    if rows_of(stats, p) < 2 * p.min_leaf - WEIGHT_SLACK:
        return 2
    if depth >= p.max_depth:
        return 3
    return 4 if own <= p.least_loss and depth >= len(bins.split_first) else 0


@helper
def _write_runners_up(
    histogram: np.ndarray, bins: Bins, p: Parameters, work: Workspace, tree: Nodes, node: int
) -> None:
    record = tree.records[node]
    for index in range(len(work.splits)):
        work.splits[index].allowed = work.splits[index].large_enough and index != record.column
    for _ in range(p.n_runners_up):
        index = best_column(work, bins.columns, p)
        if index == NO_SPLIT:
            return
        split, written = work.splits[index], tree.records[tree.used[N_NODES]]
        write_branches(histogram, bins, index, p, work, tree, node, np.int64(1))
        written.column, written.n_runners_up = index, split.n_branches
        written.gain, written.score, split.allowed = max(split.gain, 0.0), split.score, False
        record.n_runners_up += 1


@helper
def _mark_tested(tree: Nodes, node: int, bins: Bins, splits: np.ndarray, tested: bool) -> None:
    """A column that splits many ways is tested once on a path."""
    while node:
        node = np.int64(tree.records[node].parent)  # type: ignore[assignment]
        if bins.columns[tree.records[node].column].method in (EACH, CLUSTERS):
            splits[tree.records[node].column].tested = tested


@helper
def _split_node(
    data: BinnedRows, rows: np.ndarray, spare_rows: np.ndarray, histogram: np.ndarray, bins: Bins,
    p: Parameters, work: Workspace, multiway: Clustering | None, tree: Nodes, node: int, asked: int,
) -> None:  # fmt: skip
    """Scan a node's histogram and write its best split; or write a split that was scanned before.

    `rows` is empty if they are elsewhere.
    """
    record, winner = tree.records[node], asked
    if asked < 0:
        every_figure = (
            asked == SCAN_ONLY or p.column_share > 0 or record.depth < len(bins.split_first)
        )
        list_occupied(data, p, bins.start, rows, histogram, work.marks, work.occupied, work.first)
        if multiway is not None:
            _mark_tested(tree, node, bins, work.splits, np.bool_(True))
        scan_columns(histogram, bins, p, work, multiway, every_figure)
        if multiway is not None:
            _mark_tested(tree, node, bins, work.splits, np.bool_(False))
        weight = weight_of(work.vectors[WHOLE], p)
        score_splits(work.splits, bins.columns, weight, record.remaining, p)
        if p.column_share:
            draw_columns(work.splits, node, p)
        winner = best_column(work, bins.columns, p)
        forced = bins.split_first[record.depth :]
        if len(forced) and work.splits[forced[0]].n_branches:
            winner, record.chosen_by = forced[0], BY_USER
    if winner == NO_SPLIT or asked == SCAN_ONLY:
        return
    write_split(histogram, bins, winner, p, work, tree, node)
    coarse = bins.columns[winner].kind == QUANTILES and bins.columns[winner].method == THRESHOLD
    if p.refines and coarse and len(rows) and len(data.sources):
        refine(data, rows, spare_rows, histogram, bins, p, work, tree, node)
    own = loss(work.vectors[WHOLE], p, work.log_table)
    left = max(1 - record.gain * weight_of(work.vectors[WHOLE], p) / own, 0.0) if own > 0 else 0.0
    for child in range(record.first_child, record.first_child + record.n_children):
        tree.records[child].remaining = record.remaining * left
    if asked < 0 and weight_of(tree.stats[node], p) >= _RUNNER_UP_SHARE * p.total:
        _write_runners_up(histogram, bins, p, work, tree, node)


@kernel
def grow(
    data: BinnedRows, pieces: Partition, histograms: np.ndarray, bins: Bins, p: Parameters,
    work: Workspace, multiway: Clustering | None, tree: Nodes, stack: np.ndarray, state: np.ndarray,
    asked: int,
) -> int:  # fmt: skip
    """Grow the nodes on the stack. After any result but DONE, call again to go on.

    A row of `stack` is a node, whether its histogram is ready, and whether it is already split.
    Ready histograms form a stack too. Those not in use are all zero.
    Python splits a single node through this kernel too, so that the splitter is compiled once.
    """
    n_columns, n_cells, table = len(bins.columns), 0, work.log_table
    while state[N_WAITING]:
        entry = stack[state[N_WAITING] - 1]
        node, record = entry[0], tree.records[entry[0]]
        size = record.stop - record.start
        n_new = bins.widest if multiway is not None else 2
        if asked == WHOLE_SUBTREE and (
            tree.used[N_NODES] + n_new + p.n_runners_up > len(tree.records)
            or tree.used[N_LEVELS] + bins.widest * (1 + p.n_runners_up) > len(tree.levels)
            or state[N_WAITING] + n_new > len(stack)
        ):
            return NEEDS_NODES
        if n_cells > _CELLS_PER_CALL:
            return PAUSED
        n_cells += size * n_columns * min(p.n_classes, 8)
        if not entry[2]:
            rows = pieces.rows[record.start : record.stop]
            if not entry[1]:
                fractions = pieces.fractions[record.start : record.stop]
                histogram = histograms[state[N_HISTOGRAMS]]
                accumulate(data, p, bins.start, p.code_bytes, rows, fractions, histogram)
                state[N_HISTOGRAMS] += 1
            _split_node(
                data, rows, pieces.spare_rows, histograms[state[N_HISTOGRAMS] - 1], bins, p, work,
                multiway, tree, node, asked,
            )  # fmt: skip
            if asked != WHOLE_SUBTREE:
                return DONE
            entry[2] = 1
        n_open, first = 0, np.int64(record.first_child)
        for child in range(first, first + record.n_children):
            n_open += not stop_reason(tree.stats[child], np.int64(record.depth + 1), bins, p, table)
        if n_open and partition(data, bins, p, tree, node, pieces, multiway) > len(pieces.rows):
            return NEEDS_ROWS
        state[N_WAITING] -= 1
        histogram, occupied = histograms[state[N_HISTOGRAMS] - 1], work.first[n_columns]
        # Count the smaller of two siblings; the other's histogram is the parent's less that.
        smaller, subtracts = first, False
        if multiway is None and n_open and state[N_HISTOGRAMS] < len(histograms):
            smaller += 2 * (tree.records[first].stop - record.start) > size
            rows = pieces.rows[tree.records[smaller].start : tree.records[smaller].stop]
            larger = 2 * first + 1 - smaller
            depth = np.int64(record.depth + 1)
            saved = size - (1 if n_open == 2 else 2) * len(rows)
            subtracts = saved * n_columns > occupied * p.n_channels and p.limit <= 1
            subtracts &= not stop_reason(tree.stats[larger], depth, bins, p, table)
        if subtracts:
            counted = histograms[state[N_HISTOGRAMS]]
            accumulate(data, p, bins.start, p.code_bytes, rows, pieces.fractions, counted)
            for at in work.occupied[:occupied]:
                add(histogram[at], counted[at], -1.0)
            histogram = counted
            state[N_HISTOGRAMS] += 1
        if not subtracts or n_open == 1:
            state[N_HISTOGRAMS] -= 1
            if occupied * 8 > len(histogram):
                fill(histogram.reshape(-1), 0.0)
            else:
                for at in work.occupied[:occupied]:
                    fill(histogram[at], 0.0)
        for branch in range(record.n_children if n_open else 0):
            child = first + (branch ^ (smaller == first) if subtracts else branch)  # type: ignore[assignment]
            if not stop_reason(tree.stats[child], np.int64(record.depth + 1), bins, p, table):
                entry = stack[state[N_WAITING]]
                entry[0], entry[1], entry[2] = child, subtracts, 0
                state[N_WAITING] += 1
    return DONE
