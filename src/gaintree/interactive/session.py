"""One tree being edited on held rows. Both the server and the notebook pass requests to it."""

import base64
import io
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from gaintree.atomic import write_bytes
from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.explain.figures import Figures
from gaintree.interactive import requests as asked
from gaintree.interactive.history import History, Step
from gaintree.interactive.nodes import SelectedNode
from gaintree.interactive.restricting import edits_to_restrict
from gaintree.interactive.script import Origin, script_of
from gaintree.interactive.views import TreeView, candidate_rows
from gaintree.io.options import READ_OPTIONS
from gaintree.learn.editing.edit import Editor
from gaintree.learn.editing.request import Request, check_node
from gaintree.learn.editing.table_values import narrowed
from gaintree.model import Model
from gaintree.schema.encoder import encode_labelled
from gaintree.tree import serialization
from gaintree.tree.edit_wording import same_segments

_OUT_OF_DATE = "The tree was changed elsewhere, so that was not done. This is the tree now."
_WEARS_OUT = "A test wears out as edits are tuned to it, so confirm the policy on fresh rows."
_SEEN_BEFORE = (
    "The saved model seems to have learned from these test rows, so they flatter it. For a fair "
    "test, start again with a test table, or with no model."
)
_MAYBE_SEEN = "If the saved model was trained on them, they flatter its splits."
_NO_LARGER = "No further split is worth its leaf, so the tree has {leaves}."
_STILL_TESTED = (
    "The tree still tests {name}, in a split of your own or above one. Prune that to remove it."
)
_FILE_NAMES = {
    "model": "model.json",
    "script": "edits.py",
    "sql": "model.sql",
    "report": "report.html",
    "workbook": "gains.xlsx",
}


def script_path(output: Path) -> Path:
    return output.with_name(f"{output.stem}_edits.py")


