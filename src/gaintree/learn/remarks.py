"""Notes on a finished tree: why it is one leaf, and what held it back."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from gaintree.display import counted
from gaintree.learn.bins import CLUSTERS, EACH
from gaintree.learn.learner import Learner
from gaintree.learn.nodes import Nodes
from gaintree.learn.parameters import changed
from gaintree.learn.pruning import prune_penalised
from gaintree.learn.table import Setup
from gaintree.notes import Note
from gaintree.schema.scales import order_hint
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import MAX_DEPTH

# A larger tree is mentioned if it would cut the penalised loss by this share.
_WORTH_MENTIONING = 0.01
_CLASSROOM_ROWS = 100


def remarks_on(fitted: Fitted, learner: Learner, nodes: Nodes) -> list[Note]:
    tree, columns = fitted.tree, fitted.schema.columns
    if tree.n_nodes == 1:
        return [_why_one_leaf(fitted, learner)]
    notes = [
        Note(
            "split-first",
            f"`split_first` could not use {{columns}} at level {depth + 1}: it does not divide the "
            "rows there, or a limit on size came first.",
            (columns[column].name,),
        )
        for depth, column in enumerate(fitted.recipe.split_first)
        if column not in tree.column[tree.depth == depth]
    ]
    if tree.n_nodes > MAX_DEPTH and tree.depth[-1] == MAX_DEPTH:
        notes.append(
            Note("depth", f"The tree stops at the limit of {MAX_DEPTH:,} tests on a path.")
        )
    if fitted.recipe.category_split == "grouped":
        for node, index in enumerate(tree.column.tolist()):
            if (
                index >= 0
                and columns[index].kind == "category"
                and 2 < len(columns[index].levels) < 8
            ):
                sides = [tree.edges.levels_of(child).tolist() for child in tree.children(node)]
                if (hint := order_hint(columns[index], sides)) and hint not in notes:
                    notes.append(hint)
    return notes + _larger_tree(learner, nodes, tree.n_leaves)


def _larger_tree(learner: Learner, nodes: Nodes, n_leaves: int) -> list[Note]:
    p, n_columns = learner.setup.p, len(learner.schema.columns)
    if not p["least_share"] or p["total"] < 10_000 or learner.recipe.effort == "thorough":
        return []
    nodes, kept = nodes.resized(), nodes.breadth_first()
    is_split = nodes.records["is_split"][kept]
    larger = prune_penalised(nodes, changed(p, least_share=0), learner.costs, n_columns)
    cost = np.where(is_split, larger.as_split[kept], larger.as_leaf[kept]).sum()
    if larger.cost > cost * (1 - _WORTH_MENTIONING):
        return []
    text = (
        f"The tree is kept to {n_leaves:,} leaves so that it can be read. A larger one would score "
        f"better: try `max_leaves={10 ** len(str(2 * n_leaves))}`."
    )
    return [Note("kept-small", text)]


def _blocked_by_monotone(learner: Learner) -> tuple[str, ...]:
    """The constrained columns that the tree would test if they were free."""
    if not learner.recipe.monotone:
        return ()
    bins, p = learner.setup
    columns = bins.columns.copy()
    columns["direction"] = 0
    recipe = learner.recipe
    if learner.options.ccp_alpha is None:
        recipe = structs.replace(recipe, ccp_alpha=None)
    free = replace(learner, setup=Setup(bins._replace(columns=columns), p), recipe=recipe, log=None)
    tested = free.assemble(free.learn())[0].used_columns
    return tuple(learner.schema.columns[at].name for at, _ in recipe.monotone if at in tested)


def _why_one_leaf(fitted: Fitted, learner: Learner) -> Note:
    recipe, tree, kind = fitted.recipe, fitted.tree, "no-split"
    rows, methods = counted(tree.rows[0], "row"), learner.setup.bins.columns["method"].tolist()
    if tree.distribution is None and np.count_nonzero(tree.counts[0]) == 1:
        why = "every row has the same class. Check `target`, or add rows of another class."
    elif not methods:
        why = "there is no column to split on. Add columns that describe the rows."
    elif recipe.max_depth == 0 or recipe.max_leaves == 1:
        why = "the limit allows no more. Raise `max_leaves` or `max_depth`."
    elif tree.rows[0] < 2 * recipe.min_leaf:
        why = f"{rows} cannot fill two leaves. Add rows or lower `min_leaf`."
    elif recipe.max_leaves and (EACH in methods or CLUSTERS in methods):
        why = "no useful split has so few branches. Raise `max_leaves`, or use `algorithm` auto."
    elif blocked := _blocked_by_monotone(learner):
        text = (
            "The tree is one leaf: `monotone` forbids the splits of {columns} that the rows "
            "support. They go the other way, so check its direction, or leave it out."
        )
        return Note(kind, text, blocked)
    elif recipe.round_to:
        text = (
            "The tree is one leaf: no split was worth keeping, with {columns} cut only at the "
            "steps of `round_to`. Try smaller steps."
        )
        return Note(kind, text, tuple(fitted.schema.columns[at].name for at, _ in recipe.round_to))
    elif recipe.min_gain:
        why = "no split was worth keeping among those that reach `min_gain`. Try a lower one."
    elif learner.options.min_leaf is not None:
        fewest = counted(recipe.min_leaf, "row")
        why = f"no split with {fewest} on each side was worth keeping. Try a lower `min_leaf`."
    elif recipe.pruning == "none" or recipe.ccp_alpha == 0:
        why = "no column divides the rows. Add columns that do."
    elif recipe.algorithm == "auto" and tree.rows[0] <= _CLASSROOM_ROWS:
        kind, choices = (
            "one-leaf",
            "id3 or c45" if tree.distribution is None else "cart and `pruning=none`",
        )
        why = f"{rows} tell auto too little. For a classroom table, set `algorithm` to {choices}."
    elif recipe.pruning == "errors-and-bits":
        why = f"no split of {rows} did better than chance would. Add rows or more telling columns."
    else:
        why = "pruning undid every split. See the whole tree with `pruning=none`."
    return Note(kind, f"The tree is one leaf: {why}")
