"""A model, or one node of it, in words: what surrounds the text tree."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.display import (
    aligned,
    amount,
    clauses,
    counted,
    first_few,
    percent,
    printable,
    sentences,
    series,
)
from gaintree.explain.figures import Figures
from gaintree.explain.targets.kinds import kind_of
from gaintree.export.folding import View
from gaintree.export.text.outline import node_outline
from gaintree.export.text.tree import BOLD, COOL, DIM, Look, bar, to_text
from gaintree.language import tr
from gaintree.tree.edit_wording import edit_lines
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import LEAF

_MOST_RANKED = 10
_KINDS = {
    "number": "{n:,} numeric",
    "category": "{n:,} categorical",
    "ordered": "{n:,} ordered",
    "date": "{n:,} of dates",
    "datetime": "{n:,} of dates and times",
    "time": "{n:,} of times of day",
}
_GAIN_UNITS = {"gini": "Gini", "error": "errors"}
_SCORES = {
    "gain-less-cost": "the gain less the cost of searching the column",
    "gain-per-branch": "the gain per branch",
    "gain-ratio": "the gain ratio",
    "p-value": "minus the decimal logarithm of the adjusted p-value",
}


def model_text(fitted: Fitted, view: View, look: Look, way_to_all: str) -> str:
    """What was read, the tree, its edits, and which columns matter."""
    parts = [_what_was_read(fitted, look), _tree(fitted, view, look, way_to_all)]
    if edits := [f"  {printable(line)}" for line in edit_lines(fitted)]:
        parts.append("\n".join([look.paint(tr("Edits"), BOLD), *edits]))
    if fitted.used_columns:
        parts.append(_importances(fitted, look))
    return "\n\n".join(parts)


def node_text(fitted: Fitted, view: View, look: Look, way_to_all: str) -> str:
    """The rule, counts and runner-up splits of the view's root, and the tree below it."""
    at = view.root
    figures = Figures(fitted)
    node = node_outline(fitted, View(fitted.tree, at, depth=0))
    label = fitted.schema.label.name
    title = f"Node {at}{f' [{name}]' if (name := node['name']) else ''}: {figures.size(at)}"
    rule = [f"  {printable(each)}" for each in node["rule"] or ["all rows"]]
    parts = ["\n".join([look.paint(printable(title), BOLD), *rule])]
    if figures.is_numeric or (figures.share[at] and not figures.has_figures[at]):
        parts.append(printable(f"{label}: {figures.distribution(at)}."))
    else:
        heading = (label, "weight" if figures.is_weighted else "rows", "share", "probability")
        shares = fitted.counts[at] / (fitted.tree.weight[at] or 1)
        rows = zip(figures.classes, fitted.counts[at], shares, fitted.outputs[at], strict=True)
        counts = [(name, amount(n), figures.number(s), f"{p:.3f}") for name, n, s, p in rows]
        parts.append(_table([heading, *counts], (1, 2, 3), look))
    if splits := [each for each in (node["split"], *node["runners_up"]) if each]:
        about = "The split, then its runners-up" if node["split"] else "Splits that were not made"
        parts.append(splits_text(fitted, about, splits, look))
    if fitted.tree.column[at] == LEAF:
        ending = f"A leaf. It predicts {figures.prediction(at)}. {figures.caveat}"
        return "\n\n".join([*parts, printable(ending.rstrip())])
    return "\n\n".join([*parts, _tree(fitted, view, look, way_to_all)])


