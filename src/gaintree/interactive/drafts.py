"""A split that is being drawn up: its chart, its branches' figures, and its text."""

import math
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from gaintree.display import rounded_rows
from gaintree.errors import GaintreeError
from gaintree.explain.candidates import value_text
from gaintree.explain.figures import Figures
from gaintree.interactive.profile import CASES, OUTCOME, WEIGHT, Profile
from gaintree.tree.band_parser import OWN_BRANCH, cut_in
from gaintree.tree.conditions import Condition, Interval, Membership
from gaintree.tree.privacy import fewest_cases
from gaintree.tree.wording import RARE, bound_text, phrase_of

_MOST_BARS = 30
_MOST_LEVELS_LISTED = 200
_MOST_LEVELS_NAMED = 3
# The chart's first and last bars take in this share of the rows beyond them.
_TAIL = 0.01


class Draft(msgspec.Struct, forbid_unknown_fields=True):
    """Bands, or groups of levels. The values that no group lists make the last branch."""

    cuts: list[str] = []
    groups: list[list[int]] = []
    blanks: int = 0  # the branch that they take, or OWN_BRANCH


class Drafting:
    """The splits of one node on one column. Only making this passes over the rows."""

    def __init__(
        self, figures: Figures, column: int, training: Profile, test: Profile | None
    ) -> None:
        self._figures = figures
        self._schema = figures.fitted.schema
        self._index = column
        self._column = self._schema.columns[column]
        self._training = training
        self._test = test
        self._is_grouped = self._column.kind == "category"
        if not len(training.values):
            raise GaintreeError(f"{self._column.name!r} is blank in all the rows of this node.")
        self._stops = [] if self._is_grouped else self._bar_edges()

    def like(self, conditions: list[Condition]) -> Draft:
        """The draft that has these branches or, with none, one to start from."""
        known = [each for each in conditions if each.takes_known]
        if self._is_grouped:
            known.sort(key=lambda each: isinstance(each, Membership) and each.negated)
        draft = Draft()
        present = set(self._training.values.tolist())
        for each in known[:-1]:
            if isinstance(each, Interval):
                draft.cuts.append(self._cut_text(each.high))
            elif self._is_grouped:
                draft.groups.append(sorted(each.levels & present))
            else:
                taken = present - each.levels if each.negated else each.levels
                draft.cuts.append(self._cut_text(max(taken, default=0)))
        if not conditions and not self._is_grouped:
            draft.cuts = [self._cut_text(each) for each in self._stops[len(self._stops) // 2 :][:1]]
        draft.blanks = next((at for at, each in enumerate(known) if each.missing), 0)
        if len(known) < len(conditions) and self._training.blanks[CASES]:
            draft.blanks = OWN_BRANCH
        return draft

    def chart(self) -> dict[str, Any]:
        """The rows and the rate by value."""
        profile = self._training
        if self._is_grouped:
            common = np.argsort(-profile.sums[:, CASES], kind="stable")[:_MOST_LEVELS_LISTED]
            rates = profile.sums[common, OUTCOME] / profile.sums[common, WEIGHT]
            shown = common[np.argsort(-rates, kind="stable")]
            sums = profile.sums[shown]
            levels = profile.values[shown].tolist()
            labels = [self._column.levels[level] if level >= 0 else RARE for level in levels]
        else:
            sums = profile.between(self._stops)
            levels = [None] * len(sums)
            labels = [self._words(each) for each in self._bands(self._stops)]
        values = np.array([self._value(each) for each in sums])
        known = values[np.isfinite(values)]
        low = known.min(initial=0 if self._figures.has_ratio else np.inf)
        high = known.max(initial=low)
        bars = [
            {
                "label": label,
                "level": level,
                "height": each[CASES] / sums[:, CASES].max(),
                "place": (value - low) / (high - low or 1) if np.isfinite(value) else None,
                "rows": rounded_rows(each[CASES]),
                "value": value_text(self._figures, value),
            }
            for label, level, each, value in zip(labels, levels, sums, values, strict=True)
        ]
        return {
            "column": self._column.name,
            "isGrouped": self._is_grouped,
            "hasBlanks": bool(profile.blanks[CASES]),
            "bars": bars,
            "stops": [self._cut_text(each) for each in self._stops],
            "scale": [
                value_text(self._figures, each) if len(known) else "" for each in (low, high)
            ],
        }

    def preview(self, draft: Draft) -> dict[str, Any]:
        """The draft put in order, where its cuts lie among the bars, and its branches."""
        draft, cuts = self._tidied(draft)
        conditions = self._memberships(draft.groups) if self._is_grouped else self._bands(cuts)
        labels = [self._words(each) for each in conditions]
        if draft.blanks == OWN_BRANCH:
            labels.append("missing")
        elif self._column.has_missing or self._training.blanks[CASES]:
            labels[draft.blanks] += " (or missing)"
        branches = [[label] for label in labels]
        for profile in filter(None, (self._training, self._test)):
            sums = profile.in_groups(draft.groups) if self._is_grouped else profile.between(cuts)
            if draft.blanks == OWN_BRANCH:
                sums = np.vstack([sums, profile.blanks])
            else:
                sums[draft.blanks] += profile.blanks
            for cells, each in zip(branches, sums, strict=True):
                cells += [rounded_rows(each[CASES]), value_text(self._figures, self._value(each))]
        edges = np.arange(1, len(self._stops) + 1)
        places = np.interp(cuts, self._stops, edges, 0.5, len(edges) + 0.5) if self._stops else cuts
        return {"draft": draft, "places": list(map(float, places)), "branches": branches}

    def text(self, draft: Draft) -> str:
        """The split as `Model.edit` takes it."""
        draft, cuts = self._tidied(draft)
        name = self._column.name
        if not (draft.cuts or draft.groups):
            if draft.blanks == OWN_BRANCH:
                return f"{name} is missing"
            raise GaintreeError("A split needs two branches. Add a cut, or a second group.")
        blanks = "missing" if draft.blanks == OWN_BRANCH else f"missing with {draft.blanks + 1}"
        if not self._column.has_levels:
            return f"{name} <= {', '.join(draft.cuts)}; {blanks}"
        stops = [0, *(int(cut) + 1 for cut in cuts)]
        groups = draft.groups or [list(range(*ends)) for ends in pairwise(stops)]
        lists = (", ".join(f'"{self._column.levels[at]}"' for at in group) for group in groups)
        return f"{name} is {'; '.join(lists)}; {blanks}"

    def _tidied(self, draft: Draft) -> tuple[Draft, list[float]]:
        """With its cuts rising and no empty branch listed; and those cuts as numbers."""
        cuts = []
        groups = []
        blanks = draft.blanks
        if self._is_grouped:
            left = set(self._training.values.tolist())
            for at, group in enumerate(draft.groups):
                if own := sorted(level for level in left.intersection(group) if level >= 0):
                    groups.append(own)
                    left.difference_update(own)
                elif at < draft.blanks:
                    blanks -= 1
            groups = groups if left else groups[:-1]
        else:
            cuts = sorted({cut_in(text.strip(), self._column) for text in draft.cuts})
        blanks = min(max(blanks, OWN_BRANCH), len(cuts) + len(groups))
        return Draft([self._cut_text(cut) for cut in cuts], groups, blanks), cuts

    def _bar_edges(self) -> list[float]:
        """Each value if there are few, or else round numbers at even steps."""
        profile = self._training
        if len(profile.values) <= _MOST_BARS or self._column.has_levels:
            return [float(str(each)) for each in profile.values[:-1] if math.isfinite(each)]
        finite = profile.values[np.isfinite(profile.values)]
        low, high = np.clip(
            [profile.quantile(_TAIL), profile.quantile(1 - _TAIL)], *finite[[0, -1]]
        )
        if low == high:
            low, high = finite[[0, -1]].tolist()
        least = (high - low) / _MOST_BARS
        power = 10.0 ** math.floor(math.log10(least))
        step = next(each * power for each in (1, 2, 5, 10) if each * power >= least)
        if not (finite % 1).any():
            step = max(step, 1)
        step = _multiple_above(step, dict(self._figures.fitted.recipe.round_to).get(self._index))
        multiples = range(math.ceil(low / step), math.ceil(high / step))
        return [float(f"{each * step:.15g}") for each in multiples]

    def _bands(self, cuts: list[float]) -> list[Condition]:
        if not self._column.has_levels:
            return [Interval(self._index, *ends) for ends in pairwise([-np.inf, *cuts, np.inf])]
        stops = [0, *(int(cut) + 1 for cut in cuts), len(self._column.levels)]
        return [Membership(self._index, frozenset(range(*ends))) for ends in pairwise(stops)]

    def _memberships(self, groups: list[list[int]]) -> list[Condition]:
        listed = frozenset(level for group in groups for level in group)
        rest = frozenset(level for level in self._training.values.tolist() if level >= 0) - listed
        others = Membership(self._index, listed, negated=True, seen=rest)
        return [*(Membership(self._index, frozenset(group)) for group in groups), others]

    def _words(self, condition: Condition) -> str:
        phrase = phrase_of(condition, self._column, _MOST_LEVELS_NAMED)
        return phrase._replace(blanks="").without_name

    def _cut_text(self, cut: float) -> str:
        if self._column.has_levels:
            return self._column.levels[int(cut)]
        return bound_text(cut, self._column)

    def _value(self, sums: np.ndarray) -> float:
        if sums[WEIGHT] <= 0 or sums[CASES] < fewest_cases(self._figures.fitted.recipe):
            return math.nan
        return float(sums[OUTCOME] / sums[WEIGHT])


def _multiple_above(value: float, unit: float | None) -> float:
    return math.ceil(value / unit) * unit if unit else value
