"""What is done at one node: whether it may split, and then finding and making its split."""

from gaintree.jit.arrays import FloatMatrix, Floats, UInt32s
from gaintree.jit.kernels import helper, kernel
from gaintree.learn.binning.bins import QUANTILES
from gaintree.learn.binning.rows import BinnedRows
from gaintree.learn.growing.branches import write_runners_up, write_split
from gaintree.learn.growing.nodes import BY_USER, NodeArray, Nodes
from gaintree.learn.growing.refinement import refine
from gaintree.learn.parameters import WEIGHT_SLACK, Setup
from gaintree.learn.splits import threshold
from gaintree.learn.splits.occupancy import list_occupied
from gaintree.learn.splits.selection import NO_SPLIT, best_column, draw_columns, score_splits
from gaintree.learn.splits.splitter import scan_columns
from gaintree.learn.splits.workspace import WHOLE, SplitInfos, Workspace
from gaintree.learn.targets.kinds import evidence_loss, is_pure, loss
from gaintree.learn.targets.statistics import rows_of, weight_of

# Why a node is a leaf, as far as its statistics tell.
OPEN = 0
PURE = 1
TOO_FEW_ROWS = 2
MAX_DEPTH = 3
CANNOT_PAY = 4

# Nodes with a smaller share of the weight keep no runner-up splits.
_RUNNER_UP_SHARE = 1 / 5000


@kernel
def stop_reason(stats: Floats, depth: int, setup: Setup) -> int:
    target = setup.target
    if is_pure(stats, target):
        return PURE
    fewest = max(2 * setup.limits.min_leaf, setup.limits.min_split)
    if rows_of(stats, target) < fewest - WEIGHT_SLACK:
        return TOO_FEW_ROWS
    if depth >= setup.limits.max_depth:
        return MAX_DEPTH
    if depth < len(setup.split_first):
        return OPEN
    own_loss = evidence_loss(stats, target) if setup.penalties.leaf_bits else loss(stats, target)
    return CANNOT_PAY if own_loss <= setup.penalties.least_loss else OPEN


@helper
def split_node(
    data: BinnedRows,
    rows: UInt32s,
    spare_rows: UInt32s,
    histogram: FloatMatrix,
    setup: Setup,
    work: Workspace,
    tree: Nodes,
    node: int,
) -> None:
    """Make the node's best split, if it has one. `rows` is empty if they are elsewhere."""
    record = tree.records[node]
    is_forced = record.depth < len(setup.split_first)
    every_column = is_forced or setup.rules.n_drawn > 0
    scan_node(data, rows, histogram, setup, work, tree.records, node, every_column)
    column = best_column(setup, work)
    if is_forced and work.splits[setup.split_first[record.depth]].n_branches:
        column = setup.split_first[record.depth]
        record.chosen_by = BY_USER
    if column == NO_SPLIT:
        return

    split_on(data, rows, spare_rows, histogram, column, setup, work, tree, node)
    if weight_of(tree.stats[node], setup.target) >= _RUNNER_UP_SHARE * setup.target.total:
        write_runners_up(histogram, setup, work, tree, node)


@helper
def scan_node(
    data: BinnedRows,
    rows: UInt32s,
    histogram: FloatMatrix,
    setup: Setup,
    work: Workspace,
    records: NodeArray,
    node: int,
    every_column: bool,
) -> None:
    """Find and score each column's best split."""
    list_occupied(data, rows, histogram, setup.bins.start, setup.target, work.occupancy)
    _mark_tested(records, node, setup, work.splits, True)
    scan_columns(histogram, setup, work, every_column)
    _mark_tested(records, node, setup, work.splits, False)
    score_splits(setup, work, records[node].projected_loss)
    if setup.rules.n_drawn:
        draw_columns(work, records[node].depth, setup.rules)


@helper
def _mark_tested(
    records: NodeArray, node: int, setup: Setup, splits: SplitInfos, tested: bool
) -> None:
    """Marks the columns above this node that are tested only once on a path."""
    if setup.rules.is_binary:
        return
    while node:
        node = int(records[node].parent)
        column = records[node].column
        if setup.columns[column].is_tested_once:
            splits[column].tested = tested


@helper
def split_on(
    data: BinnedRows,
    rows: UInt32s,
    spare_rows: UInt32s,
    histogram: FloatMatrix,
    column: int,
    setup: Setup,
    work: Workspace,
    tree: Nodes,
    node: int,
) -> None:
    """Make the split that a scan of the node found for this column."""
    write_split(histogram, column, setup, work, tree, node)
    is_threshold = setup.columns[column].split_kind == threshold.KIND
    is_coarse = is_threshold and setup.bins.columns[column].kind == QUANTILES
    if is_coarse and setup.rules.refines and len(rows) and len(data.raw):
        refine(data, rows, spare_rows, histogram, setup, work, tree, node)
    _project_loss(work.vectors[WHOLE], setup, tree, node)


@helper
def _project_loss(whole: Floats, setup: Setup, tree: Nodes, node: int) -> None:
    """The leaf penalty depends on the finished tree's loss, which is not yet known.

    It is estimated as if every node gained as the nodes on this path have.
    """
    record = tree.records[node]
    own_loss = loss(whole, setup.target)
    share_left = 0.0
    if own_loss > 0:
        share_left = max(1 - record.gain * weight_of(whole, setup.target) / own_loss, 0.0)
    for child in range(record.first_child, record.first_child + record.n_children):
        tree.records[child].projected_loss = record.projected_loss * share_left
