"""From any table to the Dataset that a tree is trained on."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from gaintree.errors import GaintreeError
from gaintree.io.names import check_width
from gaintree.io.options import ReadOptions
from gaintree.notes import Note
from gaintree.schema import identifiers as ids
from gaintree.schema import leakage
from gaintree.schema.dataset import Dataset
from gaintree.schema.frames import Table, open_column, open_table
from gaintree.schema.inference import (
    WITH_UNIT,
    ZERO_PADDED,
    Typed,
    infer_category,
    infer_measure,
    near_number,
    shared_notes,
)
from gaintree.schema.options import TableOptions
from gaintree.schema.parser import Parser
from gaintree.schema.pooling import pool_counted
from gaintree.schema.raw import Coded, Text, Unusable, as_coded
from gaintree.schema.roles import RESERVED, Roles, assign_roles
from gaintree.schema.rows import Rows, Sources, group_keys, read_rows, read_times
from gaintree.schema.schema import UNSEEN, Column, Schema
from gaintree.schema.sentinels import Cases, sentinel_notes
from gaintree.schema.strays import StrayError, joined, read_columns
from gaintree.schema.target import infer_target
from gaintree.schema.value_labels import as_labels, label_spellings
from gaintree.threads import thread_count

if TYPE_CHECKING:
    from gaintree.schema.profile import Profile

POOLING = ("auto",)  # the algorithms for which rare values are pooled
_IGNORED, _EMPTY = "ignored", "empty"
_KEEP = "To keep it, name it in `categorical` or `numeric`"
_EXPLANATIONS = {
    ids.IDENTIFIER: f"looks like an ID. {_KEEP}",
    ids.REPEATING_ID: "looks like an ID that repeats. To keep it, name it in `categorical`",
    ids.ROW_NUMBER: "looks like a row number. To keep it, name it in `numeric`",
    ids.FREE_TEXT: "looks like free text. To keep it, name it in `categorical`",
    leakage.COPY: f"is the target under other names. {_KEEP}",
    ZERO_PADDED: "has leading zeros, like an ID. To read it as numbers, name it in `numeric`",
    WITH_UNIT: "has a unit or a sign after some of its numbers. To keep it, write them all alike",
}
_NOTES = {
    "consecutive": "Kept consecutive whole numbers (if they only number the rows, use `ignore`) in "
    "{columns}.",
    "suspects": "The target is nearly given away by {columns}. If that is not known at the time "
    "of a prediction, name it in `ignore`.",
    "grouped": "Folds keep the rows of each {columns} together. For another column, set `group`.",
    "file-weight": "Weighted the rows by {columns}, as the file declares. For no weights, name it "
    "in `ignore`.",
    "nominal": "Read as categories, as the file declares (for numbers, use `numeric`), in "
    "{columns}.",
}


def prepare(
    data: Any,
    target: Any,
    options: TableOptions,
    sample_weight: Any = None,
    *,
    pool: bool | None = None,
) -> Dataset:
    """Type a table's columns. `target` names the label column, or is an array of labels.

    `pool` says whether to pool rare values. By default, only the `auto` algorithm does.
    """
    check_target_and_weight(target, options, sample_weight)
    table = open_table(data, ReadOptions.of(options), parse_numbers=options.lets_numbers_be_parsed)
    check_width(len(table.names))
    roles = assign_roles(table, target, options, sample_weight)
    if "target" not in roles.reserved and _is_also_a_column(target, table, roles):
        roles = assign_roles(table, target.name, options, sample_weight)
    if isinstance(sample_weight, int | float):
        sample_weight = np.full(table.n_rows, sample_weight)
    apart = {role: getattr(options, role) for role in RESERVED[1:]} | {"target": target}
    apart |= {} if sample_weight is None else {"weight": sample_weight}
    sources = {role: each for role, each in apart.items() if each is not None}
    sources |= roles.positions(table.names)
    name = roles.reserved.get("target") or name_of_labels(target, table.names)
    parser = Parser(table, options, labels_name=name)
    try:
        rows = read_rows(parser, sources, partial(infer_target, name, parser, roles.task))
    except StrayError as error:
        raise with_other_strays(error, parser, roles, lambda _: None) from None
    return build_dataset(parser, roles, sources, rows, options, pool)


def with_other_strays(error: StrayError, parser: Parser, roles: Roles, cases: Cases) -> StrayError:
    """The error of a target or a weight, joined by those of the columns to learn from."""
    errors = [error]
    for at, name in enumerate(parser.table.names):
        if name in roles.reserved.values() or roles.by_name.get(name) == "ignore":
            continue
        try:
            read_column(parser, roles, at, cases(name))
        except StrayError as other:
            errors.append(other)
        except GaintreeError:
            continue  # a fault of another kind waits its turn
    return joined(errors)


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
    given = open_column(labels, "the labels", True)[0]
    held = table.column(table.names.index(name), True)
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


def build_dataset(
    parser: Parser,
    roles: Roles,
    sources: Sources,
    rows: Rows,
    options: TableOptions,
    pool: bool | None = None,
) -> Dataset:
    """Type and judge every column, of a table in memory or of the survey of one in parts."""
    table, reserved = parser.table, roles.reserved
    if rows.cases_per_row * rows.n_rows < 1.02 < rows.n_rows:
        raise GaintreeError("The counts add up to one case or less. Give shares as `weight`.")
    asked = getattr(options, "threads", None)
    threads = thread_count(asked if isinstance(asked, int) else None) if table.is_long else 1
    found = _Columns(parser, roles, rows, threads)
    group = reserved.get("group")
    if "group" not in sources and found.repeating:
        group = min(found.repeating, key=lambda name: ids.kind_of_name(name) != "person")
        sources = sources | {"group": table.names.index(group)}
        found.notes.append(Note("grouped", _NOTES["grouped"], (group,)))
    if options.weight is None and "weight" in reserved:
        found.notes.append(Note("file-weight", _NOTES["file-weight"], (reserved["weight"],)))
    if rows.label.is_numeric:
        target = {rows.label.name: rows.labels}
        found.notes += sentinel_notes(target, len(rows.labels), lambda _: rows.counts)
    schema = Schema(
        tuple(each.column for each in found.kept.values()),
        rows.label,
        reserved.get("count"),
        found.left_out,
        tuple(name for name in table.names if name != reserved.get("target")),
        parser.missing_words,
        table.origin.named,
        sources["target"] if "target" in reserved else None,
        reserved.get("weight"),
        group,
        reserved.get("time"),
        tuple(found.suspects),
        missing_by_column=parser.missing_by_column,
    )
    dataset = Dataset(
        schema,
        found.sparse or [each.values for each in found.kept.values()],
        rows.labels,
        rows.counts,
        (*table.notes, *rows.notes, *shared_notes(found.notes)),
        rows.importance,
        group_keys(parser, sources) if "group" in sources else None,
        read_times(parser, sources).values if "time" in sources else None,
        table.owner,
    )
    if getattr(options, "algorithm", None) in POOLING if pool is None else pool:
        kept = enumerate(found.kept.values())
        cases = {at: each.cases for at, each in kept if each.column.kind == "category"}
        return pool_counted(dataset, cases)
    return dataset


def read_column(
    parser: Parser, roles: Roles, at: int, cases: np.ndarray | None
) -> Typed | Coded | str:
    """A column as numbers or dates, as hashed values, or the reason to leave it out."""
    name = parser.table.names[at]
    role = roles.by_name.get(name)
    raw = parser.table.column(at, role in ("categorical", "ordered"))
    variable = parser.variable(name)
    if variable.labels and (role in ("categorical", "ordered") or (variable.kind and not role)):
        raw = as_labels(raw, variable)
    if isinstance(raw, Coded) and raw.declared and not role:
        return raw
    unforced = role in (None, "ignore")
    if isinstance(raw, Unusable):
        if unforced and not parser.table.is_array:
            return raw.holds
    elif role in ("categorical", "ordered"):
        return as_coded(raw)
    elif isinstance(raw, Text) and unforced and cases is None and ids.is_plainly_identifier(raw):
        return ids.IDENTIFIER
    codes = not isinstance(raw, np.ndarray) and ids.is_named_as_id(name)
    return infer_measure(name, raw, parser, cases, forced=role == "numeric", may_be_codes=codes)


class _Columns:
    """The columns that may be learned from: read, profiled, and then kept or left out."""

    def __init__(self, parser: Parser, roles: Roles, rows: Rows, threads: int) -> None:
        self.parser, self.roles, self.rows, table = parser, roles, rows, parser.table
        self.kept: dict[str, Typed] = {}
        self.left_out: dict[str, str] = {}
        self.notes: list[Note] = []
        self.repeating: list[str] = []  # IDs that could group the folds
        self.suspects: list[str] = []
        has_missing_words = parser.missing_words or parser.missing_by_column
        self.sparse = None if roles.by_name or has_missing_words else table.sparse
        if self.sparse:
            return self._keep_sparse()
        reserved = roles.reserved.values()
        positions = {name: at for at, name in enumerate(table.names) if name not in reserved}
        read = read_columns(self._read, [*positions.items()], threads)
        self.arrays: dict[str, np.ndarray] = {}
        n_codes: dict[str, int] = {}
        for name, each in zip(positions, read, strict=True):
            if isinstance(each, Coded):
                self.arrays[name], n_codes[name] = each.codes, len(each.distinct)
            elif isinstance(each, Typed):
                self.arrays[name], n_codes[name] = each.values, -1
        profiles = self._profiles(n_codes, threads) if n_codes else {}
        for name, each in zip(positions, read, strict=True):
            if isinstance(each, Typed):
                each = self._judge_measure(name, each, profiles[name])
            elif isinstance(each, Coded):
                each = self._judge_category(name, each, profiles[name].cases)
            if isinstance(each, str) and each == ids.REPEATING_ID:
                self.repeating.append(name)
            if roles.by_name.get(name) == "ignore":
                self.left_out[name] = _IGNORED
            elif isinstance(each, Typed):
                self.kept[name] = each
            else:
                self._leave_out(name, each)
        self._judge_leaks(profiles)
        self.notes += [note for each in self.kept.values() for note in each.notes]
        self._note_sentinels()
        self._note_nominal_numbers()

    def _note_sentinels(self) -> None:
        numbers = {
            name: each.values
            for name, each in self.kept.items()
            if each.column.kind == "number" and not each.column.binary
        }
        self.notes += sentinel_notes(numbers, len(self.rows.labels), self.rows.cases)

    def _note_nominal_numbers(self) -> None:
        """SPSS often calls a variable nominal without being asked."""
        origin = self.parser.table.origin
        for name in origin.declared:
            if name in origin.variables and name in self.kept and self.kept[name].column.has_levels:
                self.notes.append(Note("nominal", _NOTES["nominal"], (name,)))

    def _read(self, place: tuple[str, int]) -> Typed | Coded | str:
        name, at = place
        if self.roles.by_name.get(name) != "ignore":
            return read_column(self.parser, self.roles, at, self.rows.cases(name))
        if ids.kind_of_name(name) in ids.GROUP_KINDS:  # it may still group the folds
            with suppress(GaintreeError):
                return read_column(self.parser, self.roles, at, self.rows.cases(name))
        return _IGNORED

    def _profiles(self, n_codes: dict[str, int], threads: int) -> dict[str, "Profile"]:
        from gaintree.schema.profile import profile_columns

        names, pairs, found = list(self.arrays), leakage.probe_pairs(self.rows), []
        # In the survey of a table in parts, each column has its own length.
        together = self.rows.cases(names[0]) is self.rows.counts
        for batch in [names] if together else ([name] for name in names):
            arrays, sizes = [self.arrays[n] for n in batch], [n_codes[n] for n in batch]
            found += profile_columns(arrays, sizes, self.rows.cases(batch[0]), pairs, threads)
        return dict(zip(names, found, strict=True))

    def _is_judged(self, name: str) -> bool:
        return name not in self.roles.trusted and not self.parser.table.is_array

    def _judge_measure(self, name: str, typed: Typed, profile: "Profile") -> Typed | str:
        column, low, high = typed.column, profile.low, profile.high
        whole = not profile.has_fraction and column.kind == "number"
        binary = whole and 0 <= low <= high <= 1
        if binary or profile.has_missing:
            typed.column = replace(column, has_missing=profile.has_missing, binary=binary)
        if profile.has_fraction or binary or column.unit or not self._is_judged(name):
            return typed
        if low > high:
            return _EMPTY
        columns = self.arrays.values()
        verdict = whole and ids.judge_numbers(name, typed.values, low, high, self.rows, columns)
        if verdict == ids.CATEGORY:
            coded = as_coded(typed.values)
            cases = coded.counts(self.rows.cases(name)).tolist()
            typed = infer_category(name, coded, cases, self.parser)
            labels = label_spellings(self.parser.variable(name), typed.column.codes)
            typed.column = replace(typed.column, spellings=column.spellings | labels)
        elif verdict == ids.CONSECUTIVE:
            typed.notes += (Note(verdict, _NOTES[verdict], (name,)),)
        return typed if verdict in (ids.CATEGORY, ids.CONSECUTIVE) else verdict or typed

    def _judge_category(self, name: str, coded: Coded, cases: list[float]) -> Typed | str:
        if coded.declared == "ordered" or not self._is_judged(name):
            return infer_category(name, coded, cases, self.parser, self.roles.orders.get(name))
        near = None if coded.declared or ids.is_named_as_id(name) else near_number(coded)
        if ids.may_be_identifier(name, len(coded.distinct)):
            pairs = zip(coded.texts, cases, strict=False)
            blank = self.parser.missing(name).blanks
            seen = {text: n for text, n in pairs if n and text.strip() not in blank}
            if verdict := ids.judge_text(name, coded, seen, self.rows, self.arrays.values()):
                return near[0] if near else verdict
        typed = infer_category(name, coded, cases, self.parser, self.roles.orders.get(name))
        if not typed.column.levels:
            return _EMPTY
        if near:
            cure = " (for numbers, use `numeric`)" * (near[0] == ZERO_PADDED)
            text = f"Read as categories, because of {{values}}{cure}, in {{columns}}."
            typed.notes += (Note("near-number", text, (name,), (near[1],)),)
        return typed

    def _judge_leaks(self, profiles: dict[str, "Profile"]) -> None:
        """A column that is all there is to learn from is kept without a note."""
        verdicts = {}
        for name, typed in self.kept.items() if len(self.kept) > 1 else ():
            found, is_number = profiles[name], typed.column.kind != "category"
            if found.overlap <= leakage.MOST_OVERLAP or found.concordance >= leakage.LEAST_ORDER:
                screen = found.concordance, found.overlap
                if verdict := leakage.judge_leak(typed.values, is_number, *screen, self.rows):
                    verdicts[name] = verdict
        if not verdicts:
            return
        copies = [name for name, verdict in verdicts.items() if verdict == leakage.COPY]
        others = (typed.values for name, typed in self.kept.items() if name not in copies)
        has_others = any((values[1:] != values[:-1]).any() for values in others)
        for name in verdicts:
            if name in copies and has_others and self._is_judged(name):
                del self.kept[name]
                self._leave_out(name, leakage.COPY)
            else:
                self.suspects.append(name)
                self.notes.append(Note("suspects", _NOTES["suspects"], (name,)))

    def _leave_out(self, name: str, reason: str) -> None:
        self.left_out[name] = reason
        text = f"Left out {{columns}}: {_EXPLANATIONS.get(reason, reason)}."
        self.notes.append(Note("left-out", text, (name,)))

    def _keep_sparse(self) -> None:
        assert self.sparse
        for at, name in enumerate(self.parser.table.names):
            known = (stored := self.sparse.stored(at))[stored == stored]
            binary = bool(((known == 0) | (known == 1)).all())
            column = Column(name, "number", "number", len(known) < len(stored), binary=binary)
            self.kept[name] = Typed(column, stored)
