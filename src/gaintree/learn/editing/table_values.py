"""Reads the table of an edit, and teaches the model the values that only this table has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from gaintree.display import first_few
from gaintree.errors import GaintreeError
from gaintree.io.options import ReadOptions
from gaintree.notes import Note, tell
from gaintree.schema.dataset import Dataset
from gaintree.schema.encoder import encode_labelled
from gaintree.schema.frames.raw import Unusable, as_coded
from gaintree.schema.frames.table import open_table
from gaintree.schema.guards.pooling import LevelGroups, level_cases, pool_marked, rare_levels
from gaintree.schema.matching import find_positions
from gaintree.schema.names import find_column
from gaintree.schema.rows import drop_total_row
from gaintree.schema.schema import MISSING, UNSEEN, Column, Schema
from gaintree.schema.types.categories import match_levels
from gaintree.schema.types.inference import infer_category
from gaintree.schema.types.parser import Parser
from gaintree.schema.types.value_labels import as_known
from gaintree.tree.fitted import Fitted
from gaintree.tree.predictor import router_of
from gaintree.tree.tree import Edges, Tree
from gaintree.tree.wording import class_name

_NO_ORDER = (
    "Left out {columns}: a saved model keeps the order of tested columns only. To use it, list "
    "its values in `ordered`."
)


def read_rows(
    fitted: Fitted,
    data: Any,
    wanted: Sequence[int],
    *,
    target: Any = None,
    sample_weight: Any = None,
    ordered: Mapping[str, Sequence[Any]] | None = None,
    **options: Any,
) -> Dataset:
    """The tested and the wanted columns. A wanted one gains the table's new values."""
    schema = fitted.schema
    reading = ReadOptions.of(options)
    table = open_table(data, reading)
    parser = Parser(table, reading, schema)
    drop_total_row(parser, [schema.columns[index] for index in fitted.used_columns])
    names = [column.name for column in schema.columns]
    orders = {find_column(typed, names): order for typed, order in (ordered or {}).items()}
    if isinstance(target, str):
        find_column(target, [schema.label.name])
        target = None

    columns = list(schema.columns)
    read = {*fitted.used_columns, *wanted}
    for index in wanted:
        column = columns[index]
        if not column.has_levels:
            continue
        columns[index] = _with_new_values(column, parser, schema, orders.get(column.name))
        if column.kind == "ordered" and not columns[index].levels:
            tell([Note("no-order", _NO_ORDER, (column.name,))])
            read.discard(index)
    extended = structs.replace(schema, columns=tuple(columns))
    rows = encode_labelled(
        table, extended, sorted(read), reading, labels=target, sample_weight=sample_weight
    )
    _check_classes(rows.schema, schema)
    tell(rows.notes)
    if fitted.recipe.redaction:
        rows = _with_rare_values_pooled(rows, schema)
    return _with_binary_checked(rows, read)


def widened(fitted: Fitted, rows: Dataset) -> Fitted:
    """The model under the schema of rows that `read_rows` gave.

    It still routes every row as it did, except that a new ordered value joins its neighbour.
    """
    return _with_new_levels_listed(_under_schema(fitted, rows.schema), fitted.schema, rows)


def without_undone_levels(fitted: Fitted, before: Fitted) -> Fitted:
    """Forgets the categories that a removed imposed split named, unless a branch lists them.

    Both models have one schema. Other categories stay, or a check would take them for new ones.
    """
    old = before.tree
    if old.imposed is None:
        return fitted
    is_rest = np.arange(old.n_nodes) == (old.first_child + old.other)[old.parent]
    named = _listed_levels(old, old.imposed[old.parent] & ~is_rest)
    undone = named - _listed_levels(fitted.tree, np.ones(fitted.tree.n_nodes, bool))
    columns = list(fitted.schema.columns)
    for index in {index for index, _ in undone}.intersection(fitted.used_columns):
        column = columns[index]
        if column.kind == "category":
            kept = (each for at, each in enumerate(column.levels) if (index, at) not in undone)
            columns[index] = _with_levels(column, tuple(kept))
    return _under_schema(fitted, structs.replace(fitted.schema, columns=tuple(columns)))