def splits_text(fitted: Fitted, title: str, splits: Sequence[dict[str, Any]], look: Look) -> str:
    """A table of splits, each as `node_outline` gives it."""
    criterion = fitted.recipe.criterion
    if criterion == "poisson":
        criterion = fitted.recipe.selection
    words = kind_of(fitted.schema.label).WORDS
    unit = words.gain_unit or _GAIN_UNITS.get(criterion, "bits")
    key = f"gain: in {unit} per row"
    shown = ["gain"]
    if criterion in _SCORES and any(each["score"] is not None for each in splits):
        key = f"ranked by score: {_SCORES[criterion]}; {key}"
        shown = ["score", "gain"]
    rows = [("column", *shown, "branches", "first branch")]
    for each in splits:
        scores = np.array([each[name] for name in shown], np.float64)
        figures = ("" if np.isnan(x) else f"{x:,{words.gain_format}}" for x in scores)
        branch = (each["first_branch"] or "(values not saved)") + " (imposed)" * each.get(
            "imposed", 0
        )
        rows.append((each["column"], *figures, str(each["branches"]), branch))
    return f"{look.paint(title, BOLD)} ({key})\n{_table(rows, range(1, len(shown) + 2), look)}"


def _what_was_read(fitted: Fitted, look: Look) -> str:
    schema = fitted.schema
    figures = Figures(fitted)
    algorithm = fitted.recipe.algorithm
    leaves = counted(fitted.tree.n_leaves, "leaf", "leaves")
    title = "{target}: a tree of {leaves} ({algorithm})"
    if not fitted.used_columns and fitted.suits_a_textbook_learner:
        title += ". For so few rows, use a textbook algorithm: --algorithm {textbook}."
    textbook = "cart --pruning none" if figures.is_numeric else series(["id3", "c45"], "or")
    title = tr(
        title, target=schema.label.name, leaves=leaves, algorithm=algorithm, textbook=textbook
    )
    kinds = Counter[str](column.kind for column in schema.columns)
    typed = clauses(tr(word, n=kinds[kind]) for kind, word in _KINDS.items() if kinds[kind])
    roles = {"counted by {name}": schema.count, "weighted by {name}": schema.weight}
    by = clauses(tr(role, name=name) for role, name in roles.items() if name)
    rows = f"{figures.size(0)} ({by})" if by else figures.size(0)
    learned = "Learned from {rows} and {columns}" + (": {kinds}." if typed else ".")
    lines = [tr(learned, rows=rows, columns=counted(len(schema.columns), "column"), kinds=typed)]
    lines.append(figures.kind.introduction(figures))
    if schema.left_out:
        lines.append(tr("Left out: {names}.", names=first_few(list(schema.left_out))))
    return "\n".join([look.paint(printable(title), BOLD), *map(printable, lines)])


def _tree(fitted: Fitted, view: View, look: Look, way_to_all: str) -> str:
    text = to_text(fitted, view, look)
    tree = fitted.tree
    nodes = view.nodes()
    n_shown = np.count_nonzero(tree.column[nodes] == LEAF)
    n_leaves = view.leaves_below[view.root]
    if n_shown < n_leaves:
        folded = tr(
            "Folded: {hidden:,} of {n:,} leaves are hidden.", hidden=n_leaves - n_shown, n=n_leaves
        )
        return f"{text}\n{sentences([folded, way_to_all])}"
    may_be_cut = view.most_levels and len(tree.edges.levels) > view.most_levels
    if may_be_cut and text != to_text(fitted, replace(view, most_levels=None), look):
        return f"{text}\n" + sentences([tr("Long lists of values are cut short."), way_to_all])
    return text


def _importances(fitted: Fitted, look: Look) -> str:
    ranked = list(fitted.importances.items())
    top = ranked[:_MOST_RANKED]
    rows = aligned([(printable(name), percent(share)) for name, share in top], right=[1])
    lines = [look.paint(tr("Columns that matter"), BOLD) + tr(" (share of the splits' gain)")]
    for row, (_, share) in zip(rows, top, strict=True):
        lines.append(f"  {row}  {look.paint(bar(2 * share), COOL)}".rstrip())
    if len(ranked) > len(top):
        lines.append(look.paint("  " + tr("and {n:,} more", n=len(ranked) - len(top)), DIM))
    return "\n".join(lines)


def _table(rows: Sequence[Sequence[str]], right: Sequence[int], look: Look) -> str:
    heading, *lines = aligned([["", *map(printable, row)] for row in rows], [k + 1 for k in right])
    return "\n".join([look.paint(heading, DIM), *lines])
