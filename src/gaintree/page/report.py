"""The page as users hold it, and what goes into it for a model that is already trained."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from os import PathLike
from typing import Any

from gaintree.atomic import PathName, check_writable, write_text
from gaintree.errors import GaintreeError
from gaintree.evaluation.check import Check
from gaintree.evaluation.cross_validation import estimate
from gaintree.evaluation.drift import compare_with_training
from gaintree.evaluation.holdout import score_rows
from gaintree.evaluation.observation import observe
from gaintree.evaluation.result import Evaluation
from gaintree.explain.figures import Figures
from gaintree.explain.tested import lone_rows_note, without_lone_rows
from gaintree.io.folders import all_files
from gaintree.io.options import READ_OPTIONS
from gaintree.learn.editing.counting import recount, recount_privately
from gaintree.notes import Note, tell
from gaintree.options import Options
from gaintree.page.render import render_page
from gaintree.schema.dataset import Dataset
from gaintree.schema.encoder import encode_labelled
from gaintree.schema.frames.table import InputTable, open_table
from gaintree.tree.fitted import Fitted

_MOST_MONTHS = 36


@dataclass(frozen=True, repr=False)
class Report:
    """One offline HTML page. A notebook shows it in place.

    Examples
    --------
    >>> import gaintree
    >>> gaintree.report("examples/churn.csv", "churn").html.strip()[:15]
    '<!doctype html>'
    """

    html: str
    inputs: tuple[PathName, ...] = ()  # files that saving must not replace

    def save(self, path: PathName) -> None:
        """Write the page. The file appears whole or not at all.

        Parameters
        ----------
        path : str or path
            Where to write it.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.report("examples/churn.csv", "churn").save("churn.html")
        """
        check_writable(path, self.inputs)
        write_text(path, self.html)

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and script apart from the notebook's.
        return (
            '<iframe title="gaintree report" sandbox="allow-scripts allow-downloads" '
            f'style="width:100%;height:800px;border:0" srcdoc="{escape(self.html)}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<gaintree report of {len(self.html.encode()) // 1000:,} kB; save(path) writes it>"


def checked_inputs(path: PathName | None, *sources: Any) -> tuple[PathName, ...]:
    """The sources that are files. Fails now if the page could not be written to `path`."""
    inputs = tuple(all_files(each for each in sources if isinstance(each, str | PathLike)))
    if path is not None:
        check_writable(path, inputs)
    return inputs


def finished(html: str, inputs: tuple[PathName, ...], path: PathName | None) -> Report:
    report = Report(html, inputs)
    if path is not None:
        report.save(path)
    return report


def _checked(fitted: Fitted, table: InputTable, reading: Options) -> Check:
    """By month too, if the table has one column of dates that makes a few of them."""

    def checked(by: str | None) -> Check:
        observed = partial(observe, fitted, reading, by, None, data=table)
        return compare_with_training(fitted, observed, reading, lists_periods=False)

    if not _tests_a_date(fitted):
        with suppress(GaintreeError):
            by_month = checked("month")
            if 1 < len(by_month.periods) <= _MOST_MONTHS:
                return by_month
    return checked(None)


def _tests_a_date(fitted: Fitted) -> bool:
    """Then each month's rows fall in few rules, which is no change."""
    return any(fitted.schema.columns[at].kind in ("date", "datetime") for at in fitted.used_columns)


def _scores(fitted: Fitted, rows: Dataset, reading: Options) -> Evaluation:
    """Their totals, less the rules' own, must not give the figures of a few cases."""
    scores = score_rows(fitted, rows, None).evaluation(fitted, reading)
    shown = without_lone_rows(fitted, rows, Figures(recount(fitted, rows)))
    if shown is rows:
        return scores
    note = lone_rows_note("scores", rows.n_rows - shown.n_rows)
    private = score_rows(fitted, shown, None).evaluation(fitted, reading)
    return replace(private, notes=(*scores.notes, note))


def model_report(
    fitted: Fitted,
    training: Dataset | None,
    options: Options | None,
    data: Any,
    read_options: Mapping[str, Any],
    path: PathName | None,
    steps: bool | None = None,
    title: str | None = None,
) -> Report:
    """Scores come from `data` if it is given, else from the training rows if they are at hand."""
    reading = Options.from_keywords(read_options)
    for name in read_options:
        if name not in READ_OPTIONS:
            raise GaintreeError(f"`{name}` does not apply to a trained model. Leave it out.")
        if data is None:
            raise GaintreeError(f"`{name}` applies only to reading `data`.")
    inputs = checked_inputs(path, data)
    scores = None
    latest = None
    check = None
    if data is not None:
        cells = open_table(data, reading)
        table = encode_labelled(cells, fitted.schema, fitted.used_columns, reading)
        scores = _scores(fitted, table, reading)
        tell(scores.notes)
        if all(note.kind != "training-table" for note in scores.notes) or fitted.stale:
            latest = recount_privately(fitted, table)
            check = None if fitted.stale else _checked(fitted, cells, reading)
        if check and check.evaluation:
            check = replace(check, evaluation=scores, notes=scores.notes)
    elif training is not None and fitted.edits:
        # Cross-validation would score the recipe, and not the tree as it was edited.
        scores = _scores(fitted, training, reading)
        lone = [note for note in scores.notes if note.kind == "lone-rows"]
        own = Note("training-table", "Scored on the training rows.")
        scores = replace(scores, notes=(own, *lone))
    elif training is not None and options is not None:
        scores = estimate(training, options, fitted)
    return finished(
        render_page(fitted, training, options, scores, steps, latest, title, check), inputs, path
    )
