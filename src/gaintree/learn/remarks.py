"""Notes on a finished tree: why it is one leaf, and what held it back."""

import numpy as np

from gaintree.display import counted
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.learner import Learner
from gaintree.learn.pruning.penalised import prune_penalised
from gaintree.notes import Note
from gaintree.schema.types.scales import order_hint
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import GROUPS, LEAF, MAX_DEPTH

# A larger tree is mentioned if it would cut the penalised loss of so many rows by this share.
_WORTH_MENTIONING = 0.01
_FEWEST_ROWS_FOR_LARGER = 10_000
_CAPPED_SHARE = 0.9
_FEW_GROUPS = 10
# A category of this many values may be a scale whose order nobody declared.
_SCALE_SIZES = range(3, 8)
_LIMITS = ("min_gain", "min_impurity_decrease", "min_samples_split", "min_weight_fraction_leaf")


def remarks_on(fitted: Fitted, learner: Learner, nodes: Nodes) -> list[Note]:
    tree = fitted.tree
    if tree.n_nodes == 1:
        return [_why_one_leaf(fitted, learner)]
    notes = _unmet_split_first(fitted)
    if tree.n_nodes > MAX_DEPTH and tree.depth[-1] == MAX_DEPTH:
        text = f"The tree stops at the limit of {MAX_DEPTH:,} tests on a path."
        notes.append(Note("depth", text))
    if fitted.recipe.category_split == "grouped":
        notes += _order_hints(fitted)
    return notes + _larger_tree(learner, nodes, tree.n_leaves)


def _unmet_split_first(fitted: Fitted) -> list[Note]:
    tree = fitted.tree
    notes = []
    for depth, column in enumerate(fitted.recipe.split_first):
        if column not in tree.column[tree.depth == depth]:
            text = (
                f"`split_first` could not use {{columns}} at level {depth + 1}: it does not divide "
                "the rows there, or a limit on size came first."
            )
            notes.append(Note("split-first", text, (fitted.schema.columns[column].name,)))
    return notes


def _order_hints(fitted: Fitted) -> list[Note]:
    tree = fitted.tree
    hints = []
    for node, index in enumerate(tree.column.tolist()):
        if index == LEAF:
            continue
        column = fitted.schema.columns[index]
        if column.kind == "category" and len(column.levels) in _SCALE_SIZES:
            sides = [tree.edges.levels_of(child).tolist() for child in tree.children(node)]
            hint = order_hint(column, sides)
            if hint and hint not in hints:
                hints.append(hint)
    return hints


def _larger_tree(learner: Learner, nodes: Nodes, n_leaves: int) -> list[Note]:
    setup = learner.setup
    if not setup.penalties.least_share or learner.recipe.effort == "thorough":
        return []
    # A leaf or two may go unused under the cap, where the next split would add more.
    is_capped = n_leaves > _CAPPED_SHARE * learner.most_readable_leaves
    if not is_capped and setup.target.total < _FEWEST_ROWS_FOR_LARGER:
        return []
    kept = nodes.breadth_first()
    unlimited = learner.with_penalties(least_share=0).setup
    whole = nodes.resized()
    larger = prune_penalised(whole, unlimited, learner.stakes.scaled_costs)
    is_split = nodes.records["is_split"][kept]
    cost = np.where(is_split, larger.as_split[kept], larger.as_leaf[kept]).sum()
    n_larger = len(whole.leaves())
    is_worth_it = larger.cost < cost * (1 - _WORTH_MENTIONING) and n_larger > n_leaves
    if not (is_worth_it or (is_capped and n_larger > learner.most_readable_leaves)):
        return []
    ours, theirs = (
        learner.kind.training_score(each.stats[each.leaves()], each.stats[0], setup.target)
        for each in (nodes, whole)
    )
    text = (
        f"The tree is kept to {n_leaves:,} leaves so that it can be read. On the training rows it "
        f"has {ours}, where one of {n_larger:,} would have {theirs}. To compare them on new rows, "
        f"set `max_leaves={n_larger}`."
    )
    return [Note("kept-small", text)]


def _blocked_by_monotone(learner: Learner) -> tuple[str, ...]:
    """The constrained columns that the tree would test if they were free."""
    monotone = learner.recipe.monotone
    if not monotone:
        return ()
    columns = learner.setup.columns.copy()
    columns["direction"] = 0
    free = learner.with_setup(columns=columns)
    tested = free.structure(free.learn().nodes)[0].used_columns
    return tuple(learner.schema.columns[index].name for index, _ in monotone if index in tested)


def _why_one_leaf(fitted: Fitted, learner: Learner) -> Note:
    recipe = fitted.recipe
    n_rows = fitted.total_rows
    rows = counted(n_rows, "row")
    if fitted.whole_grouping is not None:
        rows += f" in {counted(fitted.whole_grouping[GROUPS], 'group')}"
    has_classes = bool(fitted.schema.label.classes)

    def because(why: str, columns: tuple[str, ...] = (), kind: str = "no-split") -> Note:
        return Note(kind, f"The tree is one leaf: {why}", columns)

    if has_classes and np.count_nonzero(fitted.totals) == 1:
        return because(
            "every row has the same class. Check `target`, or add rows of another class."
        )
    if not fitted.schema.columns:
        return because("there is no column to split on. Add columns that describe the rows.")
    if recipe.max_depth == 0 or recipe.max_leaves == 1:
        return because("the limit allows no more. Raise `max_leaves` or `max_depth`.")
    if n_rows < 2 * recipe.min_leaf:
        return because(f"{rows} cannot fill two leaves. Add rows or lower `min_leaf`.")
    if recipe.max_leaves and learner.setup.columns["is_multiway"].any():
        return because(
            "no useful split has so few branches. Raise `max_leaves`, or use `algorithm` auto."
        )
    if blocked := _blocked_by_monotone(learner):
        return because(
            "`monotone` forbids the splits of {columns} that the rows support. They go the other "
            "way, so check its direction, or leave it out.",
            blocked,
        )
    if recipe.round_to:
        return because(
            "no split was worth keeping, with {columns} cut only at the steps of `round_to`. Try "
            "smaller steps.",
            tuple(fitted.schema.columns[index].name for index, _ in recipe.round_to),
        )
    for limit in _LIMITS:
        if getattr(recipe, limit):
            return because(
                f"no split was worth keeping among those that reach `{limit}`. Try a lower one."
            )
    if learner.options.min_leaf is not None and recipe.min_leaf > 1:
        fewest = counted(recipe.min_leaf, "row")
        return because(
            f"no split with {fewest} on each side was worth keeping. Try a lower `min_leaf`."
        )
    if recipe.pruning == "none" or recipe.ccp_alpha == 0:
        return because("no column divides the rows. Add columns that do.")
    if fitted.schema.group and 0 < fitted.n_groups < _FEW_GROUPS:
        return because(
            f"{rows} are too few cases to tell a split from chance. To predict more rows of these "
            "same groups, name {columns} in `categorical` instead.",
            (fitted.schema.group,),
        )
    if fitted.suits_a_textbook_learner:
        choices = "id3 or c45" if has_classes else "cart and `pruning=none`"
        why = f"{rows} tell auto too little. For a classroom table, set `algorithm` to {choices}."
        return because(why, kind="one-leaf")
    if recipe.charges_for_leaves:
        return because(
            f"no split of {rows} did better than chance would. Add cases or more telling columns."
        )
    return because("pruning undid every split. See the whole tree with `pruning=none`.")
