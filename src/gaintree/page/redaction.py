"""What the page keeps to itself, so that it is safe to mail."""

import re
from dataclasses import replace

import msgspec
import numpy as np

from gaintree.explain.steps import Steps, work_steps
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.schema.names import quoted
from gaintree.schema.schema import Schema
from gaintree.tree.fitted import Fitted

# For each column, the levels that are not to be named outside the tree's own conditions.
Withheld = list[set[int]]

# A long list of levels may be one of people's names, and so may a level that few rows hold.
_MOST_LEVELS_OF_UNTESTED = 12
_MOST_LEVELS_OF_TESTED = 60
_FEWEST_ROWS_OF_NAMED_LEVEL = 3
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def needed_levels(fitted: Fitted, column: int) -> list[int]:
    """A tested column's levels; of many, those that go some other way than a new value would."""
    tree, n_levels = fitted.tree, len(fitted.schema.columns[column].levels)
    if n_levels <= _MOST_LEVELS_OF_TESTED:
        return list(range(n_levels))
    listed = [
        tree.edges.levels_of(child)
        for node in np.flatnonzero(tree.column == column).tolist()
        for branch, child in enumerate(tree.children(node))
        if branch != tree.other[node]
    ]
    return np.unique(np.concatenate(listed)).tolist()


def withheld_levels(fitted: Fitted, dataset: Dataset | None) -> Withheld:
    """Without the rows there is no telling which levels are rare, so none is taken as common."""
    withheld = []
    for index, column in enumerate(fitted.schema.columns):
        named = []
        if index in fitted.used_columns:
            named = needed_levels(fitted, index)
        elif dataset is not None and 0 < len(column.levels) <= _MOST_LEVELS_OF_UNTESTED:
            rows = np.bincount(np.add(dataset.values[index], 1, dtype=np.intp), dataset.weights)[1:]
            named = np.flatnonzero(rows >= _FEWEST_ROWS_OF_NAMED_LEVEL).tolist()
        withheld.append(set(range(len(column.levels))).difference(named))
    return withheld


def discreet_steps(dataset: Dataset, options: Options, withheld: Withheld) -> Steps | None:
    """The worked steps with withheld levels numbered, less any step that would spell out a row.

    Where one row is alone in its class, the count tables give each of its values in turn.
    """
    columns = tuple(
        msgspec.structs.replace(
            column,
            levels=tuple(
                f"[value {level + 1}]" if level in hidden else name
                for level, name in enumerate(column.levels)
            ),
        )
        for column, hidden in zip(dataset.schema.columns, withheld, strict=True)
    )
    schema = msgspec.structs.replace(dataset.schema, columns=columns)
    working = work_steps(replace(dataset, schema=schema), options).working
    shown = [
        step
        for step in working.shown
        if not (step.candidates and np.any((step.counts > 0) & (step.counts < 2)))
    ]
    if not shown or shown[0] is not working.shown[0]:
        return None
    return Steps(replace(working, shown=shown))


def without_values(note: str, schema: Schema) -> str:
    """The note less each quoted text that is not the name of a column."""
    names = {quoted(name) for name in (*schema.input_names, *schema.left_out, schema.label.name)}
    return _QUOTED.sub(lambda found: found[0] if found[0] in names else "[withheld]", note)
