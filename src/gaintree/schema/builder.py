"""From any table to the Dataset that a tree is trained on."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.io.options import ReadOptions
from gaintree.schema import identifiers
from gaintree.schema.dataset import Dataset
from gaintree.schema.frames import Table, open_column, open_table
from gaintree.schema.inference import Typed, infer_category, infer_measure, remarks
from gaintree.schema.limits import check_width
from gaintree.schema.matrix import type_matrix
from gaintree.schema.names import listing, quoted
from gaintree.schema.near_numbers import WITH_UNIT, ZERO_PADDED, near_number
from gaintree.schema.options import TableOptions
from gaintree.schema.parser import Parser
from gaintree.schema.raw import Coded, Text, Unusable, as_coded
from gaintree.schema.roles import RESERVED, Roles, assign_roles
from gaintree.schema.rows import keep_counted_rows
from gaintree.schema.schema import UNSEEN, Label, Schema
from gaintree.schema.target import infer_classes
from gaintree.threads import map_threads, thread_count

_IGNORED, _EMPTY = "ignored", "empty"
_EXPLANATIONS = {
    identifiers.IDENTIFIER: "looks like an ID. To keep it, name it in `categorical` or `numeric`",
    identifiers.ROW_NUMBER: "looks like a row number. To keep it, name it in `numeric`",
    identifiers.FREE_TEXT: "looks like free text. To keep it, name it in `categorical`",
    ZERO_PADDED: "has leading zeros, like an ID. To read it as numbers, name it in `numeric`",
    WITH_UNIT: "has a unit or a sign after its numbers. To keep it, take that out of the cells",
}


def prepare(data: Any, target: Any, options: TableOptions, sample_weight: Any = None) -> Dataset:
    """Type a table's columns. `target` names the label column, or is an array of labels."""
    check_target_and_weight(target, options, sample_weight)
    table = open_table(data, ReadOptions.of(options), parse_numbers=options.lets_numbers_be_parsed)
    names = table.names
    check_width(len(names))
    roles = assign_roles(table, target, options)
    if "target" not in roles.reserved and _is_also_a_column(target, table, roles):
        roles = assign_roles(table, target.name, options)
    parser, reserved = Parser(table, options), roles.reserved
    name = reserved.get("target") or name_of_labels(target, names)
    sources = {role: getattr(options, role) for role in RESERVED[1:]} | {"target": target}
    if sample_weight is not None:
        scalar = isinstance(sample_weight, int | float)
        sources["weight"] = np.full(table.n_rows, sample_weight) if scalar else sample_weight
    sources |= {role: names.index(column) for role, column in reserved.items()}
    sources = {role: source for role, source in sources.items() if source is not None}
    rows = keep_counted_rows(parser, name, sources, roles.task)
    if isinstance(rows.labels, Coded):
        label, labels, label_notes = infer_classes(name, rows.labels, rows.counts)
    else:
        label, labels, label_notes = Label(name, (), rows.number_marks), rows.labels, []
    asked = getattr(options, "threads", None)
    threads = thread_count(asked if isinstance(asked, int) else None)
    results = _type_columns(parser, roles, labels, rows.counts, threads)
    kept = [each for each in results.values() if isinstance(each, Typed)]
    left_out = {name: why for name, why in results.items() if isinstance(why, str)}
    schema = Schema(
        tuple(each.column for each in kept),
        label,
        reserved.get("count"),
        left_out,
        tuple(each for each in names if each != reserved.get("target")),
        parser.missing_words,
        table.origin.named,
        sources["target"] if "target" in reserved else None,
        *map(reserved.get, ("weight", "group", "time")),
    )
    notes = (*table.notes, *map(str, rows.notes), *label_notes, *left_out_notes(left_out))
    values, notes = [each.values for each in kept], (*notes, *remarks(kept))
    return Dataset(
        schema, values, labels, rows.counts, notes, rows.importance, rows.groups, rows.times
    )


def check_target_and_weight(target: Any, options: TableOptions, sample_weight: Any) -> None:
    if target is None:
        raise GaintreeError("Name the column to predict in `target`.")
    if sample_weight is not None and options.weight is not None:
        raise GaintreeError("Give either `weight` or sample_weight, not both.")


def _is_also_a_column(labels: Any, table: Table, roles: Roles) -> bool:
    """Whether labels given as frame["y"] are still in the frame, to be learned from themselves."""
    name = getattr(labels, "name", None)
    if not isinstance(name, str) or name not in table.names or name in roles.by_name:
        return False
    given, held = (
        open_column(labels, "the labels", True)[0],
        table.column(table.names.index(name), True),
    )
    if isinstance(given, Unusable) or isinstance(held, Unusable):
        return False
    given, held = as_coded(given), as_coded(held)
    codes = {text: code for code, text in enumerate(held.texts)}
    recoded = given.recoded([codes.get(text, UNSEEN) for text in given.texts], len(held.texts))
    return np.array_equal(recoded, held.codes)


