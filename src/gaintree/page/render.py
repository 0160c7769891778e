"""Puts the page together from its template, style sheet and scripts."""

import base64
import hashlib
import heapq
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from gaintree import __version__, display
from gaintree.evaluation.layout import figure, method_text
from gaintree.evaluation.result import Evaluation
from gaintree.evaluation.sizes import accuracy_by_size
from gaintree.explain import document
from gaintree.explain.paths import clauses_of
from gaintree.explain.rules import RuleList
from gaintree.export.svg.captions import with_symbols
from gaintree.export.svg.typography import legible
from gaintree.options import Options
from gaintree.page import charts, details, findings, form, preparation
from gaintree.page import redaction as discretion
from gaintree.page.opening import opening_picture
from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import Fitted
from gaintree.tree.wording import class_name

_FOLDER = Path(__file__).parent
_SCRIPTS = ("route.js", "picture.js", "page.js")

# Limits that keep the page of any tree quick to open. The page says when one cuts it short.
_MOST_RULES = 1500
_MOST_LEVELS = 12


def render_page(
    fitted: Fitted, dataset: Dataset | None, options: Options | None, evaluation: Evaluation | None
) -> str:
    """One offline HTML file. Accuracy by size and the worked steps need the rows and options."""
    picture, rules = opening_picture(fitted), list(RuleList(fitted))
    captions = picture.captions
    groups = findings.notable_groups(captions, rules)
    listed = heapq.nlargest(_MOST_RULES, rules, key=lambda rule: rule.rows)
    if fitted.positive is not None:
        listed.sort(key=lambda rule: -rule.rate)
    worded = [*picture.sizes, *(rule.number for rule in [*listed, *(each.rule for each in groups)])]
    conditions = {
        node: [with_symbols(*clause) for clause in clauses]
        for node, clauses in clauses_of(fitted, worded, _MOST_LEVELS)
    }
    withheld = discretion.withheld_levels(fitted, dataset)
    sizes, steps = [], None
    if dataset is not None and options is not None:
        sizes = accuracy_by_size(dataset, options) if evaluation else []
        steps = discretion.discreet_steps(dataset, options, withheld)
    script = "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
    return _template().render(
        version=__version__,
        style=Markup(document.STYLE + _asset("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        fitted=fitted,
        captions=captions,
        picture=picture,
        findings=findings.findings(captions, rules, evaluation),
        groups=groups,
        rules=listed,
        conditions=conditions,
        fields=form.fields(fitted) if form.has_form(fitted) else [],
        evaluation=evaluation,
        gains_chart=evaluation and evaluation.gains and charts.gains_chart(evaluation.gains),
        size_chart=len(sizes) > 1 and charts.size_chart(sizes, fitted.tree.n_leaves),
        columns=preparation.column_rows(fitted),
        notes=preparation.notes(fitted, evaluation.notes if evaluation else ()),
        settings=preparation.settings(fitted),
        has_rows=dataset is not None,
        steps=steps,
        data={
            "classes": captions.classes,
            "picture": details.picture_data(picture, conditions, withheld),
            "routing": form.routing_data(fitted) if form.has_form(fitted) else None,
        },
    )


def _asset(name: str) -> str:
    return (_FOLDER / "assets" / name).read_text(encoding="utf-8")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: legible(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    wording = (display.amount, display.counted, display.percent, display.times)
    environment.filters |= {
        each.__name__: each for each in (*wording, class_name, figure, method_text)
    }
    return environment.get_template("page.html")
