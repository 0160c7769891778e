"""A user's changes to a fitted tree: split, prune, regrow, decide, name, or only refit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from msgspec import structs

from gaintree.display import first_few
from gaintree.learn.binned_table import BinnedTable
from gaintree.learn.editing.graft import leaf
from gaintree.learn.editing.imposing import imposed
from gaintree.learn.editing.refit import refit
from gaintree.learn.editing.request import Request, check_node
from gaintree.learn.editing.segments import NodeSearch, Regrowth, regrown
from gaintree.learn.editing.table_values import read_rows, widened, without_undone_levels
from gaintree.learn.finishing.monotone import decisions_keep_order
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.settings import find_columns, resolve_monotone
from gaintree.notes import Note
from gaintree.schema.spans import check_horizon
from gaintree.threads import thread_count
from gaintree.tree.class_weights import (
    averaging_one,
    unweighted_model,
    weighted_model,
    weighted_rows,
)
from gaintree.tree.edit_wording import same_segments
from gaintree.tree.edits import Edit, logged
from gaintree.tree.fitted import Fitted

_NOTES_ON_SIZE = ("no-split", "one-leaf", "kept-small")
_RECOUNTED = Note(
    "recounted", "The counts of this table differ from the model's, so every node was recounted."
)
_AGAINST_MONOTONE = Note(
    "against-monotone", "To keep to `monotone`, the branches of this split predict the same."
)
_DECIDED_AGAINST = Note(
    "decided-against", "A decision overrules `monotone`, so the predictions no longer keep to it."
)
_NAMES_DROPPED = "The segments named {values} are gone, and their names with them."
_DECISIONS_DROPPED = Note("decisions-dropped", "This removed a segment that had a decision.")
_SAME_TREE = Note("same-tree", "Growing again gave the splits that were there, so nothing changed.")


class Editor:
    """Labelled rows, read and binned once, for any number of edits of one model and its heirs."""

    def __init__(
        self, fitted: Fitted, data: Any, wanted: Sequence[int] | None = None, **reading: Any
    ) -> None:
        """`wanted` has the columns that new splits may test. By default, all."""
        if wanted is None:
            wanted = range(len(fitted.schema.columns))
        self.rows = read_rows(fitted, data, wanted, **reading)
        if self.rows.durations is not None:
            check_horizon(self.rows.schema.label, self.rows.durations.max())
        self._class_weight = fitted.recipe.class_weight
        if self._class_weight:
            self._class_weight = averaging_one(self._class_weight, self.rows.class_weights())
        weighted = weighted_rows(self.rows, self._class_weight)
        self._table = BinnedTable(weighted, fitted.recipe, thread_count(None))

    def edited(self, fitted: Fitted, request: Request) -> tuple[Fitted, list[Note]]:
        """The request must have been checked."""
        weighted = weighted_model(widened(fitted, self.rows), self._class_weight)
        edited, notes = _edited(weighted, self._table, request)
        return unweighted_model(edited, self._class_weight), notes

    def search(self, fitted: Fitted, node: Any) -> tuple[Fitted, NodeSearch]:
        """The model under the rows' schema, and a scan of that node."""
        check_node(fitted, node)
        fitted = widened(fitted, self.rows)
        fitted = replace(
            fitted, recipe=structs.replace(fitted.recipe, class_weight=self._class_weight)
        )
        return fitted, NodeSearch(fitted, self._table, int(node))


