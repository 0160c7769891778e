"""A user's changes to a fitted tree: impose a split, prune, regrow, name, or only refit."""

import re
from dataclasses import replace
from functools import reduce
from numbers import Integral
from typing import Any, NamedTuple

from gaintree.errors import GaintreeError
from gaintree.io.names import loose
from gaintree.learn.binned_table import BinnedTable
from gaintree.learn.editing.graft import leaf
from gaintree.learn.editing.imposing import imposed
from gaintree.learn.editing.refit import refit
from gaintree.learn.editing.segments import candidate_splits, regrown
from gaintree.learn.editing.table_values import read_rows, without_unlisted_levels
from gaintree.learn.growing.nodes import Nodes
from gaintree.notes import Note, tell
from gaintree.schema.dataset import Dataset
from gaintree.schema.spans import check_horizon
from gaintree.threads import thread_count
from gaintree.tree.class_weights import (
    averaging_one,
    unweighted_model,
    weighted_model,
    weighted_rows,
)
from gaintree.tree.conditions import shown_condition
from gaintree.tree.edits import Edit, logged
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import LEAF, MAX_DEPTH
from gaintree.tree.wording import describe

_NOTES_ON_SIZE = ("no-split", "one-leaf", "kept-small")
_RECOUNTED = Note(
    "recounted", "The counts of this table differ from the model's, so every node was recounted."
)
_AGAINST_MONOTONE = Note(
    "against-monotone", "To keep to `monotone`, the branches of this split predict the same."
)
_NAMES_DROPPED = "The segments named {values} are gone, and their names with them."


class Request(NamedTuple):
    """What to do at a node. With no node, the tree is only refitted."""

    node: Any = None
    split: str | None = None
    prune: bool = False
    regrow: bool = False
    name: str | None = None

    @property
    def changes_splits(self) -> bool:
        return self.split is not None or self.prune or self.regrow


def edit(fitted: Fitted, data: Any, request: Request, **reading: Any) -> tuple[Fitted, Dataset]:
    """The edited model, and the table as it was read."""
    _check_request(fitted, request)
    widened, rows = read_rows(fitted, data, _wanted_columns(fitted, request), **reading)
    if rows.durations is not None:
        check_horizon(rows.schema.label, rows.durations.max())
    class_weight = fitted.recipe.class_weight
    if class_weight:
        class_weight = averaging_one(class_weight, rows.class_weights())
    table = BinnedTable(weighted_rows(rows, class_weight), fitted.recipe, thread_count(None))
    edited = _edited(weighted_model(widened, class_weight), table, request)
    return unweighted_model(edited, class_weight), rows


def best_splits(fitted: Fitted, data: Any, node: int, **reading: Any) -> list[dict[str, Any]]:
    """Each column's best split at a node, best first, as `node_outline` lists splits."""
    fitted.tree.check_node(node)
    columns = range(len(fitted.schema.columns))
    fitted, rows = read_rows(fitted, data, columns, **reading)
    rows = weighted_rows(rows, fitted.recipe.class_weight)
    table = BinnedTable(rows, fitted.recipe, thread_count(None))
    found = []
    for tree in candidate_splits(fitted, table, node, columns):
        assert tree.score is not None
        found.append(
            {
                "column": rows.schema.columns[tree.column[0]].name,
                "gain": tree.gain.item(0),
                "score": tree.score.item(0),
                "branches": tree.n_children.item(0),
                "first_branch": describe(shown_condition(tree, 1), rows.schema),
            }
        )
    return sorted(found, key=lambda each: -each["score"])


def _edited(fitted: Fitted, table: BinnedTable, request: Request) -> Fitted:
    subtrees = _new_subtrees(fitted, table, request)
    edited, is_same_table = refit(fitted, table, subtrees)
    if request.node is None:
        return replace(edited, edits=logged(edited.edits, Edit("refit")))
    if is_same_table and not request.changes_splits:
        edited = fitted

    # Breadth-first numbering leaves the edited node its number.
    node = int(request.node)
    notes = []
    edits = []
    if not is_same_table:
        notes.append(_RECOUNTED)
        edits.append(Edit("refit"))
    if request.split is not None:
        edits.append(Edit("split", node, int(edited.tree.column[node])))
        outputs = edited.tree.outputs[edited.tree.children(node)]
        if request.regrow:
            edited, _ = refit(edited, table, regrown(edited, table, node))
        elif fitted.recipe.monotone and (outputs == outputs[0]).all():
            notes.append(_AGAINST_MONOTONE)
    if request.prune:
        edits.append(Edit("prune", node))
    if request.regrow:
        edits.append(Edit("regrow", node))
    if lost := set(fitted.names.values()) - set(edited.names.values()):
        notes.append(Note("names-dropped", _NAMES_DROPPED, values=tuple(sorted(lost))))
    if request.name is not None:
        edited = _named(edited, node, request.name.strip())
        edits.append(Edit("name", node))
    if request.changes_splits:
        kept_notes = tuple(note for note in edited.notes if note.kind not in _NOTES_ON_SIZE)
        edited = replace(without_unlisted_levels(edited), notes=kept_notes)
    tell(notes)
    return replace(edited, edits=reduce(logged, edits, edited.edits))


def _new_subtrees(fitted: Fitted, table: BinnedTable, request: Request) -> dict[int, Nodes]:
    if request.split is not None:
        return {request.node: imposed(fitted, table, request.node, request.split)}
    if request.prune:
        return {request.node: leaf(fitted.tree)}
    if request.regrow:
        return regrown(fitted, table, request.node)
    return {}


def _named(fitted: Fitted, node: int, name: str) -> Fitted:
    """An empty name removes the node's."""
    names = fitted.names | {node: name}
    if not name:
        del names[node]
    return replace(fitted, names=names)


def _wanted_columns(fitted: Fitted, request: Request) -> list[int]:
    """Those that a new split may test. A split is parsed only once its column's values are read."""
    columns = fitted.schema.columns
    if request.regrow:
        return list(range(len(columns)))
    if request.split is None:
        return []
    letters = _letters(request.split)
    return [index for index, column in enumerate(columns) if _letters(column.name) in letters]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", loose(text))


def _check_request(fitted: Fitted, request: Request) -> None:
    node, split, prune, regrow, name = request
    has_action = request.changes_splits or name is not None
    if node is None and not has_action:
        return
    if node is None or not has_action:
        raise GaintreeError("An edit needs `node`, and `split`, `prune`, `regrow` or `name`.")
    if isinstance(node, bool) or not isinstance(node, Integral):
        raise GaintreeError(f"`node` is {node!r}; give the number that the tree prints for it.")
    node = int(node)
    fitted.tree.check_node(node)
    if not isinstance(split, str | None) or not isinstance(name, str | None):
        raise GaintreeError("`split` and `name` take text.")
    if name and re.search(r"[\ud800-\udfff]", name):
        raise GaintreeError(f"`name` is {name!r}, which is not valid Unicode. Type it again.")
    if prune and (regrow or split is not None):
        raise GaintreeError("`prune` makes the node a leaf. Leave out `split` and `regrow`.")
    if prune and fitted.tree.column[node] == LEAF:
        raise GaintreeError(f"Node {node} is already a leaf. Prune its parent to remove it.")
    if split is not None and fitted.tree.depth[node] >= MAX_DEPTH:
        raise GaintreeError(f"A path can have at most {MAX_DEPTH:,} tests. Split a higher node.")
    if regrow and fitted.recipe.prunes_on_validation:
        raise GaintreeError(
            "A model does not keep its validation table, so this one cannot regrow. "
            "Impose splits with `split`, or train it again."
        )
