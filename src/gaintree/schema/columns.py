"""Reads each column of a training table, and decides whether to learn from it."""

from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from gaintree.errors import GaintreeError
from gaintree.notes import Note
from gaintree.schema.frames.raw import Coded, Text, Unusable, as_coded
from gaintree.schema.guards import identifiers as ids
from gaintree.schema.guards import leakage
from gaintree.schema.guards.panels import Candidate, Panel, find_panel, is_named_as_period
from gaintree.schema.guards.profile import NUMBERS, UNPROFILED, Profile, profile_columns
from gaintree.schema.guards.sentinels import sentinel_notes
from gaintree.schema.roles import Roles
from gaintree.schema.rows import Rows, read_times
from gaintree.schema.schema import Column
from gaintree.schema.types.inference import (
    WITH_UNIT,
    ZERO_PADDED,
    Typed,
    infer_category,
    infer_measure,
    near_number,
)
from gaintree.schema.types.parser import Parser
from gaintree.schema.types.strays import read_columns
from gaintree.schema.types.value_labels import as_labels, label_spellings

_IGNORED = "ignored"
_EMPTY = "empty"
# The keys of a table are usually among its first columns.
_LEADING_COLUMNS = 4
_KEEP = "To keep it, name it in `categorical` or `numeric`"
_EXPLANATIONS = {
    ids.IDENTIFIER: f"looks like an ID. {_KEEP}",
    ids.REPEATING_ID: "looks like an ID that repeats. To keep it, name it in `categorical`",
    ids.ROW_NUMBER: "looks like a row number. To keep it, name it in `numeric`",
    ids.FREE_TEXT: "looks like free text. To keep it, name it in `categorical`",
    leakage.COPY: f"is the target under other names. {_KEEP}",
    leakage.RESTATES_DURATION: "is a leak, since it mostly restates the duration, which is not "
    f"known beforehand. {_KEEP}",
    ZERO_PADDED: "has leading zeros, like an ID. To read it as numbers, name it in `numeric`",
    WITH_UNIT: "has a unit or a sign after some of its numbers. To keep it, write them all alike",
}
_NOTES = {
    "consecutive": "Kept consecutive whole numbers (if they only number the rows, use `ignore`) in "
    "{columns}.",
    "suspects": "The target is nearly given away by {columns}. If that is not known at the time "
    "of a prediction, name it in `ignore`.",
    ZERO_PADDED: "Read as categories, because of {values} (for numbers, use `numeric`), in "
    "{columns}.",
    WITH_UNIT: "Read as categories, because of {values}, in {columns}.",
    "nominal": "Read as categories, as the file declares (for numbers, use `numeric`), in "
    "{columns}.",
}


def may_be_key(name: str, at: int) -> bool:
    """Whether a column is read even if it is ignored, since it may show which rows are a group."""
    is_named = ids.kind_of_name(name) in ids.GROUP_KINDS or is_named_as_period(name)
    return is_named or at < _LEADING_COLUMNS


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