def _listed_levels(tree: Tree, branches: np.ndarray) -> set[tuple[int, int]]:
    """Each column and level that the marked branches list."""
    owners = np.repeat(np.arange(tree.n_nodes), np.diff(tree.edges.level_start))
    pairs = np.column_stack([tree.column[tree.parent[owners]], tree.edges.levels])
    return {(column, level) for column, level in pairs[branches[owners]].tolist()}


def narrowed(rows: Dataset, fitted: Fitted) -> Dataset:
    """The rows under the schema of a model that has forgotten some of their categories."""
    values = list(rows.values)
    for index in fitted.used_columns:
        wide = rows.schema.columns[index]
        narrow = fitted.schema.columns[index]
        if wide.levels != narrow.levels:
            codes = [narrow.codes.get(level, UNSEEN) for level in wide.levels]
            values[index] = np.array([*codes, UNSEEN, MISSING], np.int32)[values[index]]
    return replace(
        rows, schema=structs.replace(fitted.schema, label=rows.schema.label), values=values
    )


def _check_classes(found: Schema, known: Schema) -> None:
    new = found.label.classes[len(known.label.classes) :]
    if new:
        listed = first_few([class_name(each) for each in new], shown=repr)
        raise GaintreeError(
            f"{known.label.name!r} has classes that the model lacks: {listed}. Leave out those "
            "rows, or train a new model."
        )


def _with_new_values(
    column: Column, parser: Parser, schema: Schema, order: Sequence[Any] | None
) -> Column:
    """The column with the table's values too. A saved model has none of an untested column."""
    [position] = find_positions(parser.table, schema, [column.name])
    assert position is not None
    parser.match(column.name, position)
    variable = parser.variable(column.name)
    raw = as_known(parser.table.column(position, True), variable, column.codes, column.levels)
    if isinstance(raw, Unusable):
        return column  # encoding refuses it
    coded = as_coded(raw)
    found = infer_category(column.name, coded, coded.counts().tolist(), parser, order).column
    if not column.levels:
        lacks_order = column.kind == "ordered" and found.kind != "ordered"
        return column if lacks_order else found

    is_blank = parser.missing(column.name).is_blank
    codes = match_levels(found.levels, column, is_blank, found.source != "text")
    new = [level for level, code in zip(found.levels, codes, strict=True) if code == UNSEEN]
    if not new:
        return column
    # Each of the table's levels under the name that the model has for it.
    renamed = [
        column.levels[code] if code >= 0 else level
        for level, code in zip(found.levels, codes, strict=True)
    ]
    # The table's order holds, so that a split does not depend on what a model had forgotten.
    levels = tuple(dict.fromkeys([*renamed, *column.levels]))
    if column.kind == "ordered":
        levels = tuple(renamed)
        kept = tuple(level for level in levels if level not in new)
        if found.kind != "ordered" or kept != column.levels:
            raise GaintreeError(
                f"The ordered column {column.name!r} has new values: {first_few(new, shown=repr)}. "
                f"List them in `ordered`, in their places among {first_few(column.levels, 10)}."
            )
    extended = _with_levels(column, levels)
    spellings = {}
    for text, code in found.spellings.items():
        if code >= 0 and found.levels[code] in new:
            spellings[text] = extended.codes[found.levels[code]]
    return structs.replace(extended, spellings=spellings | extended.spellings)


def _with_levels(column: Column, levels: tuple[str, ...]) -> Column:
    """The column with these levels, and with the spellings that it has of them."""
    places = {level: place for place, level in enumerate(levels)}
    spellings = {}
    for text, code in column.spellings.items():
        if code < 0:
            spellings[text] = code
        elif column.levels[code] in places:
            spellings[text] = places[column.levels[code]]
    return structs.replace(column, levels=levels, spellings=spellings)


