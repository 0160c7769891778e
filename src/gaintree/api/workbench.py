"""Grow and edit a tree by clicking."""

import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any, Unpack

from gaintree.api.hold_out import hold_out
from gaintree.api.train import load, train
from gaintree.atomic import PathName, check_writable
from gaintree.errors import GaintreeError
from gaintree.evaluation.folds import TooFewError
from gaintree.evaluation.holdout import check_target
from gaintree.interactive.script import Origin
from gaintree.interactive.session import Session, script_path
from gaintree.io.options import READ_OPTIONS
from gaintree.keywords import TrainKeywords
from gaintree.model import Model, held_model
from gaintree.notes import tell
from gaintree.options import Options
from gaintree.schema.frames.table import is_path, open_table

# A smaller table is not divided: its test would say nothing, and its tree would suffer.
_FEWEST_ROWS = 40


class Workbench:
    """A tree being edited. A notebook shows it in place, and `serve` opens it in a browser."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._widget: Any = None

    @property
    def model(self) -> Model:
        """The current tree, counted on the training rows."""
        return self._session.model

    @property
    def script(self) -> str:
        """Python that repeats the edits."""
        return self._session.script

    def serve(self, port: int = 0, browser: bool = True) -> None:
        """Print the workbench's address, and answer there until Ctrl-C.

        Parameters
        ----------
        port : int
            By default, any that is free.
        browser : bool
            Whether to open the address too.
        """
        from gaintree.interactive.server import Server

        server = Server(self._session, port)
        print(f"The workbench is at {server.url}\nCtrl-C stops it.", flush=True)
        if browser:
            # A browser that runs in this terminal would not return until it was closed.
            Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.run()

    def _repr_mimebundle_(self, **settings: Any) -> Any:
        try:
            from gaintree.interactive.widget import Widget
        except ImportError:
            return {"text/plain": "A notebook needs anywidget: pip install 'gaintree[notebook]'"}
        self._widget = self._widget or Widget(self._session)
        return self._widget._repr_mimebundle_(**settings)


def workbench(
    data: Any,
    target: str | None = None,
    *,
    model: Any = None,
    test: Any = None,
    bare: bool = False,
    output: PathName | None = None,
    **options: Unpack[TrainKeywords],
) -> Workbench:
    """Open a tree for editing by clicking, with test figures at every node.

    Parameters
    ----------
    data : path or table
        A table that holds the target. It is held in memory.
    target : str, optional
        The column to predict. A `model` knows its own.
    model : Model or path, optional
        Start from this tree, recounted, and not from a new one.
    test : path or table, optional
        The test rows. By default, a quarter of `data` is set aside.
    bare : bool
        Start from the root alone.
    output : path, optional
        A new file. The model is saved there now and after every change, with the script of the
        edits beside it.
    **options
        Those of `train`; with `model`, only `ordered` and those for reading a file.

    Returns
    -------
    Workbench
        Its `model` is always the current tree.

    Examples
    --------
    >>> import gaintree
    >>> gaintree.workbench("examples/churn.csv", "churn", bare=True).model.n_leaves
    1
    """
    settings = Options.from_keywords(options)
    reading = {name: each for name, each in options.items() if name in (*READ_OPTIONS, "ordered")}
    if output is not None:
        output = Path(output)
        for path in (output, script_path(output)):
            check_writable(path)
            if path.exists():
                raise GaintreeError(
                    f"{path} exists, and may hold earlier work. Choose a new `output`. To go on "
                    "from a saved tree, give it as `model`."
                )
    start = None if model is None else _tree_of(model, target, [*options.keys() - reading.keys()])
    if start is None and not isinstance(target, str):
        raise GaintreeError("Name the column to predict in `target`, or give `model`.")

    parses = start is None and settings.lets_numbers_be_parsed
    whole = training = open_table(data, settings, parse_numbers=parses)
    tell(whole.notes)
    held = None if test is None else open_table(test, settings if is_path(test) else Options())
    if test is None and whole.n_rows >= _FEWEST_ROWS:
        with suppress(TooFewError):
            training, held = hold_out(whole, start or str(target), **options)
    model_rows = start.fitted.total_rows if start else None
    start = start.refit(training, **reading) if start else train(training, target, **options)
    origin = Origin(data, target, test, model, options, reading, training is not whole, model_rows)
    return Workbench(Session(origin, start, (whole, training, held), bare, output))


def _tree_of(model: Any, target: str | None, other_options: list[str]) -> Model:
    tree = load(model) if is_path(model) else held_model(model)
    if not isinstance(tree, Model):
        raise GaintreeError("The workbench edits a tree. Give the model that the rules came from.")
    if other_options:
        raise GaintreeError(
            f"`{other_options[0]}` does not apply to a trained model. Leave it out."
        )
    if target is not None:
        check_target(target, tree.fitted.schema.label.name)
    return tree
