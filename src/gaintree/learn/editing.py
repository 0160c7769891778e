"""A user's changes to a fitted tree: impose a split, prune, regrow, name, or only refit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from numbers import Integral
from typing import Any

import numpy as np
from msgspec import structs

from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.io.names import loose
from gaintree.learn import penalties
from gaintree.learn.bin_mapper import bin_dataset, bin_rows
from gaintree.learn.fit import finished, learner_for
from gaintree.learn.graft import NO_VALUES, Branch, graft, stump
from gaintree.learn.learner import Learner
from gaintree.learn.refit import blanks, refit, route
from gaintree.learn.table import LocalTable
from gaintree.learn.table_values import read_rows, without_unlisted_levels
from gaintree.notes import Note, tell
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.class_weights import (
    averaging_one,
    unweighted_model,
    weighted_model,
    weighted_rows,
)
from gaintree.tree.condition_parser import parse_split
from gaintree.tree.conditions import Condition, Interval, shown_condition
from gaintree.tree.edits import Edit, logged
from gaintree.tree.fitted import Fitted
from gaintree.tree.matching import RowSets, rows_in
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import BLEND, LEAF, MAX_DEPTH, STAY, Tree
from gaintree.tree.widths import at_most
from gaintree.tree.wording import describe

_NOTES_ON_SIZE = ("no-split", "one-leaf", "kept-small")
_NOTES = {
    "recounted": "The counts of this table differ from the model's, so every node was recounted.",
    "names-dropped": "The segments named {values} are gone, and their names with them.",
    "against-monotone": "To keep to `monotone`, the branches of this split predict the same.",
}


def edit(
    fitted: Fitted, data: Any, node: Any = None, split: str | None = None, prune: bool = False,
    regrow: bool = False, name: str | None = None, **reading: Any,
) -> tuple[Fitted, Dataset]:  # fmt: skip
    """The edited model, or with no node the refitted one, and the table as it was read."""
    _check_request(fitted, node, split, prune, regrow, name)
    letters, columns = _letters(split or ""), fitted.schema.columns
    wanted = [at for at, each in enumerate(columns) if regrow or _letters(each.name) in letters]
    edited, real_rows = read_rows(fitted, data, wanted if split or regrow else (), **reading)
    class_weight = fitted.recipe.class_weight
    if class_weight:
        class_weight = averaging_one(class_weight, real_rows.class_weights())
    edited = weighted_model(edited, class_weight)
    rows = weighted_rows(real_rows, class_weight)
    subtrees = {}
    if split is not None:
        subtrees[node] = _imposed(edited, rows, node, split)
    elif prune:
        subtrees[node] = stump(fitted.tree)
    elif regrow:
        subtrees = _regrown(edited, rows, node)
    refitted, same = refit(edited, rows, subtrees)
    only_names = same and node is not None and not subtrees
    if not only_names:
        edited = refitted

    # Breadth-first numbering leaves the edited node its number.
    notes = []
    edits = []
    if node is None or not same:
        edits.append(Edit("refit"))
    if node is not None and not same:
        notes.append("recounted")
    if split is not None:
        edits.append(Edit("split", int(node), int(edited.tree.column[node])))
        outputs = edited.tree.outputs[edited.tree.children(node)]
        if regrow:
            edited = refit(edited, rows, _regrown(edited, rows, node))[0]
        elif fitted.recipe.monotone and (outputs == outputs[0]).all():
            notes.append("against-monotone")
    if prune:
        edits.append(Edit("prune", int(node)))
    if regrow:
        edits.append(Edit("regrow", int(node)))
    lost = tuple(sorted({*fitted.names.values()} - {*edited.names.values()}))
    if lost:
        notes.append("names-dropped")
    names = edited.names
    if name is not None:
        names = {at: text for at, text in (names | {int(node): name.strip()}).items() if text}
        edits.append(Edit("name", int(node)))
    tell(Note(kind, _NOTES[kind], values=lost) for kind in notes)
    kept = [n for n in fitted.notes if n.kind not in _NOTES_ON_SIZE or not subtrees]
    if subtrees:
        edited = without_unlisted_levels(edited)
    edited = replace(
        edited, names=names, edits=reduce(logged, edits, edited.edits), notes=tuple(kept)
    )
    return unweighted_model(edited, class_weight), real_rows


def best_splits(fitted: Fitted, data: Any, node: int, **reading: Any) -> list[dict[str, Any]]:
    """Each column's best split at a node, best first, as `node_outline` lists splits."""
    fitted.tree.check_node(node)
    fitted, rows = read_rows(fitted, data, range(len(fitted.schema.columns)), **reading)
    rows = weighted_rows(rows, fitted.recipe.class_weight)
    found = []
    [segment] = _segments(fitted, rows, [node])
    for at, column in enumerate(rows.schema.columns):
        if (tree := _best_cut(fitted, rows, _one_column(segment, at), at)).n_nodes > 1:
            assert tree.score is not None
            first = describe(shown_condition(tree, 1), rows.schema)
            figures = {"gain": tree.gain.item(0), "score": tree.score.item(0)}
            branches = {"branches": tree.n_children.item(0), "first_branch": first}
            found.append({"column": column.name, **figures, **branches})
    return sorted(found, key=lambda each: -each["score"])