def name_of_labels(labels: Any, taken: Iterable[str]) -> str:
    name = getattr(labels, "name", None)
    name = name if isinstance(name, str) and name else "class"
    while name in taken:
        name += "_"
    return name


def _type_columns(
    parser: Parser, roles: Roles, labels: np.ndarray, weights: np.ndarray | None, threads: int
) -> dict[str, Typed | str]:
    """Each column but the target and the weight: typed, or the reason for leaving it out."""
    table, names = parser.table, parser.table.names
    positions = [at for at, name in enumerate(names) if name not in roles.reserved.values()]
    results: dict[int, Any] = dict.fromkeys(positions)
    if table.matrix is not None and not parser.missing_words:
        plain = [at for at in positions if names[at] not in roles.by_name]
        results.update(zip(plain, type_matrix(parser, plain, threads), strict=True))
        positions = [at for at in positions if results[at] is None]
    if positions:
        threads = threads if table.is_long else 1
        read = map_threads(lambda at: read_column(parser, roles, at, weights), positions, threads)
        results.update(zip(positions, read, strict=True))
        usable = [each for each in read if not isinstance(each, str)]
        arrays = [each.codes if isinstance(each, Coded) else each.values for each in usable]
        rows = identifiers.Rows(arrays, labels, weights)
        done = map_threads(
            lambda at: finish_column(parser, roles, names[at], results[at], rows),
            positions,
            threads,
        )
        results.update(zip(positions, done, strict=True))
    return {names[at]: result for at, result in results.items()}


def read_column(
    parser: Parser, roles: Roles, at: int, weights: np.ndarray | None
) -> Typed | Coded | str:
    """A column as numbers or dates, as hashed values, or the reason to leave it out."""
    name = parser.table.names[at]
    role = roles.by_name.get(name)
    if role == "ignore":
        return _IGNORED
    raw = parser.table.column(at, role in ("categorical", "ordered"))
    if isinstance(raw, Unusable):
        if role or parser.table.is_array:
            raise GaintreeError(f"Column {quoted(name)} holds {raw.holds}, not strings or numbers.")
        return raw.holds
    if role in ("categorical", "ordered"):
        return as_coded(raw)
    if not role and isinstance(raw, Text) and identifiers.is_plainly_identifier(raw, weights):
        return identifiers.IDENTIFIER
    codes = not isinstance(raw, np.ndarray) and identifiers.is_named_as_id(name)
    return infer_measure(name, raw, parser, weights, forced=role == "numeric", may_be_codes=codes)


def finish_column(
    parser: Parser, roles: Roles, name: str, read: Typed | Coded | str, rows: identifiers.Rows
) -> Typed | str:
    if isinstance(read, str):
        return read
    judged = name not in roles.by_name and not parser.table.is_array
    if isinstance(read, Typed):
        values = read.values
        if judged and np.isnan(values[0]) and np.isnan(values).all():
            return _EMPTY
        numbers = judged and read.column.kind == "number"
        reason = rows.judge_numbers(name, values) if numbers else ""
        return replace(read, remark=reason) if reason == identifiers.IN_DOUBT else reason or read
    counts = read.counts(rows.weights)
    near = None
    if judged and read.declared != "ordered":
        blanks = [index for index, text in enumerate(read.texts) if parser.is_blank(text)]
        if np.count_nonzero(counts[:-1]) == np.count_nonzero(counts[blanks]):
            return _EMPTY
        near = None if identifiers.is_named_as_id(name) else near_number(read)
        if reason := rows.judge_text(name, read, counts, blanks):
            return near[0] if near else reason
    typed = infer_category(name, read, counts, parser, roles.orders.get(name))
    if near and not typed.remark:
        cure = " (for numbers, use `numeric`)" * (near[0] == ZERO_PADDED)
        typed.remark = f"Read as categories, because of {quoted(near[1])}{cure},"
    return typed


def left_out_notes(left_out: dict[str, str]) -> list[str]:
    by_reason = defaultdict(list)
    for name, reason in left_out.items():
        by_reason[reason].append(name)
    return [
        f"Left out {listing(names)}: {_EXPLANATIONS.get(reason, reason)}."
        for reason, names in by_reason.items()
        if reason != _IGNORED
    ]
