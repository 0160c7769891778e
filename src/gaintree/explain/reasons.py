"""Why each row got its prediction. Each distinct reason is worded once, then gathered."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gaintree.explain.paths import Clause, clauses_of
from gaintree.schema.dataset import Values
from gaintree.schema.schema import MISSING, UNSEEN
from gaintree.threads import map_threads, row_slices, thread_count
from gaintree.tree.conditions import Membership
from gaintree.tree.fitted import Fitted, FittedModel
from gaintree.tree.predictor import Blends, Routes
from gaintree.tree.tree import LEAF
from gaintree.tree.wording import all_of, listed_levels

_MOST_LEVELS = 10
# Few enough rows that a row-major table stays in the cache while each of its columns is read.
_SCANNED_ROWS = 8192
_USUAL = UNSEEN - 1


class _Case(NamedTuple):
    """Rows with the same reason."""

    node: int
    # (column, code) of each cell that the rule's wording does not cover.
    exceptions: tuple[tuple[int, int], ...] = ()


class Reasons:
    """Words reasons for one model, and remembers the wording of each node."""

    def __init__(self, fitted: FittedModel, threads: int | None = None) -> None:
        self._fitted = fitted
        self._threads = thread_count(threads)
        self._clauses: dict[int, list[Clause]] = {}
        self._text = cache(self._word)
        self._listed = cache(self._listed_by)
        tree = fitted.tree if isinstance(fitted, Fitted) else None
        self._tested = tree.column if tree else np.full(len(fitted.outputs), LEAF)

    def of(self, routes: Routes, values: Values) -> pl.Series:
        # An end is a row, or else one of the lesser paths of a blended row.
        n_rows = len(routes.nodes)
        blends = routes.blends
        ends = routes.nodes
        if blends:
            lesser = np.where(blends.nodes < 0, blends.nodes[:, :1], blends.nodes)[:, 1:]
            ends = np.concatenate([ends, lesser.T.ravel()])
        nodes, case_of = _renumbered(ends, len(self._tested))
        if new := [node for node in nodes if node not in self._clauses]:
            self._clauses.update(clauses_of(self._fitted, new, _MOST_LEVELS))
        cases = [_Case(node) for node in nodes]
        for column, codes in sorted(self._unusual_cells(routes, values).items()):
            if blends:
                codes = np.concatenate([codes, np.tile(codes[blends.rows], lesser.shape[1])])
            self._set_apart(column, codes, cases, case_of)
        texts = pl.Series([self._text(case) for case in cases], dtype=pl.String)
        if blends:
            paths = np.append(case_of[blends.rows], case_of[n_rows:]).reshape(-1, len(blends.rows))
            mixed, mixed_of = _blend_texts(blends, paths, cases, texts)
            case_of[blends.rows] = len(texts) + mixed_of
            texts = pl.concat([texts, mixed], rechunk=True)
        return texts.gather(case_of[:n_rows])

    def _unusual_cells(self, routes: Routes, values: Values) -> dict[int, np.ndarray]:
        """For each column that has any, a code per row: a level, MISSING, UNSEEN or _USUAL."""
        found = {}
        scanned = []
        n_rows = len(routes.nodes)
        for place in self._fitted.used_columns:
            column = self._fitted.schema.columns[place]
            cells = np.asarray(values[place])
            if column.has_levels and (column.name in routes.unseen or routes.blends):
                found[place] = cells
            elif column.has_levels or column.binary or routes.met_nan or routes.blends:
                scanned.append((place, column, cells, np.full(n_rows, _USUAL, np.int8)))
        strided = any(not each[2].flags.contiguous for each in scanned)
        step = _SCANNED_ROWS if strided else max(1, n_rows)

        def scan(bounds: tuple[int, int]) -> None:
            for start in range(*bounds, step):
                part = slice(start, min(start + step, bounds[1]))
                for place, column, cells, codes in scanned:
                    block = cells[part]
                    blank = block == MISSING if column.has_levels else block != block
                    new = (block != 0) & (block != 1) if column.binary else blank
                    if new.any():
                        found[place] = codes
                        codes[part][new] = UNSEEN
                        codes[part][blank] = MISSING

        map_threads(scan, row_slices(n_rows, len(scanned), self._threads), self._threads)
        return found

    def _set_apart(
        self, column: int, codes: np.ndarray, cases: list[_Case], case_of: np.ndarray
    ) -> None:
        """Give an end a case of its own wherever its path's wording is not true of its cell."""
        ends = np.flatnonzero(codes != _USUAL)
        width = len(self._fitted.schema.columns[column].levels) - UNSEEN
        keys = case_of[ends].astype(np.intp) * width + codes[ends] - UNSEEN
        pairs, pair_of = _renumbered(keys, len(cases) * width)
        for place, pair in enumerate(pairs):
            pairs[place] = pair // width
            code = pair % width + UNSEEN
            node, exceptions = cases[pairs[place]]
            tests = (each for each in self._clauses[node] if each.condition.column == column)
            if column == self._tested[node] or not all(self._covers(each, code) for each in tests):
                pairs[place] = len(cases)
                cases.append(_Case(node, (*exceptions, (column, code))))
        case_of[ends] = np.take(pairs, pair_of)

    def _covers(self, clause: Clause, code: int) -> bool:
        condition = clause.condition
        column = self._fitted.schema.columns[condition.column]
        if code == MISSING:
            return clause.phrase.takes_all
        if not isinstance(condition, Membership):
            return False
        levels, negated = self._listed(clause)
        return column.pooled if code == UNSEEN else (code in levels) != negated

    def _listed_by(self, clause: Any) -> tuple[set[int], bool]:
        column = self._fitted.schema.columns[clause.condition.column]
        levels, negated = listed_levels(clause.condition, column)
        return set(levels), negated

    def _word(self, case: _Case) -> str:
        fitted = self._fitted
        codes = dict(case.exceptions)
        parts = []

        def truth(at: int) -> str:
            column = fitted.schema.columns[at]
            if at not in codes:
                return f"{column.name} has a value"
            new = "a rare or new value" if column.pooled else "a new value"
            words = {MISSING: "missing", UNSEEN: new}
            return f"{column.name} is {words.get(codes[at]) or column.levels[codes[at]]}"

        for clause in self._clauses[case.node]:
            at = clause.condition.column
            text = clause.phrase.without_blanks
            if at in codes and not self._covers(clause, codes[at]) and text != truth(at):
                usual = clause.phrase.value if clause.phrase.verb == "is" else text
                text = f"{truth(at)} (treated as {usual})"
            parts.append(text)
        if (stopped_at := int(self._tested[case.node])) != LEAF:
            parts.append(f"{truth(stopped_at)}, for which there is no branch")
        text = all_of(parts) or ("no other rule fits" if case.node else "the only rule")
        if parts and fitted.is_shadowed(case.node):
            text = f"no earlier rule fits and {text}"
        return f"{name}: {text}" if (name := fitted.name_of(case.node)) else text


