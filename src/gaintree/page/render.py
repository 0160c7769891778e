"""Puts the page together from its templates, style sheet and scripts."""

import base64
import hashlib
from collections.abc import Iterable
from datetime import date
from functools import cache
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from gaintree import __version__, display
from gaintree.display import figure
from gaintree.evaluation.changes import period_text
from gaintree.evaluation.check import Check
from gaintree.evaluation.layout import method_text
from gaintree.evaluation.result import Evaluation
from gaintree.evaluation.sizes import accuracy_by_size
from gaintree.explain import document
from gaintree.explain.paths import clauses_of
from gaintree.explain.steps import work_steps
from gaintree.export.svg.captions import Captions
from gaintree.export.svg.typography import legible
from gaintree.options import Options
from gaintree.page import charts, findings, form, pagination
from gaintree.page.node_details import picture_data
from gaintree.page.redaction import redacted_notes, redacted_scores
from gaintree.schema.dataset import Dataset
from gaintree.tree.edit_wording import edit_lines
from gaintree.tree.fitted import Fitted
from gaintree.tree.recipe import CLASSROOM_ROWS
from gaintree.tree.wording import class_name

_SCRIPTS = ("route.js", "picture.js", "form.js", "controls.js")
_MOST_LEVELS = 12
_MOST_LEVELS_IN_RULES = 200


def render_page(
    fitted: Fitted,
    dataset: Dataset | None,
    options: Options | None,
    evaluation: Evaluation | None,
    steps: bool | None = None,
    recounted: Fitted | None = None,
    title: str | None = None,
    check: Check | None = None,
) -> str:
    """One offline HTML file.

    Scores by size and the worked steps need the training rows and options. Unless `steps` says
    otherwise, only a textbook algorithm has steps. `recounted` is the tree with the counts of a
    new table, and `check` compares that with training. They then lead the page.
    """
    trained = Captions(fitted, title=title, beside=check._now if check else None)
    scores = redacted_scores(fitted, evaluation)
    latest = Captions(recounted) if recounted else trained
    groups = findings.notable_groups(latest)
    rules = findings.listed_rules(latest)
    is_textbook = fitted.recipe.textbook
    steps = is_textbook if steps is None else steps
    sizes = []
    working = None
    # Growing again from the recipe says nothing about a tree that has been edited since.
    if dataset is not None and options is not None and not fitted.edits:
        sizes = accuracy_by_size(dataset, options) if scores else []
        if steps and fitted.recipe.effort == "normal":
            n_named = dataset.n_rows * (is_textbook and dataset.n_rows <= CLASSROOM_ROWS)
            working = work_steps(dataset, options, row_names=[str(n + 1) for n in range(n_named)])
    return _rendered(
        "report.html",
        **_tree_fields(trained, [*rules, *groups]),
        title=trained.title(),
        latest=latest,
        rescored=recounted is not None,
        check=check,
        findings=findings,
        groups=groups,
        rules=rules,
        whole_conditions=_conditions(fitted, rules, _MOST_LEVELS_IN_RULES),
        scores=scores,
        sizes=sizes,
        notes=redacted_notes(fitted, evaluation),
        settings=fitted.recipe.as_options(),
        edits=edit_lines(fitted),
        has_rows=dataset is not None,
        wants_steps=steps,
        steps=working,
    )


def render_check(check: Check) -> str:
    """The page of a check. That of a list of rules has no tree."""
    fitted = check._then.fitted
    fields: dict[str, Any] = {"fitted": fitted, "captions": None, "data": None}
    if isinstance(fitted, Fitted):
        fields = _tree_fields(Captions(fitted, beside=check._now), [])
    title = f"Does the model of {fitted.schema.label.name} still hold?"
    return _rendered("check.html", **fields, title=title, check=check, today=date.today())


def _tree_fields(captions: Captions, other_nodes: list[int]) -> dict[str, Any]:
    fitted = captions.fitted
    picture = pagination.screen_picture(captions)
    fields = form.fields(fitted)
    conditions = _conditions(fitted, [*picture.sizes, *other_nodes], _MOST_LEVELS)
    return {
        "fitted": fitted,
        "captions": captions,
        "picture": picture,
        "printed": pagination.printed_tree(captions),
        "conditions": conditions,
        "fields": fields,
        "data": {
            "classes": captions.classes,
            "picture": picture_data(picture, conditions),
            "routing": form.routing_data(captions) if fields else None,
        },
    }


def _conditions(fitted: Fitted, nodes: Iterable[int], most_levels: int) -> dict[int, list[str]]:
    return {
        node: [clause.phrase.with_symbols for clause in clauses]
        for node, clauses in clauses_of(fitted, nodes, most_levels)
    }


def _rendered(template: str, **fields: Any) -> str:
    script = "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
    return (
        _templates()
        .get_template(template)
        .render(
            version=__version__,
            style=Markup(document.STYLE + _asset("page.css") + _asset("print.css")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            charts=charts,
            **fields,
        )
    )


def _asset(name: str) -> str:
    return (resources.files("gaintree.page") / "assets" / name).read_text(encoding="utf-8")


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gaintree.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: legible(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    for name in ("amount", "counted", "exact_number", "first_few", "percent", "series", "times"):
        environment.filters[name] = getattr(display, name)
    for wording in (class_name, figure, method_text, period_text):
        environment.filters[wording.__name__] = wording
    return environment
