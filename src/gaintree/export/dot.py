"""The tree in Graphviz's DOT language."""

from gaintree.export.svg.captions import Captions
from gaintree.export.svg.shapes import BORDER, INK
from gaintree.export.svg.typography import legible, wrap
from gaintree.tree.conditions import walk_conditions
from gaintree.tree.fitted import Fitted

_MOST_LEVELS = 12
# Graphviz refuses a quoted string of more than 16,384 bytes.
_MOST_LINES = 8


def to_dot(fitted: Fitted, marks: bool = False, title: str | None = None) -> str:
    """`marks` says at every split where blanks and new values go."""
    tree = fitted.tree
    captions = Captions(fitted, marks, title)
    label = _quoted(captions.title(), captions.subtitle(), captions.caveat, width=900)
    lines = [
        "digraph tree {",
        f'  graph [rankdir=LR, ordering=out, labelloc=t, fontname="Helvetica", label={label}];',
        f'  node [shape=box, style="rounded,filled", fillcolor=white, color="{BORDER}", '
        f'fontcolor="{INK}", fontname="Helvetica"];',
        f'  edge [arrowhead=none, color="{BORDER}", fontname="Helvetica"];',
    ]
    for node, condition, _ in walk_conditions(tree):
        lines.append(f"  {node} [{_node_look(captions, node)}];")
        if condition:
            label = _quoted(captions.branch(condition, _MOST_LEVELS), *captions.marks(condition))
            width = max(1, 10 * captions.share[node] * captions.has_figures[node])
            lines.append(f"  {tree.parent[node]} -> {node} [label={label}, penwidth={width:.1f}];")
    return "\n".join([*lines, "}", ""])


def _node_look(captions: Captions, node: int) -> str:
    name = captions.name(node)
    headline = captions.headline(node)
    if captions.tree.n_children[node]:
        return f"label={_quoted(captions.column(node), name, headline, captions.size(node))}"
    figures = captions.support(node), captions.spread(node), captions.verdict(node)
    dashes = ', style="rounded,dashed"' * (not captions.share[node])
    return f'label={_quoted(name, headline, *figures)}, fillcolor="{captions.shade(node)}"{dashes}'


def _quoted(*texts: str, width: int = 300) -> str:
    """A label with a line or more for each text. Graphviz reads escapes and HTML entities."""
    lines = (x for text in texts if text for x in wrap(legible(text), 14, width, _MOST_LINES))
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