def _with_rare_values_pooled(rows: Dataset, known: Schema) -> Dataset:
    """A value that the model knows stays, however few of these rows hold it."""
    columns = zip(rows.schema.columns, known.columns, strict=True)
    extended = [
        index
        for index, (column, old) in enumerate(columns)
        if column.kind == "category" and len(column.levels) > len(old.levels)
    ]
    cases = level_cases(rows, extended)
    rare = rare_levels(cases) if rows.groups is None else LevelGroups(cases).add(rows).rare()
    for index, marks in rare.items():
        marks &= _are_new(rows.schema.columns[index], known.columns[index])
    return pool_marked(rows, rare, cases)


def _with_binary_checked(rows: Dataset, read: set[int]) -> Dataset:
    """`x is 1` would misstate `x > 0` once x has other values."""
    columns = list(rows.schema.columns)
    for index in read:
        cells = rows.values[index]
        if columns[index].binary and np.any((cells != 0) & (cells != 1) & (cells == cells)):
            columns[index] = structs.replace(columns[index], binary=False)
    return replace(rows, schema=structs.replace(rows.schema, columns=tuple(columns)))


def _under_schema(fitted: Fitted, schema: Schema) -> Fitted:
    """The same tree, with its levels numbered as in this schema."""
    origins = {}
    for index, (old, new) in enumerate(zip(fitted.schema.columns, schema.columns, strict=True)):
        if old.levels and new.levels != old.levels:
            origins[index] = _origins(old, new)
    tree = fitted.tree
    if origins:
        tested = np.append(-1, tree.column[tree.parent[1:]])
        others = tree.runners_up
        first_branch = _renumbered(others.first_branch, others.column, origins)
        tree = replace(
            tree,
            edges=_renumbered(tree.edges, tested, origins),
            runners_up=replace(others, first_branch=first_branch),
        )
    return replace(fitted, schema=schema, tree=tree)


def _with_new_levels_listed(fitted: Fitted, old: Schema, rows: Dataset) -> Fitted:
    """Lists each new category in the branches that its rows take."""
    tree = fitted.tree
    extended = [
        index
        for index in tree.used_columns
        if old.columns[index].kind == "category"
        and len(rows.schema.columns[index].levels) > len(old.columns[index].levels)
    ]
    if not extended:
        return fitted
    ends = router_of(fitted).route(rows.values, rows.n_rows).nodes
    lists = [set(tree.edges.levels_of(node).tolist()) for node in range(tree.n_nodes)]
    for index in extended:
        cells = rows.values[index]
        new_levels = np.flatnonzero(_are_new(rows.schema.columns[index], old.columns[index]))
        is_new = np.isin(cells, new_levels)
        pairs = np.unique(cells[is_new].astype(np.int64) * tree.n_nodes + ends[is_new])
        for level, end in zip(*np.array(np.divmod(pairs, tree.n_nodes)).tolist(), strict=True):
            for node in tree.path(end):
                if tree.column[tree.parent[node]] == index:
                    lists[node].add(level)
    edges = Edges.of(tree.edges.low, tree.edges.high, [sorted(each) for each in lists])
    return replace(fitted, tree=replace(tree, edges=edges))


def _are_new(column: Column, old: Column) -> np.ndarray:
    known = set(old.levels)
    return np.array([level not in known for level in column.levels], bool)


def _origins(old: Column, new: Column) -> np.ndarray:
    """For each level, the old one that it goes with: itself, its neighbour in order, or UNSEEN."""
    places = {level: place for place, level in enumerate(old.levels)}
    origins = np.array([places.get(level, UNSEEN) for level in new.levels], np.int64)
    if new.kind == "ordered":
        return np.maximum.accumulate(origins).clip(0)
    return origins


def _renumbered(edges: Edges, columns: np.ndarray, origins: dict[int, np.ndarray]) -> Edges:
    lists = []
    for edge, column in enumerate(columns.tolist()):
        levels = edges.levels_of(edge)
        if column in origins:
            levels = np.flatnonzero(np.isin(origins[column], levels))
        lists.append(levels.tolist())
    return Edges.of(edges.low, edges.high, lists)