class Session:
    """With `output`, every change is saved there at once, with the script beside it."""

    def __init__(
        self,
        origin: Origin,
        model: Model,
        tables: tuple[Any, Any, Any],
        bare: bool,
        output: Path | None,
    ) -> None:
        """`tables` are all the rows, the training rows, and any test rows."""
        self._origin = origin
        self._whole, training, self._test_table = tables
        self._output = output
        self._reading = {
            name: each for name, each in origin.reading.items() if name in READ_OPTIONS
        }
        self._editor = Editor(model.fitted, training, **origin.reading)
        self._test = None
        if self._test_table is not None:
            schema = self._editor.rows.schema
            every_column = range(len(schema.columns))
            self._test = encode_labelled(self._test_table, schema, every_column, self._reading)
        first = Step(model.fitted)
        self._history = History(first)
        if bare and model.n_leaves > 1:
            self._history = History(self._edited([{"node": 0, "prune": True}])[0])
        self._start = self._view = TreeView(
            self._history.current.fitted, self._editor.rows, self._test
        )
        self._selected: SelectedNode | None = None
        self._recounts = False
        self._lock = threading.Lock()
        self._keep()

    @property
    def model(self) -> Model:
        fitted = self._history.current.fitted
        model = Model(fitted, training=narrowed(self._editor.rows, fitted))
        model._tested = self._current().tested
        return model

    @property
    def script(self) -> str:
        return script_of(self._origin, self._history.edits, self._recounts)

    def answer(self, body: bytes | str) -> bytes:
        """From JSON to JSON. A refusal has an `error`, and changes nothing."""
        with self._lock:
            try:
                reply = self._reply(msgspec.json.decode(body, type=asked.AnyRequest))
            except (GaintreeError, msgspec.DecodeError) as refusal:
                reply = {"error": str(refusal).replace("`", "")}
            return msgspec.json.encode(reply, enc_hook=lambda number: number.item())

    def _reply(self, request: asked.AnyRequest) -> dict[str, Any]:
        if isinstance(request, asked.Show):
            return self._state(request.node)
        if request.version != self._history.version:
            return self._state(0) | {"error": _OUT_OF_DATE}
        fitted = self._history.current.fitted
        check_node(fitted, request.node)
        if not 0 <= getattr(request, "column", 0) < max(len(fitted.schema.columns), 1):
            raise GaintreeError("There is no such column.")
        match request:
            case asked.Select():
                return {"node": self._node(request.node)}
            case asked.Choose():
                selected = self._selection(request.node)
                drafting = selected.drafting(request.column)
                draft = drafting.like(selected.conditions_on(request.column, request.branches))
                return {"chart": drafting.chart(), "preview": drafting.preview(draft)}
            case asked.Preview():
                drafting = self._selection(request.node).drafting(request.column)
                return {"preview": drafting.preview(request.draft)}
            case asked.Download():
                content = base64.b64encode(self._file(request.what)).decode()
                return {"file": {"name": _FILE_NAMES[request.what], "content": content}}
        notes = self._change(request)
        node = request.node
        if isinstance(request, asked.Undo | asked.Redo | asked.Resize | asked.Restrict):
            # These can renumber any node, so the selection follows its segment, or one above.
            path = fitted.tree.path(node)
            node = max(
                same_segments(fitted, path, self._history.current.fitted).values(), default=0
            )
        return self._state(node) | {"notes": notes + self._keep()}

    def _change(self, request: asked.Change) -> list[str]:
        """Returns what the user should be told."""
        history = self._history
        edit: dict[str, Any] = {"node": request.node}
        match request:
            case asked.Undo():
                history.undo()
                return []
            case asked.Redo():
                history.redo()
                return []
            case asked.Recount():
                self._recounts = request.on_all_rows and self._origin.holds_out
                return []
            case asked.Split():
                edit["split"] = (
                    self._selection(request.node).drafting(request.column).text(request.draft)
                )
            case asked.Prune():
                edit["prune"] = True
            case asked.Grow():
                edit |= {"regrow": True, "max_depth": request.levels}
            case asked.Resize():
                edit = {"node": 0, "regrow": True, "max_leaves": request.leaves}
            case asked.Name():
                edit["name"] = request.text
            case asked.Decide():
                edit["predict"] = request.text
            case asked.Restrict():
                return self._restrict(request)
        step, notes = self._edited(
            [{name: each for name, each in edit.items() if each is not None}]
        )
        history.add(step)
        n_leaves = step.fitted.tree.n_leaves
        if isinstance(request, asked.Resize) and n_leaves < request.leaves:
            notes.append(_NO_LARGER.format(leaves=counted(n_leaves, "leaf", "leaves")))
        return notes

    def _restrict(self, request: asked.Restrict) -> list[str]:
        before = self._history.current.fitted
        step, notes = self._edited(edits_to_restrict(before, request.column, request.way))
        self._history.add(step)
        if step.fitted.recipe.monotone != before.recipe.monotone:
            notes += Figures(step.fitted).pooling_remarks()
        if request.way == "ignored" and request.column in step.fitted.used_columns:
            notes.append(_STILL_TESTED.format(name=before.schema.columns[request.column].name))
        return notes

    def _edited(self, edits: Sequence[dict[str, Any]]) -> tuple[Step, list[str]]:
        fitted = self._history.current.fitted
        told: list[str] = []
        for edit in edits:
            request = Request(**edit)
            request.check(fitted)
            fitted, notes = self._editor.edited(fitted, request)
            # Among several edits, one that changes nothing is no news.
            told += [str(note) for note in notes if len(edits) == 1 or note.kind != "same-tree"]
        return Step(fitted, tuple(edits)), [text.replace("`", "") for text in dict.fromkeys(told)]

    def _keep(self) -> list[str]:
        """Save the model and the script. A failure is told, and the edit stands."""
        if self._output:
            try:
                write_bytes(self._output, self._file("model"))
                write_bytes(script_path(self._output), self._file("script"))
            except (GaintreeError, OSError) as failure:
                return [f"This could not be saved, so download the model. {failure}"]
        return []

    def _file(self, what: str) -> bytes:
        """The report and the workbook are never recounted, so that their test stays one."""
        if what == "script":
            return self.script.encode()
        if what == "report":
            reading = {} if self._test_table is None else self._reading
            return self.model.report(self._test_table, **reading).html.encode()
        if what == "workbook":
            file = io.BytesIO()
            self.model.rules()._write_workbook(file)
            return file.getvalue()
        model = Model(self._history.current.fitted)
        if self._recounts:
            model = model.refit(self._whole, **self._origin.reading)
        return model.to_sql().encode() if what == "sql" else serialization.dumps(model.fitted)

    def _current(self) -> TreeView:
        fitted = self._history.current.fitted
        if self._view.fitted is not fitted:
            self._view = TreeView(fitted, self._editor.rows, self._test)
        return self._view

    def _selection(self, node: int) -> SelectedNode:
        fitted = self._history.current.fitted
        if not (self._selected and self._selected.fitted is fitted and self._selected.node == node):
            self._selected = SelectedNode(self._editor, self._test, fitted, node)
        return self._selected

    def _node(self, node: int) -> dict[str, Any]:
        view = self._current()
        rows = []
        if view.fitted.rows[node]:
            selected = self._selection(node)
            rows = candidate_rows(view, selected.searched, selected.candidates)
        allowed = [row for row in rows if row["column"] not in view.fitted.recipe.barred]
        return view.node(node) | {"candidates": allowed}

    def _state(self, node: int) -> dict[str, Any]:
        history = self._history
        fitted = history.current.fitted
        ways = dict(fitted.recipe.monotone) | dict.fromkeys(fitted.recipe.barred, "ignored")
        can_constrain = fitted.recipe.is_binary and len(fitted.schema.label.classes) <= 2
        columns = [
            {
                "name": column.name,
                "way": ways.get(at, "free"),
                "isOrdered": can_constrain and column.kind != "category",
            }
            for at, column in enumerate(fitted.schema.columns)
        ]
        state = {
            "version": history.version,
            "canUndo": history.can_undo,
            "canRedo": history.can_redo,
            "columns": columns,
            "leftOut": list(fitted.schema.left_out.items()),
            "about": self._about_rows(),
            "canRecount": self._origin.holds_out,
            "recounts": self._recounts,
            "saved": self._output
            and f"Every change is saved to {self._output.name}, with the "
            f"script {script_path(self._output).name}.",
        }
        tree = self._current().whole(self._start)
        return {
            "tree": state | tree,
            "node": self._node(node if 0 <= node < fitted.tree.n_nodes else 0),
        }

    def _about_rows(self) -> str:
        view = self._start
        training = counted(view.fitted.total_rows, "training row")
        if view.tested is None:
            return f"{training}: too few to set any aside, so every figure flatters the tree."
        n_tested = view.tested.figures.fitted.total_rows
        test = counted(n_tested, "test row")
        if not self._origin.holds_out:
            return f"{training} and {test}. {_WEARS_OUT}"
        schema = view.fitted.schema
        how = "set aside at random"
        if schema.time:
            how = f"the latest by {schema.time}"
        elif schema.group:
            how = f"set aside by {schema.group}"
        warning = _WEARS_OUT
        if self._origin.model_rows == view.fitted.total_rows + n_tested:
            warning = _SEEN_BEFORE
        elif self._origin.model is not None:
            warning = f"{_MAYBE_SEEN} {_WEARS_OUT}"
        return f"{training} and {test}, {how}. {warning}"
