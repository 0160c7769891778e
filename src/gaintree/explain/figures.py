"""The statistics of each node or rule, and their wording, for classes and for numbers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gaintree.display import amount, counted, first_few, percent, series, times
from gaintree.tree.fitted import STALE, FittedModel
from gaintree.tree.privacy import FEWEST_ROWS
from gaintree.tree.tree import DEVIATION, LOWER, MEAN, MEDIAN, UPPER
from gaintree.tree.wording import class_names, target_format

_Z = 1.959963984540054


def wilson_interval(rate: Any, rows: Any) -> tuple[Any, Any]:
    """The 95% Wilson score interval of a rate, or of an array of them. No rows gives 0 to 1."""
    centre = rate * rows + _Z**2 / 2
    reach = _Z * np.sqrt(np.maximum(rate * (1 - rate), 0) * rows + _Z**2 / 4)
    low, high = np.clip(np.array([centre - reach, centre + reach]) / (rows + _Z**2), 0, 1).tolist()
    return low, high


@np.errstate(all="ignore")
def effective_rows(
    weight: np.ndarray, squares: np.ndarray, hits: np.ndarray, hit_squares: np.ndarray
) -> np.ndarray:
    """How many equal rows would measure the rate `hits / weight` as well as these weighted ones.

    That is Kish's effective size, or less where the rarer outcome has the heavier rows.
    """
    rate = hits / weight
    variance = ((1 - rate) ** 2 * hit_squares + rate**2 * (squares - hit_squares)) / weight**2
    of_rate = np.where((rate > 0) & (rate < 1), rate * (1 - rate) / variance, np.inf)
    return np.nan_to_num(np.fmin(weight**2 / squares, of_rate), posinf=0)


class Figures:
    """Arrays by node, which are NaN where a node has no rows, and methods that word them.

    `value` is the mean of a numeric target, or else the rate of the class in `focus`: the class of
    interest, or without one the node's prediction. `low` and `high` bound it at 95%.
    """

    def __init__(self, fitted: FittedModel) -> None:
        self.fitted = fitted
        self.classes = class_names(fitted.schema)
        self.is_numeric = fitted.schema.label.is_numeric
        self.rows = fitted.rows
        self.caveat = str(STALE) if fitted.stale else ""
        weight = fitted.counts.sum(axis=1)
        total = fitted.totals.sum()
        focus = fitted.node_classes
        self.is_weighted = not np.allclose(weight, self.rows)
        self.focus = focus if fitted.positive is None else np.full_like(focus, fitted.positive)
        self.share = weight / total
        self.effective_rows = self._effective_rows(weight)
        self.has_figures = self.share > 0
        if fitted.withheld is not None:
            self.has_figures &= ~fitted.withheld
        self.cases: np.ndarray | None = None  # rows of the class in focus; unknown if weighted
        with np.errstate(all="ignore"):
            if fitted.distribution is None:
                hits = fitted.counts[np.arange(len(focus)), self.focus]
                self.value = hits / weight
                self.average = fitted.totals[self.focus] / total
                self.low, self.high = np.array(wilson_interval(self.value, self.effective_rows))
                self.cases = None if self.is_weighted else hits
                self.number: Callable[[float], str] = partial(_rate_text, self.average.min() or 1)
            else:
                self._describe_numbers(np.where(weight[:, None] > 0, fitted.distribution, np.nan))
            # A ratio means nothing where means fall on both sides of zero.
            self.has_ratio = not np.any(self.value < 0)
            self.lift = self.value / self.average if self.has_ratio else self.value * np.nan

    def _effective_rows(self, weight: np.ndarray) -> np.ndarray:
        counts = self.fitted.counts
        squares = self.fitted.squares
        if squares is None:
            return self.rows
        in_focus = np.arange(len(weight)), self.focus
        found = effective_rows(weight, squares.sum(axis=1), counts[in_focus], squares[in_focus])
        # Squares of very light rows are rounded away.
        return np.where(found > 0, np.minimum(found, self.rows), np.minimum(self.rows, 1))

    def shown(self, figure: np.ndarray, node: int) -> float:
        """One node's entry, or NaN if the node is withheld."""
        if self.share[node] and not self.has_figures[node]:
            return np.nan
        return figure.item(node)

    def _describe_numbers(self, distribution: np.ndarray) -> None:
        top = self.fitted.ends if self.fitted.ordered else [0]
        self.value = distribution[:, MEAN]
        self.quartiles = distribution[:, [LOWER, MEDIAN, UPPER]]
        average = np.nansum(self.value[top] * self.share[top])
        self.average = np.full(len(self.value), average)
        reach = _Z * distribution[:, DEVIATION] / np.sqrt(np.maximum(self.effective_rows - 1, 0))
        self.low = self.value - reach
        self.high = self.value + reach
        squares = distribution[top, DEVIATION] ** 2 + (self.value[top] - average) ** 2
        deviation = np.sqrt(np.nansum(squares * self.share[top]))
        self.number = target_format(self.fitted.schema.label, deviation or abs(average))

    def prediction(self, node: int) -> str:
        """'yes', or '$212,000'."""
        if self.is_numeric:
            return self.number(self.fitted.outputs[node, 0])
        return self.classes[self.fitted.node_classes[node]]

    def remarks(self) -> list[str]:
        """Why predictions differ from the figures that stand beside them, if they do."""
        fitted = self.fitted
        found = []
        ends = [int(node) for node in fitted.ends if self.has_figures[node]]
        if self.is_numeric and fitted.recipe.smoothing:
            gaps = np.abs(fitted.outputs[ends, 0] - self.value[ends])
            if np.any(gaps > 0.01 * np.ptp(self.value[ends])) and len(ends) > 1:
                found.append("Predictions are smoothed, so they differ from the means.")
        if fitted.recipe.class_weight:
            found.append("Predictions follow the class weights; the rates are those of the rows.")
        if fitted.withheld is not None:
            found.append(
                f"A group of under {FEWEST_ROWS} rows has no figures, and its rows set no "
                "prediction. The figures above it may leave them out."
            )
        if fitted.recipe.monotone:
            pools: dict[bytes, list[int]] = {}
            for node in sorted(ends):
                pools.setdefault(fitted.outputs[node].round(9).tobytes(), []).append(node)
            pooled = [
                series([str(node + fitted.first_number) for node in pool])
                for pool in pools.values()
                if np.ptp(self.value[pool])
            ]
            if pooled:
                listed = first_few(pooled, 5, "({})".format)
                found.append(f"To stay monotone, these rules share a prediction: {listed}.")
        return found

    def cells(self, node: int) -> dict[str, str]:
        """The node's figures for a table, by heading. All but `rows` are empty if it has none."""
        cells = {}
        gap = self.value[node] - self.average[node]
        if self.cases is not None:
            cells["cases"] = _rounded(self.cases[node])
        cells["mean" if self.is_numeric else "rate"] = self.number(self.value[node])
        if self.is_numeric:
            lower, median, upper = map(self.number, self.quartiles[node])
            cells |= {"median": median, "quartiles": f"{lower} to {upper}"}
        if self.has_ratio:
            lift = times(self.lift[node]) if self.average[node] else ""
            cells["ratio" if self.is_numeric else "lift"] = lift
        else:
            cells["vs average"] = "+" * int(gap >= 0) + self.number(gap)
        shown = cells if self.has_figures[node] else dict.fromkeys(cells, "")
        return {"rows": _rounded(self.rows[node]), **shown}

    def headline(self, node: int) -> str:
        """'69% yes', 'mean $212,000', 'no rows' or 'under 5 rows'."""
        if not self.share[node]:
            return "no rows"
        if not self.has_figures[node]:
            return f"under {FEWEST_ROWS} rows"
        value = self.number(self.value[node])
        return f"mean {value}" if self.is_numeric else f"{value} {self.classes[self.focus[node]]}"

    def versus(self, node: int) -> str:
        """'2.6x average', or '12.5 below average' where a ratio means nothing."""
        gap = self.value[node] - self.average[node]
        if not self.has_figures[node] or (self.has_ratio and not self.average[node]):
            return ""
        if self.has_ratio:
            return f"{times(self.lift[node])} average"
        return f"{self.number(abs(gap))} {'below' if gap < 0 else 'above'} average"

    def spread(self, node: int) -> str:
        """'median 180, quartiles 120 to 240', or a rate's '95% interval 61% to 76%'."""
        if not self.has_figures[node]:
            return ""
        if self.is_numeric:
            return "median {median}, quartiles {quartiles}".format(**self.cells(node))
        return f"95% interval {self.interval(node)}"

    def interval(self, node: int) -> str:
        """'61% to 76%'."""
        if not self.has_figures[node]:
            return ""
        return f"{self.number(self.low[node])} to {self.number(self.high[node])}"

    @property
    def interval_caveat(self) -> str:
        """Empty unless repeated rows make the intervals too narrow."""
        schema = self.fitted.schema
        if self.is_numeric or not schema.group:
            return ""
        return f"The intervals ignore the repeats of each {schema.group}, so may be too narrow."

    def size(self, node: int) -> str:
        """'1,036 rows'."""
        return counted(round(rows) if (rows := self.rows[node]) >= 10 else rows, "row")


def _rate_text(average: float, rate: float) -> str:
    """With a decimal if it, or the average, is under 10%; with two if the average is tiny."""
    return percent(rate, int(average < 0.1 or 0 < rate < 0.0995) + int(average < 0.005))


def _rounded(rows: float) -> str:
    """The fraction that shared blanks leave matters only in a small group."""
    return amount(round(rows) if rows >= 10 else rows)
