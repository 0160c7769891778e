"""Why each row got its prediction. Each distinct reason is worded once, then gathered."""

from typing import NamedTuple

import numpy as np
import polars as pl

from gaintree.explain.paths import Clause, clauses_of
from gaintree.schema.dataset import Values
from gaintree.schema.schema import MISSING, UNSEEN
from gaintree.threads import map_threads, row_slices, thread_count
from gaintree.tree.fitted import Fitted
from gaintree.tree.predictor import Blends, Routes
from gaintree.tree.rule_list import Classifier
from gaintree.tree.tree import LEAF

_MOST_LEVELS = 10
# Few enough rows that a row-major table stays in the cache while each of its columns is read.
_SCANNED_ROWS = 8192
_ODDITIES = {MISSING: "is missing", UNSEEN: "is a new value"}


class _Oddity(NamedTuple):
    """A cell that the wording of a rule may not cover."""

    column: int
    code: int  # MISSING or UNSEEN


class _Case(NamedTuple):
    """Rows with the same reason."""

    node: int
    oddities: tuple[_Oddity, ...] = ()


class Reasons:
    """Words reasons for one model, and remembers the wording of each node."""

    def __init__(self, fitted: Classifier) -> None:
        self._fitted = fitted
        self._clauses: dict[int, list[Clause]] = {}
        self._usual: dict[int, str] = {}
        tree = fitted.tree if isinstance(fitted, Fitted) else None
        self._tested = tree.column if tree else np.full(len(fitted.outputs), LEAF)
        no_branch = set(tree.column[tree.missing < 0].tolist()) if tree else set()
        self._watched: list[_Oddity] = []
        for place in fitted.used_columns:
            column = fitted.schema.columns[place]
            # Otherwise the rule that a blank takes already says "or missing".
            if place in no_branch or not column.has_missing:
                self._watched.append(_Oddity(place, MISSING))
            if column.has_levels:
                self._watched.append(_Oddity(place, UNSEEN))

    def of(self, routes: Routes, values: Values, threads: int | None = None) -> pl.Series:
        # An end is a row, or else one of the lesser paths of a blended row.
        n_rows, blends, ends = len(routes.nodes), routes.blends, routes.nodes
        if blends:
            lesser = np.where(blends.nodes < 0, blends.nodes[:, :1], blends.nodes)[:, 1:]
            ends = np.concatenate([ends, lesser.T.ravel()])
        nodes, case_of = _renumbered(ends, len(self._tested))
        self._learn([node for node in nodes if node not in self._usual])
        cases = [_Case(node) for node in nodes]
        for oddity, odd in self._odd_rows(routes, values, threads).items():
            if blends:
                odd = np.concatenate([odd, np.tile(odd[blends.rows], lesser.shape[1])])
            self._set_apart(oddity, np.flatnonzero(odd), cases, case_of)
        texts = pl.Series([self._text(case) for case in cases], dtype=pl.String)
        if blends:
            paths = np.append(case_of[blends.rows], case_of[n_rows:]).reshape(-1, len(blends.rows))
            mixed, mixed_of = _blend_texts(blends, paths, cases, texts)
            case_of[blends.rows] = len(texts) + mixed_of
            texts = pl.concat([texts, mixed], rechunk=True)
        return texts.gather(case_of[:n_rows])

    def _learn(self, nodes: list[int]) -> None:
        for node, clauses in clauses_of(self._fitted, nodes, _MOST_LEVELS) if nodes else ():
            self._clauses[node] = clauses
            self._usual[node] = self._word(_Case(node))

    def _odd_rows(
        self, routes: Routes, values: Values, threads: int | None
    ) -> dict[_Oddity, np.ndarray]:
        """A mask of the rows with each watched oddity that occurs at all."""
        columns, n_rows, tests = self._fitted.schema.columns, len(routes.nodes), []
        may_hold_nan = routes.met_nan or routes.blends is not None
        for oddity in self._watched:
            cells = np.asarray(values[oddity.column])
            if columns[oddity.column].has_levels or (cells.dtype.kind == "f" and may_hold_nan):
                tests.append((oddity, cells, np.zeros(n_rows, bool)))
        found = set()
        strided = any(not cells.flags.contiguous for _, cells, _ in tests)
        step = _SCANNED_ROWS if strided else max(1, n_rows)

        def scan(bounds: tuple[int, int]) -> None:
            for start in range(*bounds, step):
                part = slice(start, min(start + step, bounds[1]))
                for oddity, cells, mask in tests:
                    block = cells[part]
                    odd = np.isnan(block) if block.dtype.kind == "f" else block == oddity.code
                    if odd.any():
                        mask[part] = odd
                        found.add(oddity)

        threads = thread_count(threads)
        map_threads(scan, row_slices(n_rows, len(tests), threads), threads)
        return {oddity: mask for oddity, _, mask in tests if oddity in found}

    def _set_apart(
        self, oddity: _Oddity, ends: np.ndarray, cases: list[_Case], case_of: np.ndarray
    ) -> None:
        """Give these ends cases of their own, wherever their path tests the odd cell."""
        touched, touched_of = _renumbered(case_of[ends], len(cases))
        for place, number in enumerate(touched):
            node, oddities = cases[number]
            on_path = (clause.condition.column for clause in self._clauses[node])
            if oddity.column == self._tested[node] or oddity.column in on_path:
                touched[place] = len(cases)
                cases.append(_Case(node, (*oddities, oddity)))
        case_of[ends] = np.take(touched, touched_of)

    def _text(self, case: _Case) -> str:
        return self._word(case) if case.oddities else self._usual[case.node]

    def _word(self, case: _Case) -> str:
        columns, codes = self._fitted.schema.columns, dict(case.oddities)
        parts = []
        for condition, text in self._clauses[case.node]:
            if condition.column in codes:
                name = columns[condition.column].name
                truth = f"{name} {_ODDITIES[codes[condition.column]]}"
                if text != truth:
                    text = f"{truth} (treated as {text.removeprefix(f'{name} is ')})"
            parts.append(text)
        if (stopped_at := int(self._tested[case.node])) != LEAF:
            oddity = _ODDITIES.get(codes.get(stopped_at, 0), "has a value")
            parts.append(f"{columns[stopped_at].name} {oddity}, for which there is no branch")
        return " and ".join(parts) or ("no other rule fits" if case.node else "the only rule")


def _renumbered(numbers: np.ndarray, limit: int) -> tuple[list[int], np.ndarray]:
    """The distinct numbers, and each one's place among them. No sort, so it is linear."""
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