def _edited(fitted: Fitted, table: BinnedTable, request: Request) -> tuple[Fitted, list[Note]]:
    if request.node is None:
        edited, _ = refit(fitted, table, {})
        return replace(edited, edits=logged(edited.edits, Edit("refit"))), _reversals(
            fitted, edited
        )

    # Breadth-first numbering leaves the edited node its number.
    node = int(request.node)
    before = fitted
    fitted = _with_settings(fitted, node, request)
    # The outputs of a number hold its decisions, and any outputs hold the constraints.
    moves_outputs = request.monotone is not None
    moves_outputs |= request.predict is not None and fitted.schema.label.is_numeric
    limits = _limits(fitted, request)
    subtrees = _new_subtrees(fitted, table, request, limits)
    edited, is_same_table = refit(fitted, table, subtrees, keeps_outputs=not moves_outputs)
    if is_same_table and not (request.changes_splits or moves_outputs):
        edited = fitted

    notes = []
    edits = []
    if not is_same_table:
        notes.append(_RECOUNTED)
        edits.append(Edit("refit"))
    if request.monotone is not None:
        edits.append(Edit("constrain", 0))
    if request.barred is not None:
        edits.append(Edit("bar", 0))
    if request.split is not None:
        edits.append(Edit("split", node, int(edited.tree.column[node])))
        outputs = edited.tree.outputs[edited.tree.children(node)]
        if request.regrow:
            edited, _ = refit(edited, table, regrown(edited, table, node, limits))
        elif fitted.recipe.monotone and (outputs == outputs[0]).all():
            notes.append(_AGAINST_MONOTONE)
    if request.prune:
        edits.append(Edit("prune", node))
    if request.regrow:
        edited = _with_labels_kept(fitted, edited, table)
        if request.split is not None or not edited.tree.has_splits_of(before.tree):
            edits.append(Edit("regrow", node))
        elif not edits:
            notes.append(_SAME_TREE)
    if lost := set(fitted.names.values()) - set(edited.names.values()):
        notes.append(Note("names-dropped", _NAMES_DROPPED, values=tuple(sorted(lost))))
    if len(edited.decisions) < len(fitted.decisions):
        notes.append(_DECISIONS_DROPPED)
    if edited.decisions and edited.recipe.monotone and not decisions_keep_order(edited):
        notes.append(_DECIDED_AGAINST)
    if request.predict is not None:
        edits.append(Edit("decide", node))
    if request.name is not None:
        edited = _named(edited, node, request.name.strip())
        edits.append(Edit("name", node))
    edited = without_undone_levels(edited, before)
    if request.changes_splits:
        kept_notes = tuple(note for note in edited.notes if note.kind not in _NOTES_ON_SIZE)
        edited = replace(edited, notes=kept_notes)
    return replace(edited, edits=reduce(logged, edits, edited.edits)), notes


def _reversals(old: Fitted, new: Fitted) -> list[Note]:
    """Names the rules whose class a refit has changed."""
    if not new.schema.label.classes:
        return []
    changed = new.ends[old.node_classes[new.ends] != new.node_classes[new.ends]]
    if not len(changed):
        return []
    rules = first_few([f"rule {node}" for node in sorted(changed.tolist())])
    text = f"These counts change the predicted class of {rules}. To keep one, set it by `predict`."
    return [Note("reversed", text)]


def _with_labels_kept(old: Fitted, new: Fitted, table: BinnedTable) -> Fitted:
    """A segment that has grown again keeps its name and its decision."""
    if len(old.names) + len(old.decisions) == len(new.names) + len(new.decisions):
        return new
    numbers = same_segments(old, {*old.names, *old.decisions}, new)
    names = {numbers[at]: each for at, each in old.names.items() if at in numbers}
    decisions = {numbers[at]: each for at, each in old.decisions.items() if at in numbers}
    edits = tuple(
        structs.replace(edit, node=numbers[was.node]) if was.node in numbers else edit
        for was, edit in zip(old.edits, new.edits, strict=True)
    )
    kept = replace(new, names=names | new.names, decisions=decisions | new.decisions, edits=edits)
    # The outputs of a number hold its decisions.
    return refit(kept, table, {})[0] if decisions and old.schema.label.is_numeric else kept


def _with_settings(fitted: Fitted, node: int, request: Request) -> Fitted:
    """A decision replaces those below its node. `monotone` and `barred` replace the model's."""
    if request.barred is not None:
        barred = find_columns(request.barred, fitted.schema, "barred")
        fitted = replace(fitted, recipe=structs.replace(fitted.recipe, barred=barred))
    if request.monotone is not None:
        monotone = resolve_monotone(request.monotone, fitted.schema) if request.monotone else ()
        fitted = replace(fitted, recipe=structs.replace(fitted.recipe, monotone=monotone))
    if request.predict is None:
        return fitted
    below = set(fitted.tree.depth_first(node))
    decisions = {at: each for at, each in fitted.decisions.items() if at not in below}
    if (decision := request.decision(fitted)) is not None:
        decisions[node] = decision
    return replace(fitted, decisions=decisions, estimate={})


def _limits(fitted: Fitted, request: Request) -> Regrowth:
    ignored = find_columns(request.ignore or (), fitted.schema, "ignore")
    return Regrowth(request.max_leaves, request.max_depth, ignored + fitted.recipe.barred)


def _new_subtrees(
    fitted: Fitted, table: BinnedTable, request: Request, limits: Regrowth
) -> dict[int, Nodes]:
    if request.split is not None:
        return {request.node: imposed(fitted, table, request.node, request.split, request.branches)}
    if request.prune:
        return {request.node: leaf(fitted.tree)}
    if request.regrow:
        return regrown(fitted, table, request.node, limits)
    return {}


def _named(fitted: Fitted, node: int, name: str) -> Fitted:
    """An empty name removes the node's."""
    names = fitted.names | {node: name}
    if not name:
        del names[node]
    return replace(fitted, names=names)