def _check_request(
    fitted: Fitted, node: Any, split: Any, prune: bool, regrow: bool, name: Any
) -> None:
    if (node is None) != (split is None and name is None and not (prune or regrow)):
        raise GaintreeError("An edit needs `node`, and `split`, `prune`, `regrow` or `name`.")
    if node is None:
        return
    if isinstance(node, bool) or not isinstance(node, Integral):
        raise GaintreeError(f"`node` is {node!r}; give the number that the tree prints for it.")
    fitted.tree.check_node(node := int(node))
    if not all(isinstance(each, str | None) for each in (split, name)):
        raise GaintreeError("`split` and `name` take text.")
    if name and re.search(r"[\ud800-\udfff]", name):
        raise GaintreeError(f"`name` is {name!r}, which is not valid Unicode. Type it again.")
    if prune and (regrow or split is not None):
        raise GaintreeError("`prune` makes the node a leaf. Leave out `split` and `regrow`.")
    if prune and fitted.tree.column[node] == LEAF:
        raise GaintreeError(f"Node {node} is already a leaf. Prune its parent to remove it.")
    if split is not None and fitted.tree.depth[node] >= MAX_DEPTH:
        raise GaintreeError(f"A path can have at most {MAX_DEPTH:,} tests. Split a higher node.")
    if regrow and fitted.recipe.pruning in ("reduced-error", "early-stop"):
        raise GaintreeError(
            "A model does not keep its validation table, so this one cannot regrow. "
            "Impose splits with `split`, or train it again."
        )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", loose(text))


def _one_column(rows: Dataset, at: int) -> Dataset:
    schema = structs.replace(rows.schema, columns=(rows.schema.columns[at],))
    return replace(rows, schema=schema, values=[rows.values[at]])


def _segments(
    fitted: Fitted, rows: Dataset, nodes: Sequence[int], column: int | None = None
) -> list[Dataset]:
    """The rows that reach each of these nodes, none of which is below another."""
    pieces, ends = route(fitted, rows)[:2] if any(nodes) else (rows, None)
    pieces = pieces if column is None else _one_column(pieces, column)
    if ends is None:
        return [pieces]
    place = np.full(fitted.tree.n_nodes, -1, np.int32)
    for at, node in enumerate(nodes):
        place[list(fitted.tree.depth_first(node))] = at
    places = place.take(ends)
    found = [pieces.take(np.flatnonzero(places == at)) for at in range(len(nodes))]
    if not any(each.n_rows for each in found):
        raise GaintreeError(f"No row of the table reaches node {nodes[0]}. Choose another node.")
    return found


def _imposed(fitted: Fitted, rows: Dataset, node: int, split: str) -> Tree:
    at, condition = parse_split(split, fitted.schema)
    [segment], name = _segments(fitted, rows, [node], at), fitted.schema.columns[at].name
    if condition is not None:
        return _split_by(fitted, segment, node, condition)
    if (tree := _best_cut(fitted, rows, segment, at)).n_nodes == 1:
        raise GaintreeError(
            f"No split of {name!r} at node {node} separates the target within the model's limits. "
            "Write the condition in full to impose it."
        )
    return tree


def _split_by(fitted: Fitted, segment: Dataset, node: int, condition: Condition) -> Tree:
    """Blanks meet the condition only if it says so. `segment` has the tested column alone."""
    [column], [cells], branches = segment.schema.columns, segment.values, list[Branch]()
    text = describe(condition, fitted.schema)
    sets = RowSets(segment.schema, segment.values, slice(None), segment.n_rows)
    n_inside = len(rows_in(sets.meeting([replace(condition, column=0)])))
    shares = fitted.recipe.missing_policy == "share" and not condition.missing
    if isinstance(condition, Interval):
        cuts = [cut for cut in (condition.low, condition.high) if np.isfinite(cut)]
        if len(cuts) == 2:  # a bound may only repeat a test above the node
            known = cells[cells == cells]
            dividing = [cut for cut in cuts if 0 < at_most(known, cut).sum() < len(known)]
            cuts = dividing or cuts[1:]
        branches += zip([-np.inf, *cuts], [*cuts, np.inf], [[]] * (len(cuts) + 1), strict=True)
        branches += [NO_VALUES] * (not cuts)
        inside, other = int(condition.low in cuts or not condition.takes_known), STAY
    else:
        listed, every = sorted(condition.levels), set(range(len(column.levels)))
        rest = every if column.kind == "ordered" else every & set(np.unique(cells).tolist())
        sides = [listed, sorted(rest - condition.levels)]
        other = int(bool(listed) and (column.kind != "ordered" or listed[0] == 0))
        branches += [(np.nan, np.nan, each) for each in (sides if other else sides[::-1])]
        inside = other if condition.negated else 1 - other
    missing = inside if condition.missing else 0 if inside else len(branches) - 1
    n_rows = segment.n_rows
    if shares and branches[-1] != NO_VALUES:
        missing, n_rows = BLEND, int((~blanks(segment, 0)).sum())
    if not 0 < n_inside < n_rows:
        raise GaintreeError(
            f"'{text}' holds for {'all' if n_inside else 'none'} of the {counted(n_rows, 'row')} "
            f"at node {node}, so it splits nothing. Choose another condition or node."
        )
    return stump(fitted.tree, condition.column, branches, missing, other)


