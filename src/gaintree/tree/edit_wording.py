"""Words the log of edits from the tree as it is now."""

from collections.abc import Iterable

from gaintree.display import exact_number, series
from gaintree.language import tr
from gaintree.tree.conditions import path_conditions, shown_condition
from gaintree.tree.edits import Edit
from gaintree.tree.fitted import Fitted
from gaintree.tree.wording import all_of, class_names, describe


def segment_text(fitted: Fitted, node: int) -> str:
    """The conditions that lead to a node. The root has none."""
    conditions = path_conditions(fitted.tree, node)
    return all_of(describe(each, fitted.schema) for each in conditions)


def same_segments(old: Fitted, nodes: Iterable[int], new: Fitted) -> dict[int, int]:
    """For those of an old tree's nodes that a new tree has too, their numbers there."""
    texts = {node: segment_text(old, node) for node in nodes}
    found = {segment_text(new, node): node for node in range(new.tree.n_nodes * bool(texts))}
    return {node: found[text] for node, text in texts.items() if text in found}


def split_text(fitted: Fitted, node: int) -> str:
    """The conditions of a node's branches, but for the second of two. A leaf has none."""
    children = list(fitted.tree.children(node))
    shown = children[:1] if len(children) == 2 else children
    return "; ".join(describe(shown_condition(fitted.tree, each), fitted.schema) for each in shown)


def decision_text(fitted: Fitted, node: int) -> str:
    """Empty if the node has no decision of its own."""
    if node not in fitted.decisions:
        return ""
    classes = class_names(fitted.schema)
    decision = fitted.decisions[node]
    return classes[int(decision)] if classes else exact_number(decision)


def detail_text(fitted: Fitted, edit: Edit) -> str:
    """The imposed split, the name or the decision, if it still stands."""
    if edit.node is None or edit.replaced:
        return ""
    if edit.action == "split":
        return split_text(fitted, edit.node)
    if edit.action == "name":
        return fitted.names.get(edit.node, "")
    if edit.action == "decide":
        return decision_text(fitted, edit.node)
    return ""


def edit_lines(fitted: Fitted) -> list[str]:
    """A sentence for each edit, in order."""
    return [_sentence(fitted, edit) for edit in fitted.edits]


def _sentence(fitted: Fitted, edit: Edit) -> str:
    if edit.action == "refit":
        return tr("Recounted from new data.")
    if edit.action == "constrain":
        return tr("Changed the monotone constraints.")
    if edit.action == "bar":
        return _barred_text(fitted, edit)
    if edit.node is None:
        place = tr("an earlier segment")
    else:
        place = segment_text(fitted, edit.node) or tr("the root")
    detail = detail_text(fitted, edit)
    column = "" if edit.column is None else fitted.schema.columns[edit.column].name
    deed = tr(_deed(edit, bool(detail)), detail=detail, column=column)
    return tr("At {place}: {deed}.", place=place, deed=deed)


def _barred_text(fitted: Fitted, edit: Edit) -> str:
    names = [fitted.schema.columns[index].name for index in fitted.recipe.barred]
    if edit.replaced or not names:
        return tr("Changed the barred columns.")
    return tr("Barred {columns} from new splits.", columns=series(names))


def _deed(edit: Edit, has_detail: bool) -> str:
    if edit.action == "prune":
        return "pruned"
    if edit.action == "regrow":
        return "regrew the tree below"
    if edit.action == "decide":
        return "decided on {detail}" if has_detail else "changed the decision"
    if edit.action == "name":
        if has_detail:
            return "named the segment {detail!r}"
        if edit.node is None or edit.replaced:
            return "changed the name"
        return "removed the name"
    if has_detail:
        return "imposed the split {detail}"
    return "imposed a split" if edit.column is None else "imposed a split on {column}"
