"""A model, or one node of it, in words: what surrounds the text tree."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaintree.display import aligned, amount, counted, first_few, percent, printable
from gaintree.export.folding import View
from gaintree.export.text.outline import node_outline
from gaintree.export.text.tree import BOLD, COOL, DIM, Look, bar, to_text
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import LEAF
from gaintree.tree.wording import class_names

_MOST_RANKED = 10
_KINDS = {
    "number": "numeric",
    "category": "categorical",
    "ordered": "ordered",
    "date": "of dates",
    "datetime": "of dates and times",
}


def model_text(fitted: Fitted, view: View, look: Look, way_to_all: str) -> str:
    """What was read, the tree, and which columns matter."""
    parts = [_what_was_read(fitted, look), _tree(fitted, view, look, way_to_all)]
    if fitted.tree.n_leaves > 1:
        parts.append(_importances(fitted, look))
    return "\n\n".join(parts)


def node_text(fitted: Fitted, view: View, look: Look, way_to_all: str) -> str:
    """The rule, counts and runner-up splits of the view's root, and the tree below it."""
    node = node_outline(fitted, View(fitted.tree, view.root, depth=0))
    rule = "\n".join(f"  {printable(each)}" for each in node["rule"] or ["all rows"])
    counts = [
        (name, amount(count), percent(count / node["rows"]), f"{node['probabilities'][name]:.3f}")
        for name, count in node["counts"].items()
    ]
    parts = [
        look.paint(f"Node {view.root}: {counted(node['rows'], 'row')}", BOLD) + f"\n{rule}",
        _table(
            [(fitted.schema.label.name, "rows", "share", "probability"), *counts], (1, 2, 3), look
        ),
    ]
    splits = [
        (each["column"], f"{each['gain']:.4f}", str(each["branches"]), each["first_branch"])
        for each in ([node["split"]] if node["split"] else []) + node["runners_up"]
    ]
    if splits:
        title = "The split, then its runners-up" if node["split"] else "Splits that were not made"
        table = _table([("column", "gain", "branches", "first branch"), *splits], (1, 2), look)
        parts.append(f"{look.paint(title, BOLD)} (gain in bits per row)\n{table}")
    if fitted.tree.column[view.root] == LEAF:
        return "\n\n".join([*parts, printable(f"A leaf. It predicts {node['prediction']}.")])
    return "\n\n".join([*parts, _tree(fitted, view, look, way_to_all)])


def _what_was_read(fitted: Fitted, look: Look) -> str:
    schema, tree = fitted.schema, fitted.tree
    leaves = counted(tree.n_leaves, "leaf", "leaves")
    title = f"{schema.label.name}: a tree of {leaves} ({fitted.recipe.algorithm})"
    kinds = Counter[str](column.kind for column in schema.columns)
    typed = ", ".join(f"{kinds[kind]:,} {word}" for kind, word in _KINDS.items() if kinds[kind])
    rows = counted(tree.weight[0], "row") + (f" (by {schema.count})" if schema.count else "")
    names, shares = class_names(schema), tree.counts[0] / tree.weight[0]
    classes = [f"{names[k]} {percent(shares[k])}" for k in np.argsort(-shares, kind="stable")]
    lines = [
        f"Learned from {rows} and {counted(len(schema.columns), 'column')}"
        + (f": {typed}." if typed else "."),
        f"Classes: {first_few(classes)}.",
    ]
    if schema.left_out:
        lines.append(f"Left out: {first_few(list(schema.left_out))}.")
    return "\n".join([look.paint(printable(title), BOLD), *map(printable, lines)])


def _tree(fitted: Fitted, view: View, look: Look, way_to_all: str) -> str:
    text, tree, nodes = to_text(fitted, view, look), fitted.tree, view.nodes()
    n_shown, n_leaves = np.count_nonzero(tree.column[nodes] == LEAF), view.leaves_below[view.root]
    if n_shown < n_leaves:
        hidden = f"{n_leaves - n_shown:,} of {n_leaves:,} leaves are hidden"
        return f"{text}\nFolded: {hidden}. {way_to_all}"
    may_be_cut = view.most_levels and len(tree.edges.levels) > view.most_levels
    if may_be_cut and text != to_text(fitted, replace(view, most_levels=None), look):
        return f"{text}\nLong lists of values are cut short. {way_to_all}"
    return text


def _importances(fitted: Fitted, look: Look) -> str:
    ranked = list(fitted.importances.items())
    top = ranked[:_MOST_RANKED]
    rows = aligned([(printable(name), percent(share)) for name, share in top], right=[1])
    lines = [f"{look.paint('Columns that matter', BOLD)} (share of the information gained)"]
    for row, (_, share) in zip(rows, top, strict=True):
        lines.append(f"  {row}  {look.paint(bar(2 * share), COOL)}".rstrip())
    if len(ranked) > len(top):
        lines.append(look.paint(f"  and {len(ranked) - len(top):,} more", DIM))
    return "\n".join(lines)


def _table(rows: Sequence[Sequence[str]], right: Sequence[int], look: Look) -> str:
    heading, *lines = aligned([["", *map(printable, row)] for row in rows], [k + 1 for k in right])
    return "\n".join([look.paint(heading, DIM), *lines])
