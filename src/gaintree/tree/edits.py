"""The log of a user's edits. It points at nodes, so it holds no value that the tree does not."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

Action = Literal["split", "prune", "regrow", "name", "refit", "decide", "constrain", "bar"]
_Index = Annotated[int, msgspec.Meta(ge=0)]
# The earlier action at the same node that each one replaces.
_REPLACES = {"split": "split", "prune": "split", "name": "name", "decide": "decide", "bar": "bar"}


class Edit(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One change that a user made to a trained tree."""

    action: Action
    node: _Index | None = None  # None for a refit, and once the node is gone
    column: _Index | None = None  # of an imposed split
    replaced: bool = False  # a later edit replaced it


def renumbered(edits: Iterable[Edit], numbers: Mapping[int, int]) -> tuple[Edit, ...]:
    """The log of a tree whose nodes have these new numbers. A node that has none is gone."""
    result = []
    for edit in edits:
        if edit.node is not None:
            edit = replace(edit, node=numbers.get(edit.node))
        result.append(edit)
    return tuple(result)


def logged(edits: Iterable[Edit], new: Edit) -> tuple[Edit, ...]:
    """The log with one more edit, and with what that replaces marked."""
    result = []
    for edit in edits:
        if edit.node == new.node and edit.action == _REPLACES.get(new.action):
            edit = replace(edit, replaced=True)
        result.append(edit)
    return (*result, new)