def _best_cut(fitted: Fitted, rows: Dataset, segment: Dataset, at: int) -> Tree:
    """The best split of a segment's only column, which is column `at` of the table; or a leaf."""
    own = {
        name: tuple((0, value) for column, value in getattr(fitted.recipe, name) if column == at)
        for name in ("monotone", "round_to")
    }
    recipe = structs.replace(fitted.recipe, **own, order=(), split_first=(0,), max_depth=1)
    recipe = structs.replace(recipe, max_leaves=None)
    learner = _learner(fitted, rows, segment, recipe, at)
    tree = learner.assemble(learner.grow(learner.table))[0]
    if fitted.recipe.criterion == "order":  # the score is the column's place in the whole table
        order = fitted.recipe.order
        rank = order.index(at) - len(order) if at in order else at
        tree = replace(tree, score=np.full(tree.n_nodes, -rank, float))
    return replace(tree, column=np.where(tree.column == LEAF, LEAF, at).astype(np.int32))


def _regrown(fitted: Fitted, rows: Dataset, node: int) -> dict[int, Tree]:
    """New subtrees below a node. Imposed splits stay, and so do the splits that lead to them."""
    tree, recipe, subtrees = fitted.tree, fitted.recipe, {}
    stays = tree.count_below(False if tree.imposed is None else tree.imposed) > 0
    tops = [at for at in tree.depth_first(node) if not stays[at]]
    tops = [at for at in tops if at == node or stays[tree.parent[at]]]
    n_leaves = tree.count_below((tree.column == LEAF) & (tree.weight > 0))
    spare = int((recipe.max_leaves or 0) - n_leaves[0] + (n_leaves[tops] - 1).clip(0).sum())
    deepest = MAX_DEPTH if recipe.max_depth is None else recipe.max_depth
    for top, segment in zip(tops, _segments(fitted, rows, tops), strict=True):
        subtrees[top], depth = stump(tree), int(tree.depth[top])
        if segment.n_rows:
            limits = structs.replace(
                recipe, effort="normal", split_first=recipe.split_first[depth:],
                max_leaves=recipe.max_leaves and max(spare, 0) + 1,
                max_depth=max(deepest - depth, 0),
                ccp_alpha=recipe.ccp_alpha and recipe.ccp_alpha * _weight(rows) / _weight(segment),
            )  # fmt: skip
            subtrees[top] = finished(_learner(fitted, rows, segment, limits)).tree
    return _trimmed(subtrees, spare) if recipe.max_leaves else subtrees


def _trimmed(subtrees: dict[int, Tree], spare: int) -> dict[int, Tree]:
    """Keep the splits that gain most, or lead to those, until they have added so many leaves."""
    splits, cuts = [], {top: dict[int, Tree]() for top in subtrees}
    for top, tree in subtrees.items():
        best = tree.gain * tree.weight
        for node in np.flatnonzero(tree.n_children)[::-1].tolist():
            best[node] = max(best[node], best[tree.children(node)].max())
            added = int(np.count_nonzero(tree.weight[tree.children(node)])) - 1
            splits.append((-best[node], node, top, added))
    for _, node, top, added in sorted(splits):
        if (spare := spare - added) < 0:
            cuts[top][node] = stump(subtrees[top])
    return {top: graft(tree, cuts[top])[0] for top, tree in subtrees.items()}


def _cases(rows: Dataset) -> float:
    return rows.n_rows if rows.counts is None else float(rows.counts.sum())


def _weight(rows: Dataset) -> float:
    return rows.n_rows if rows.weights is None else float(rows.weights.sum())


def _learner(
    fitted: Fitted, rows: Dataset, segment: Dataset, recipe: Recipe, column: int | None = None
) -> Learner:
    """A learner of a segment that charges for a leaf what a learner of the whole table would."""
    classes = fitted.schema.label.classes
    options = Options(positive=None if fitted.positive is None else classes[fitted.positive])
    if recipe.number_split == "equal-width":  # those intervals are the same at every node
        bins = bin_dataset(rows if column is None else _one_column(rows, column), recipe, 1)[0]
        table = LocalTable(bin_rows(segment, bins, 1), rows.importance is not None)
        learner = Learner.of(table, bins, segment.schema, recipe, options)
    else:
        learner = learner_for(segment, options, recipe)
    weights = rows.class_weights() if classes else np.array([_weight(rows)])
    if recipe.pruning == "errors-and-bits":
        penalties.scale_to(
            learner.setup.p, _cases(rows), weights.tolist(), bool(learner.recipe.max_leaves)
        )
        learner.setup.p["least_share"] *= weights.sum() / learner.setup.p["total"]
    if (costs := fitted.costs) is not None:
        learner.user_costs = costs
        learner.costs = costs * (weights.sum() / max(weights @ costs.max(axis=1), 1e-300))
    return learner
