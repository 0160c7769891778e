"""Puts the page together from its templates, style sheet and scripts."""

import base64
import hashlib
from functools import cache
from importlib import resources

import jinja2
from markupsafe import Markup

from gaintree import __version__, display
from gaintree.display import figure
from gaintree.evaluation.layout import method_text, stability_text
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


def render_page(
    fitted: Fitted,
    dataset: Dataset | None,
    options: Options | None,
    evaluation: Evaluation | None,
    steps: bool | None = None,
    recounted: Fitted | None = None,
    title: str | None = None,
) -> str:
    """One offline HTML file.

    Scores by size and the worked steps need the training rows and options. Unless `steps` says
    otherwise, only a textbook algorithm has steps. `recounted` is the tree with the counts of a
    new table, which then lead the page.
    """
    trained = Captions(fitted, title=title)
    scores = redacted_scores(fitted, evaluation)
    latest = Captions(recounted) if recounted else trained
    picture = pagination.screen_picture(trained)
    groups = findings.notable_groups(latest)
    rules = findings.listed_rules(latest)
    fields = form.fields(fitted)
    conditions = {
        node: [clause.phrase.with_symbols for clause in clauses]
        for node, clauses in clauses_of(fitted, [*picture.sizes, *rules, *groups], _MOST_LEVELS)
    }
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
    script = "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
    return _template().render(
        version=__version__,
        style=Markup(document.STYLE + _asset("page.css") + _asset("print.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        fitted=fitted,
        captions=trained,
        latest=latest,
        rescored=recounted is not None,
        picture=picture,
        printed=pagination.printed_pictures(trained),
        most_printed_nodes=pagination.MOST_PRINTED_NODES,
        findings=findings,
        groups=groups,
        rules=rules,
        conditions=conditions,
        fields=fields,
        scores=scores,
        sizes=sizes,
        charts=charts,
        notes=redacted_notes(fitted, evaluation),
        settings=fitted.recipe.as_options(),
        edits=edit_lines(fitted),
        has_rows=dataset is not None,
        wants_steps=steps,
        steps=working,
        data={
            "classes": trained.classes,
            "picture": picture_data(picture, conditions),
            "routing": form.routing_data(trained) if fields else None,
        },
    )


def _asset(name: str) -> str:
    return (resources.files("gaintree.page") / "assets" / name).read_text(encoding="utf-8")


@cache
def _template() -> jinja2.Template:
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
    for wording in (class_name, figure, method_text, stability_text):
        environment.filters[wording.__name__] = wording
    return environment.get_template("page.html")
