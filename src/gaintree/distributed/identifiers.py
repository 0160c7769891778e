"""Puts the tests for an ID to a column of which only a digest and a sample are at hand."""

from dataclasses import dataclass

import numpy as np

from gaintree.distributed.sketches import Digest
from gaintree.schema import identifiers
from gaintree.schema.raw import Coded, as_coded

# The share of a table's rows that may repeat a value in a column that is left out.
_MOST_REPEATS = {identifiers.FREE_TEXT: 0.5}
_MOST_REPEATS_OF_ID = 0.1


class SampledRows(identifiers.Rows):
    def upholds(self, reason: str, values: np.ndarray, known: np.ndarray, n_rows: int) -> bool:
        """A sample makes any column of many values look unique. Its few repeats tell them apart."""
        share, n_values = len(values) / n_rows, len(np.unique(values[known]))
        n_repeats = np.count_nonzero(known) - n_values
        most = _MOST_REPEATS.get(reason, _MOST_REPEATS_OF_ID) * np.count_nonzero(known)
        # Both rows of a pair must be drawn, so repeats are rarer in a sample by its share.
        return bool(n_repeats <= most * share) or self._repeats_whole_rows(
            as_coded(np.where(known, values, np.nan)), n_values, named=True
        )


class _ListedValues(identifiers.Rows):
    """A digest's values. Its rows are not the table's, so the tests across columns say no."""

    def _repeats_whole_rows(self, coded: Coded, n_values: int, named: bool) -> bool:
        return False


@dataclass
class Judge(identifiers.Rows):
    """For one column, given as the sample's cells followed by the digest's values."""

    sample: SampledRows
    sampled: np.ndarray  # this column, among the sample's
    digest: Digest
    n_rows: int

    @property
    def _whole(self) -> bool:
        return len(self.sampled) == self.n_rows

    @property
    def _listed(self) -> _ListedValues | None:
        if self._whole or not self.digest.complete:
            return None
        return _ListedValues(self.columns, self.labels, self.digest.values["rows"].to_numpy())

    def judge_text(self, name: str, coded: Coded, counts: np.ndarray, blanks: list[int]) -> str:
        if rows := self._listed:
            listed = Coded(coded.codes[len(self.sampled) :], coded.distinct)
            return rows.judge_text(name, listed, listed.counts(rows.weights), blanks)
        sampled = Coded(self.sampled, coded.distinct)
        reason = self.sample.judge_text(name, sampled, sampled.counts(self.sample.weights), blanks)
        return self._upheld(reason, ~np.isin(self.sampled, [-1, *blanks]))

    def judge_numbers(self, name: str, values: np.ndarray) -> str:
        if rows := self._listed:
            return rows.judge_numbers(name, values[len(self.sampled) :])
        sampled, known = self.sampled, self.sampled == self.sampled
        first = float(np.fmin.reduce(values))
        span = float(np.fmax.reduce(values)) - first + 1
        if not self._whole and span < 2 * self.n_rows and not (sampled % 1 > 0).any():
            # Row numbers are consecutive in the table, and far apart in a sample of it.
            ranks = np.unique(sampled, return_inverse=True)[1]
            spread = first + np.floor(ranks * max(1, span / self.n_rows))
            sampled = np.where(known, spread, np.nan) if span > self.n_rows / 2 else sampled
        return self._upheld(self.sample.judge_numbers(name, sampled), known)

    def _upheld(self, reason: str, known: np.ndarray) -> str:
        if self._whole or not reason:
            return reason
        return reason if self.sample.upholds(reason, self.sampled, known, self.n_rows) else ""
