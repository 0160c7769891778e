"""What exported code returns for a row that ends at each node, and the comments that say so."""

from typing import Any

import gaintree
from gaintree.display import counted, exact_number, printable
from gaintree.explain.outputs import output_names
from gaintree.tree.fitted import FittedModel
from gaintree.tree.wording import class_name, event_name


def answers(fitted: FittedModel) -> dict[str, list[Any]]:
    """By node: prediction, p_<class>... for classes, rule, and segment if any has a name."""
    label = fitted.schema.label
    first = fitted.first_number
    columns = fitted.outputs.T.tolist()
    if not label.is_numeric:
        columns.insert(0, [label.classes[place] for place in fitted.node_classes])
    found = dict(zip(output_names(fitted.schema), columns, strict=False))
    found["rule"] = list(range(first, first + len(fitted.outputs)))
    if fitted.names:
        found["segment"] = [fitted.name_of(node) or None for node in range(len(fitted.outputs))]
    return found


# Comments end in our own punctuation: a final backslash would join the next line to the comment.


def heading(fitted: FittedModel) -> str:
    size = len(fitted.ends)
    model = f"a decision tree ({fitted.recipe.algorithm}, {counted(size, 'leaf', 'leaves')})"
    if fitted.ordered:
        model = f"an ordered list of {counted(size, 'rule')}"
    target = printable(fitted.schema.label.name)
    label = fitted.schema.label
    if label.outcomes:
        target = f"the chance of {printable(event_name(label))} by {exact_number(label.horizon)}"
    elif label.has_exposure:
        target += f" per {printable(fitted.schema.exposure or 'unit of exposure')}"
    version = gaintree.__version__
    return f"Predicts {target} with {model}. Written by gaintree {version}."


def outcome(fitted: FittedModel, node: int) -> str:
    """'yes (0.951)', or the predicted number."""
    if fitted.schema.label.is_numeric:
        return f"{fitted.outputs[node, 0]:,.7g}"
    place = fitted.node_classes[node]
    name = class_name(fitted.schema.label.classes[place])
    return printable(f"{name} ({fitted.outputs[node, place]:.3f})")
