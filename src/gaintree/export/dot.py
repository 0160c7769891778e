"""The tree in Graphviz's DOT language."""

from gaintree.export.svg.captions import Captions, takes_new_values
from gaintree.export.svg.shapes import BORDER, INK, tint
from gaintree.export.svg.typography import legible, wrap
from gaintree.tree.conditions import Condition, walk_conditions
from gaintree.tree.fitted import Fitted

_MOST_LEVELS = 12
# Graphviz refuses a quoted string of more than 16,384 bytes.
_MOST_LINES = 8


def to_dot(fitted: Fitted) -> str:
    tree, captions = fitted.tree, Captions(fitted)
    title = _quoted(captions.title(), captions.subtitle(), width=900)
    lines = [
        "digraph tree {",
        f'  graph [rankdir=LR, ordering=out, labelloc=t, fontname="Helvetica", label={title}];',
        f'  node [shape=box, style="rounded,filled", fillcolor=white, color="{BORDER}", '
        f'fontcolor="{INK}", fontname="Helvetica"];',
        f'  edge [arrowhead=none, color="{BORDER}", fontname="Helvetica"];',
    ]
    for node, condition, _ in walk_conditions(tree):
        lines.append(f"  {node} [{_node_look(captions, node)}];")
        if condition:
            label = _edge_label(captions, condition)
            width = max(1, 10 * tree.weight[node] / tree.weight[0])
            lines.append(f"  {tree.parent[node]} -> {node} [label={label}, penwidth={width:.1f}];")
    return "\n".join([*lines, "}", ""])


def _node_look(captions: Captions, node: int) -> str:
    headline = captions.headline(node)
    if captions.tree.n_children[node]:
        return f"label={_quoted(captions.column(node), headline, captions.rows(node))}"
    colour = captions.colours[captions.predicted(node)]
    label = _quoted(headline, captions.support(node), captions.verdict(node))
    return f'label={label}, color="{colour}", fillcolor="{tint(colour, 0.2)}"'


def _edge_label(captions: Captions, condition: Condition) -> str:
    also = ["blanks"] * condition.missing + ["new values"] * takes_new_values(condition)
    remark = [f"({' and '.join(also)} go here)"] if also else []
    return _quoted(captions.branch(condition, _MOST_LEVELS), *remark)


def _quoted(*texts: str, width: int = 300) -> str:
    """A label with a line or more for each text. Graphviz reads escapes and HTML entities."""
    lines = (line for text in texts for line in wrap(legible(text), 14, width, _MOST_LINES))
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
