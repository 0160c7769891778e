"""Which rule of an ordered list each row takes, worked out on bitsets of rows."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from gaintree.schema.dataset import Values
from gaintree.schema.schema import MISSING, UNSEEN, Schema
from gaintree.threads import CELLS_PER_THREAD, map_threads, thread_count
from gaintree.tree.conditions import Condition, Interval
from gaintree.tree.widths import at_most

_WORD = np.dtype("<u8")


class RowSets:
    """The rows of a table that meet each condition, 64 to a word."""

    def __init__(self, schema: Schema, values: Values, rows: slice | np.ndarray, n_rows: int):
        self._schema = schema
        self._values = values
        self._rows = rows
        self._columns: dict[int, np.ndarray] = {}
        self._known: dict[Condition, np.ndarray] = {}
        self.n_rows = n_rows
        self.everyone = _packed(np.ones(n_rows, bool))

    def meeting(self, conditions: Iterable[Condition]) -> np.ndarray:
        words = self.everyone
        for condition in conditions:
            if condition not in self._known:
                self._known[condition] = _packed(self._holds(condition))
            words = words & self._known[condition]
        return words

    def first_matches(self, rules: Sequence[Sequence[Condition]]) -> np.ndarray:
        taken = np.full(self.n_rows, len(rules) - 1, np.int32)
        waiting = self.everyone
        for place, rule in enumerate(rules[:-1]):
            words = waiting & self.meeting(rule)
            taken[rows_in(words)] = place
            waiting = waiting ^ words
        return taken

    def _holds(self, condition: Condition) -> np.ndarray:
        column = self._schema.columns[condition.column]
        if condition.column not in self._columns:
            cells = np.asarray(self._values[condition.column])[self._rows]
            kind = np.intp if column.has_levels else np.float64
            self._columns[condition.column] = np.ascontiguousarray(cells, kind)
        cells = self._columns[condition.column]
        if isinstance(condition, Interval):
            holds = at_most(cells, condition.high) & condition.takes_known
            if condition.low > -math.inf:
                holds &= ~at_most(cells, condition.low)
            return holds | np.isnan(cells) if condition.missing else holds
        # The negative codes index the table from its end.
        by_code = np.full(len(column.levels) - UNSEEN, condition.negated)
        by_code[list(condition.levels)] = not condition.negated
        by_code[MISSING] = condition.missing
        return by_code.take(cells)


def rows_in(words: np.ndarray, places: np.ndarray | None = None) -> np.ndarray:
    """The rows whose bits are set. `places` says where each word lies, if they are a selection."""
    if places is None:
        places = np.flatnonzero(words)
        words = words[places]
    bits = np.unpackbits(words.astype(_WORD, copy=False).view(np.uint8), bitorder="little")
    found = np.flatnonzero(bits.view(bool))
    return (places[found >> 6] << 6) | (found & 63)


def _packed(holds: np.ndarray) -> np.ndarray:
    words = np.zeros(-(-len(holds) // 64), _WORD)
    words.view(np.uint8)[: -(-len(holds) // 8)] = np.packbits(holds, bitorder="little")
    return words


def first_matches(
    schema: Schema,
    rules: Sequence[Sequence[Condition]],
    values: Values,
    n_rows: int,
    threads: int | None = None,
) -> np.ndarray:
    """The place of the first rule that each row meets, a block of rows at a time."""

    def match(start: int) -> np.ndarray:
        stop = min(n_rows, start + CELLS_PER_THREAD)
        return RowSets(schema, values, slice(start, stop), stop - start).first_matches(rules)

    starts = range(0, max(1, n_rows), CELLS_PER_THREAD)
    return np.concatenate(map_threads(match, starts, thread_count(threads)))
