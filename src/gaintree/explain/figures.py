"""The statistics of each node or rule, and their wording."""

from functools import cached_property

import numpy as np

from gaintree.display import (
    amount,
    clauses,
    counted,
    first_few,
    rounded_rows,
    sentences,
    series,
    times,
)
from gaintree.explain.intervals import effective_rows
from gaintree.explain.targets.kinds import kind_of
from gaintree.language import tr
from gaintree.schema.groups import FEWEST_CASES
from gaintree.tree.fitted import STALE, FittedModel
from gaintree.tree.tree import DESIGN_EFFECT, GROUPS
from gaintree.tree.wording import class_names


class Figures:
    """Arrays by node, which are NaN where a node has no rows, and methods that word them.

    `value` is the mean of a numeric target, or else the rate of the class in `focus`: the class of
    interest, or without one the node's prediction. `low` and `high` bound it at 95%.
    """

    def __init__(self, fitted: FittedModel) -> None:
        self.fitted = fitted
        self.classes = class_names(fitted.schema)
        self.kind = kind_of(fitted.schema.label)
        self.words = self.kind.WORDS
        self.has_exposure = fitted.schema.label.has_exposure
        if self.has_exposure:
            self.words = self.words._replace(value="rate")
        self.is_numeric = fitted.schema.label.is_numeric
        self.rows = fitted.rows
        self.caveat = tr(STALE.text) if fitted.stale else ""
        weight = fitted.counts.sum(axis=1)
        total = fitted.totals.sum()
        focus = fitted.node_classes
        self.is_weighted = fitted.is_weighted
        self.focus = focus if fitted.positive is None else np.full_like(focus, fitted.positive)
        self.share = weight / total
        self.effective_rows = self._effective_rows(weight)
        self.n_groups = None
        if fitted.grouping is not None:
            self.n_groups = fitted.grouping[:, GROUPS]
            self.effective_rows = self.effective_rows / fitted.grouping[:, DESIGN_EFFECT]
        # What a node must have five of, to have figures; and what `share` is a share of.
        fewest = counted(FEWEST_CASES, "row" if self.n_groups is None else "group")
        self.few = tr("under {size}", size=fewest)
        self.whole = "the weight" if self.is_weighted else "the rows"
        if self.has_exposure:
            self.whole = "the exposure"
        self.has_figures = self.share > 0
        if fitted.withheld is not None:
            self.has_figures &= ~fitted.withheld
        with np.errstate(all="ignore"):
            measures = self.kind.measure(self)
            self.value = measures.value
            self.average = measures.average
            self.low = measures.low
            self.high = measures.high
            self.number = measures.number
            self.own = measures.own
            self.cases = measures.cases
            # A ratio means nothing where means fall on both sides of zero.
            self.has_ratio = not np.any(self.value < 0)
            self.lift = self.value / self.average if self.has_ratio else self.value * np.nan
            if measures.lift is not None:
                self.lift = measures.lift

    def _effective_rows(self, weight: np.ndarray) -> np.ndarray:
        counts = self.fitted.counts
        squares = self.fitted.squares
        if squares is None:
            return self.rows
        in_focus = np.arange(len(weight)), self.focus
        found = effective_rows(weight, squares.sum(axis=1), counts[in_focus], squares[in_focus])
        # Squares of very light rows are rounded away.
        return np.where(found > 0, np.minimum(found, self.rows), np.minimum(self.rows, 1))

    @cached_property
    def class_order(self) -> np.ndarray | None:
        """The classes as numbers, if they are a run of three or more, as ratings are."""
        classes = self.fitted.schema.label.classes
        if len(classes) < 3 or not all(type(each) in (int, float) for each in classes):
            return None
        numbers = np.array(classes, float)
        return numbers if (np.diff(np.sort(numbers)) == 1).all() else None

    def class_mean(self, node: int) -> str:
        """Of ordered classes."""
        assert self.class_order is not None
        return f"{np.average(self.class_order, weights=self.fitted.counts[node]):.2f}"

    def shown(self, figure: np.ndarray, node: int) -> float:
        """One node's entry, or NaN if the node is withheld."""
        if self.share[node] and not self.has_figures[node]:
            return np.nan
        return figure.item(node)

    def prediction(self, node: int) -> str:
        """'yes', or '$212,000'."""
        return self.kind.prediction_text(self, node)

    def focus_name(self, node: int) -> str:
        """The class whose rate is the value. Empty if there are no classes."""
        return self.classes[self.focus[node]] if self.classes else ""

    def remarks(self) -> list[str]:
        """Why predictions differ from the figures that stand beside them, if they do."""
        fitted = self.fitted
        ends = [int(node) for node in fitted.ends if self.has_figures[node]]
        found = self.kind.remarks(self, [end for end in ends if np.isnan(fitted.decided[end])])
        if decided := [
            str(end + fitted.first_number)
            for end in ends
            if fitted.decided[end] == fitted.decided[end]
        ]:
            rules = first_few(decided, 12)
            found.append(tr("A decision sets what these rules predict: {rules}.", rules=rules))
        if fitted.withheld is not None:
            remark = (
                "A segment of {few} has no figures, and its rows set no prediction. The figures "
                "above it may count them as if they were like the other rows."
            )
            found.append(tr(remark, few=self.few))
        return found + self.pooling_remarks()

    def pooling_remarks(self) -> list[str]:
        """Which rules of unlike figures `monotone` has made predict the same, if any."""
        fitted = self.fitted
        if not fitted.recipe.monotone:
            return []
        pools: dict[bytes, list[int]] = {}
        for node in sorted(fitted.ends[self.has_figures[fitted.ends]].tolist()):
            pools.setdefault(fitted.outputs[node].round(9).tobytes(), []).append(node)
        pooled = [
            series([str(node + fitted.first_number) for node in pool])
            for pool in pools.values()
            if np.ptp(self.value[pool])
        ]
        if not pooled:
            return []
        remark = "To stay monotone, these rules share a prediction: {rules}."
        return [tr(remark, rules=first_few(pooled, 5, "({})".format))]

    def cells(self, node: int) -> dict[str, str]:
        """The node's figures for a table, by heading. All but its size are empty if it has none."""
        cells = self.kind.amount_cells(self, node)
        gap = self.value[node] - self.average[node]
        cells[self.words.value] = self.number(self.value[node])
        cells |= self.kind.spread_cells(self, node)
        if self.has_ratio:
            lift = times(self.lift[node]) if self.average[node] else ""
            cells[self.words.ratio] = lift
        else:
            cells["vs average"] = "+" * int(gap >= 0) + self.number(gap)
        shown = cells if self.has_figures[node] else dict.fromkeys(cells, "")
        sizes = {"rows": rounded_rows(self.rows[node])}
        if self.n_groups is not None:
            sizes["groups"] = amount(self.n_groups[node])
        return sizes | shown

    def headline(self, node: int) -> str:
        """'69% yes', 'mean $212,000', 'no rows' or 'under 5 rows'."""
        if not self.share[node]:
            return tr("no rows")
        if not self.has_figures[node]:
            return self.few
        return self.kind.headline(self, node)

    def versus(self, node: int) -> str:
        """'2.6x average', or '12.5 below average' where a ratio means nothing."""
        gap = self.value[node] - self.average[node]
        if not self.has_figures[node] or (self.has_ratio and not self.average[node]):
            return ""
        if self.has_ratio:
            return tr(f"{{times}} {self.words.average}", times=times(self.lift[node]))
        side = "{gap} below average" if gap < 0 else "{gap} above average"
        return tr(side, gap=self.number(abs(gap)))

    def spread(self, node: int) -> str:
        """'median 180, quartiles 120 to 240', or a rate's '95% interval 61% to 76%'."""
        if not self.has_figures[node]:
            return ""
        return self.kind.spread(self, node)

    def distribution(self, node: int) -> str:
        """The headline and the spread."""
        return clauses([self.headline(node), self.spread(node)])

    def interval(self, node: int) -> str:
        """'61% to 76%'."""
        if not (self.has_figures[node] and np.isfinite(self.high[node])):
            return ""
        low = self.number(self.low[node])
        return tr("{low} to {high}", low=low, high=self.number(self.high[node]))

    @property
    def about_weighted_sums(self) -> str:
        """Weighted totals and events would otherwise pass for real ones."""
        if self.is_numeric and self.is_weighted and self.fitted.schema.weight:
            return tr("Every figure but the rows is weighted.")
        return ""

    @property
    def about_weights(self) -> str:
        """Empty unless shares are not of the rows."""
        if self.has_exposure:
            shares = tr("Rows are real rows. Shares are of the exposure.")
            return sentences([shares, self.about_weighted_sums])
        if self.is_weighted:
            return tr(
                "Rows are real rows. Shares and {value}s are weighted.", value=tr(self.words.value)
            )
        return ""

    @property
    def about_groups(self) -> str:
        """What a group is. Empty if rows do not come in groups."""
        schema = self.fitted.schema
        if self.n_groups is None:
            return ""
        if schema.copies:
            return tr("A group is a row and its copies. Intervals allow for groups.")
        if schema.group:
            return tr(
                "A group is the rows of one {name}. Intervals allow for groups.", name=schema.group
            )
        return tr("Intervals allow for the groups.")

    def size(self, node: int) -> str:
        """'1,036 rows', or '1,036 rows in 212 groups'."""
        text = counted(round(rows) if (rows := self.rows[node]) >= 10 else rows, "row")
        if self.n_groups is not None and self.n_groups[node]:
            return tr("{rows} in {groups}", rows=text, groups=counted(self.n_groups[node], "group"))
        return text
