"""The growing tree, in terms of codes: a record for each branch and the node it leads to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree.jit import kernel
from gaintree.learn.figures import LEARN, Figures, ScanRules
from gaintree.learn.tables import CountTables

BRANCH = np.dtype(
    [
        ("parent", "i4"),
        ("column", "i4"),  # tested by the parent
        ("first", "i4"),  # its lowest and highest codes; 0 on a branch for missing values alone
        ("last", "i4"),
        ("next_first", "i4"),  # the next branch's lowest code, or 0
        ("n_siblings", "i4"),  # itself included
        ("level_start", "i8"),  # on a column whose codes are listed: this branch's
        ("level_stop", "i8"),
        ("gain", "f8"),  # of the parent's split
        ("search_bits", "f8"),  # what that split would be expected to gain from noise, in all
        ("share", "f8"),  # of the parent's known weight
        ("exact_cut", "f8"),  # a threshold found inside the bins, or NaN
        ("takes_missing", "?"),
        ("takes_other", "?"),
        ("forced", "?"),  # the user asked for the parent's split
    ],
    align=True,
)


class Branches(NamedTuple):
    """Siblings are consecutive, and come after their parent."""

    records: np.ndarray
    counts: np.ndarray  # (branches, classes)
    levels: np.ndarray  # int32 codes

    @classmethod
    def root(cls, counts: np.ndarray) -> "Branches":
        records = np.zeros(1, BRANCH)
        records["parent"] = -1
        return cls(records, counts[None], np.empty(0, np.int32))

    def take(self, nodes: np.ndarray | slice) -> "Branches":
        records = self.records[nodes] if isinstance(nodes, slice) else self.records.take(nodes)
        return Branches(records, self.counts[nodes], self.levels)


def joined(parts: Sequence[Branches]) -> Branches:
    # As bytes, because NumPy joins records field by field.
    records = np.concatenate([part.records.view(np.uint8) for part in parts]).view(BRANCH)
    lengths = np.array([len(part.levels) for part in parts])
    shift = np.repeat(lengths.cumsum() - lengths, [len(part.records) for part in parts])
    records["level_start"] += shift
    records["level_stop"] += shift
    return Branches(
        records,
        np.concatenate([part.counts for part in parts]),
        np.concatenate([part.levels for part in parts]),
    )


def collect(
    tables: CountTables,
    figures: Figures,
    rules: ScanRules,
    listed: np.ndarray,
    nodes: np.ndarray,
    columns: np.ndarray,
) -> Branches:
    """The branches of these columns' splits at these nodes, which become their parents."""
    n_branches = int(figures.n_branches[nodes, columns].sum())
    n_levels = int(figures.n_values[nodes, columns] @ listed[columns])
    branches = Branches(
        np.zeros(n_branches, BRANCH),
        np.zeros((n_branches, rules.n_classes)),
        np.empty(n_levels, np.int32),
    )
    _collect(tables, figures, rules, listed, nodes, columns, branches)
    return branches


@kernel
def _collect(
    tables: CountTables,
    figures: Figures,
    rules: ScanRules,
    listed: np.ndarray,
    nodes: np.ndarray,
    columns: np.ndarray,
    out: Branches,
) -> None:
    mask = (1 << rules.class_bits) - 1
    base = n_levels = 0
    for split in range(len(nodes)):
        node, column = nodes[split], columns[split]
        first, stop = tables.start[node, column], tables.start[node, column + 1]
        n_branches = int(figures.n_branches[node, column])
        records, counts = out.records[base : base + n_branches], out.counts[base:]
        base += n_branches
        placed, missing_placed = 0.0, False
        for cell in range(first, stop):
            if figures.branch[cell] >= 0:
                record, code = records[figures.branch[cell]], tables.key[cell] >> rules.class_bits
                counts[figures.branch[cell], tables.key[cell] & mask] += tables.weight[cell]
                record.share += tables.weight[cell]
                placed += tables.weight[cell]
                record.level_stop += listed[column] and code != record.last
                record.first, record.last = record.first or code, code
                if code == 0:
                    record.takes_missing = missing_placed = True
        heaviest = 0
        for branch in range(n_branches):
            record = records[branch]
            record.parent, record.column, record.n_siblings = node, column, n_branches
            record.gain, record.exact_cut = max(figures.gain[node, column], 0.0), np.nan
            record.next_first = records[branch + 1].first if branch + 1 < n_branches else 0
            record.share /= placed
            size, record.level_start, record.level_stop = record.level_stop, n_levels, n_levels
            n_levels += size
            if record.first and record.share > records[heaviest].share:
                heaviest = branch
        if rules.missing_policy == LEARN:
            records[heaviest].takes_other = True
            records[heaviest].takes_missing |= not missing_placed
        previous = 0
        for cell in range(first, stop):
            code = tables.key[cell] >> rules.class_bits
            if figures.branch[cell] < 0:
                for branch in range(n_branches):
                    counts[branch, tables.key[cell]] += tables.weight[cell] * records[branch].share
            elif not listed[column]:
                break
            elif code != previous:
                record = records[figures.branch[cell]]
                out.levels[record.level_stop] = previous = code
                record.level_stop += 1


def reachable(branches: Branches, is_leaf: np.ndarray) -> tuple[Branches, np.ndarray]:
    """The tree cut off at these leaves, breadth first; and each node's former number."""
    n_nodes = len(is_leaf)
    order, parents = np.zeros(n_nodes, np.int64), np.full(n_nodes, -1, np.int32)
    n_kept = _breadth_first(branches.records, is_leaf, np.zeros(n_nodes, np.int64), order, parents)
    kept = branches.take(order[:n_kept])
    kept.records["parent"] = parents[:n_kept]
    return kept, order[:n_kept]


def relinked(
    branches: Branches, alive: np.ndarray, place: np.ndarray
) -> tuple[Branches, np.ndarray]:
    """As `reachable`, after parents changed and some branches died. `place` orders siblings."""
    live = alive.nonzero()[0]
    live = live[np.lexsort((place[live], branches.records["parent"][live]))]
    number = np.full(len(alive), -1)  # what hung from a dead branch gets no parent
    number[live] = np.arange(len(live))
    tree = branches.take(live)
    tree.records["parent"][1:] = number[tree.records["parent"][1:]]
    tree, kept = reachable(tree, np.zeros(len(live), bool))
    return tree, live[kept]


@kernel
def _breadth_first(
    records: np.ndarray,
    is_leaf: np.ndarray,
    first_child: np.ndarray,
    order: np.ndarray,
    parents: np.ndarray,
) -> int:
    for node in range(len(records) - 1, 0, -1):
        if records[node].parent >= 0:
            first_child[records[node].parent] = node
    done, n_found = 0, 1
    while done < n_found:
        node = order[done]
        child = 0 if is_leaf[node] else first_child[node]
        while 0 < child < len(records) and records[child].parent == node:
            order[n_found], parents[n_found] = child, done
            n_found += 1
            child += 1
        done += 1
    return n_found
