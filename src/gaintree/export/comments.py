"""The comments in exported code."""

import gaintree
from gaintree.display import counted
from gaintree.tree.rule_list import Classifier, DecisionList
from gaintree.tree.wording import class_name

# Each ends in our own punctuation: a final backslash would join the next line to the comment.


def heading(fitted: Classifier) -> list[str]:
    if isinstance(fitted, DecisionList):
        model = f"an ordered list of {counted(len(fitted.rules), 'rule')}"
    else:
        size = counted(fitted.tree.n_leaves, "leaf", "leaves")
        model = f"a decision tree ({fitted.recipe.algorithm}, {size})"
    return [
        f"Predicts {fitted.schema.label.name} with {model}.",
        f"Written by gaintree {gaintree.__version__}.",
    ]


def outcome(fitted: Classifier, node: int) -> str:
    """'yes (0.951)'."""
    place = fitted.node_classes[node]
    name = class_name(fitted.schema.label.classes[place])
    return f"{name} ({fitted.outputs[node, place]:.3f})"