class JudgedColumns:
    """The columns that may be learned from: read, profiled, and then kept or left out."""

    def __init__(self, parser: Parser, roles: Roles, rows: Rows, threads: int) -> None:
        self.parser = parser
        self.roles = roles
        self.rows = rows
        self.kept: dict[str, Typed] = {}
        self.left_out: dict[str, str] = {}
        self.notes: list[Note] = []
        self.repeating: list[str] = []  # IDs that could group the folds
        self.panel: Panel | None = None
        self.suspects: list[str] = []
        self._candidates: dict[str, Candidate] = {}  # for the keys of a panel
        self.arrays: dict[str, np.ndarray] = {}  # of every column that was read
        has_missing_words = parser.missing_words or parser.missing_by_column
        self.sparse = None if roles.by_name or has_missing_words else parser.table.sparse
        if self.sparse:
            self._keep_sparse()
            return

        reserved = roles.reserved.values()
        positions = {name: at for at, name in enumerate(parser.table.names) if name not in reserved}
        read = read_columns(self._read, list(positions.items()), threads)
        by_name = dict(zip(positions, read, strict=True))
        profiles = self._profiles(by_name, threads)
        for name, column in by_name.items():
            self._judge(name, column, profiles)
        self._judge_panel()
        if roles.has_duration:
            self._judge_restatements()
        self._judge_leaks(profiles)
        self.notes += [note for each in self.kept.values() for note in each.notes]
        self._note_sentinels()
        self._note_nominal_numbers()

    def _judge(self, name: str, read: Typed | Coded | str, profiles: dict[str, Profile]) -> None:
        if isinstance(read, Typed):
            read = self._judge_measure(name, read, profiles[name])
        elif isinstance(read, Coded):
            read = self._judge_category(name, read, profiles[name].cases)
        if isinstance(read, str) and read == ids.REPEATING_ID:
            self.repeating.append(name)
        if isinstance(read, Typed):
            self._candidates[name] = Candidate(read.column, read.values, profiles[name])
        if self.roles.by_name.get(name) == "ignore":
            self.left_out[name] = _IGNORED
        elif isinstance(read, Typed):
            self.kept[name] = read
        else:
            self._leave_out(name, read)

    def _judge_panel(self) -> None:
        """The unit of a panel is left out, unless the rows have a group already."""
        if self.repeating or self.roles.has_group or self.parser.table.is_array:
            return
        judged = [name for name in self._candidates if self._is_judged(name)]
        if time := self.roles.reserved.get("time"):
            typed = read_times(self.parser, self.roles.positions(self.parser.table.names))
            column = replace(typed.column, kind="date")
            self._candidates[time] = Candidate(column, typed.values, UNPROFILED)
        self.panel = find_panel(self._candidates, judged, self.rows)
        if self.panel and self.kept.pop(self.panel.unit, None):
            self.left_out[self.panel.unit] = ids.UNIT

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
        if may_be_key(name, at):
            with suppress(GaintreeError):
                return read_column(self.parser, self.roles, at, self.rows.cases(name))
        return _IGNORED

    def _profiles(self, read: dict[str, Typed | Coded | str], threads: int) -> dict[str, Profile]:
        n_codes = {}
        for name, column in read.items():
            if isinstance(column, Coded):
                self.arrays[name] = column.codes
                n_codes[name] = len(column.distinct)
            elif isinstance(column, Typed):
                self.arrays[name] = column.values
                n_codes[name] = NUMBERS
        names = list(self.arrays)
        if not names:
            return {}

        batches = [names]
        if self.rows.cases(names[0]) is not self.rows.counts:
            # In the survey of a table in parts, each column has its own length.
            batches = [[name] for name in names]
        pairs = leakage.probe_pairs(self.rows)
        found = []
        for batch in batches:
            arrays = [self.arrays[name] for name in batch]
            sizes = [n_codes[name] for name in batch]
            found += profile_columns(arrays, sizes, self.rows.cases(batch[0]), pairs, threads)
        return dict(zip(names, found, strict=True))

    def _is_judged(self, name: str) -> bool:
        return name not in self.roles.trusted and not self.parser.table.is_array

    def _judge_measure(self, name: str, typed: Typed, profile: Profile) -> Typed | str:
        column = typed.column
        low = profile.low
        high = profile.high
        whole = not profile.has_fraction and column.kind == "number"
        binary = whole and 0 <= low <= high <= 1
        if binary or profile.has_missing:
            typed.column = replace(column, has_missing=profile.has_missing, binary=binary)
        if profile.has_fraction or binary or column.unit or not self._is_judged(name):
            return typed
        if low > high:
            return _EMPTY
        if not whole:
            return typed
        verdict = ids.judge_numbers(name, typed.values, low, high, self.rows, self.arrays.values())
        if verdict == ids.CATEGORY:
            coded = as_coded(typed.values)
            cases = coded.counts(self.rows.cases(name)).tolist()
            typed = infer_category(name, coded, cases, self.parser)
            labels = label_spellings(self.parser.variable(name), typed.column.codes)
            typed.column = replace(typed.column, spellings=column.spellings | labels)
        elif verdict == ids.CONSECUTIVE:
            typed.notes += (Note(verdict, _NOTES[verdict], (name,)),)
        elif verdict:
            return verdict
        return typed

    def _judge_category(self, name: str, coded: Coded, cases: list[float]) -> Typed | str:
        if coded.declared == "ordered" or not self._is_judged(name):
            return infer_category(name, coded, cases, self.parser, self.roles.orders.get(name))
        near = None if coded.declared or ids.is_named_as_id(name) else near_number(coded)
        if ids.may_be_identifier(name, len(coded.distinct)):
            pairs = zip(coded.texts, cases, strict=False)
            blank = self.parser.missing(name).blanks
            seen = {text: n for text, n in pairs if n and text.strip() not in blank}
            if verdict := ids.judge_text(name, coded, seen, self.rows, self.arrays.values()):
                return near.reason if near else verdict
        typed = infer_category(name, coded, cases, self.parser, self.roles.orders.get(name))
        if not typed.column.levels:
            return _EMPTY
        if near:
            typed.notes += (Note("near-number", _NOTES[near.reason], (name,), (near.example,)),)
        return typed

    def _judge_leaks(self, profiles: dict[str, Profile]) -> None:
        """A column that is all there is to learn from is kept without a note."""
        if len(self.kept) <= 1:
            return
        verdicts = {}
        for name, typed in self.kept.items():
            is_number = typed.column.kind != "category"
            if verdict := leakage.judge_leak(typed.values, is_number, profiles[name], self.rows):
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
                self._suspect(name)

    def _judge_restatements(self) -> None:
        samples = leakage.samples_by_outcome(self.rows)
        for name, typed in list(self.kept.items()):
            is_number = typed.column.kind != "category"
            if not leakage.restates_duration(typed.values, is_number, self.rows, samples):
                continue
            if self._is_judged(name):
                del self.kept[name]
                self._leave_out(name, leakage.RESTATES_DURATION)
            else:
                self._suspect(name)

    def _suspect(self, name: str) -> None:
        if name not in self.suspects:
            self.suspects.append(name)
            self.notes.append(Note("suspects", _NOTES["suspects"], (name,)))

    def _leave_out(self, name: str, reason: str) -> None:
        self.left_out[name] = reason
        text = f"Left out {{columns}}: {_EXPLANATIONS.get(reason, reason)}."
        self.notes.append(Note("left-out", text, (name,)))

    def _keep_sparse(self) -> None:
        assert self.sparse
        for at, name in enumerate(self.parser.table.names):
            stored = self.sparse.stored(at)
            known = stored[stored == stored]
            binary = bool(((known == 0) | (known == 1)).all())
            column = Column(name, "number", "number", len(known) < len(stored), binary=binary)
            self.kept[name] = Typed(column, stored)