def _renumbered(numbers: np.ndarray, limit: int) -> tuple[list[int], np.ndarray]:
    """The distinct numbers, and each one's place among them. Linear if they are dense."""
    if limit > 10 * len(numbers):
        distinct, places = np.unique(numbers, return_inverse=True)
        return distinct.tolist(), places.astype(np.uint32)
    present = np.zeros(limit, bool)
    present[numbers] = True
    places = (np.cumsum(present) - 1).astype(np.uint32)
    return np.flatnonzero(present).tolist(), places.take(numbers)


def _blend_texts(
    blends: Blends, paths: np.ndarray, cases: list[_Case], texts: pl.Series
) -> tuple[pl.Series, np.ndarray]:
    """'62% rule 7: ...; 38% rule 8: ...' for each distinct mixture, and each row's place there."""
    percents = np.rint(100 * blends.shares.T).astype(np.int64)
    # A path that rounds to nothing is left out, unless it leads.
    keys = pl.DataFrame((paths.astype(np.int64) * 101 + percents).T, orient="row")
    mixtures = keys.unique().with_row_index("place")
    places = keys.join(mixtures, on=keys.columns, maintain_order="left")["place"].to_numpy()
    named = pl.Series([f"% rule {case.node}: " for case in cases], dtype=pl.String) + texts
    shares = [pl.col(name) % 101 for name in keys.columns]
    parts = [
        pl.when((share > 0) | (rank == 0)).then(
            share.cast(pl.String) + pl.lit(named).gather(pl.col(name) // 101)
        )
        for rank, (name, share) in enumerate(zip(keys.columns, shares, strict=True))
    ]
    # Three roundings can leave 1% over by themselves.
    rest = 100 - pl.sum_horizontal(shares)
    parts.append(pl.when(rest > 1).then(rest.cast(pl.String) + "% other rules"))
    mixed = mixtures.select(pl.concat_str(parts, separator="; ", ignore_nulls=True))
    return mixed.to_series(), places
