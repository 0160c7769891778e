"""Tests whether each rule's share and rate, and each tested column, have changed since training."""

from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.evaluation.check import Check, ColumnChange, RuleChange
from gaintree.evaluation.observation import NodeSums, Observation, Withholding
from gaintree.evaluation.result import Evaluation
from gaintree.evaluation.withholding import Sizes, Withheld, withheld_cells
from gaintree.explain.figures import Figures
from gaintree.explain.intervals import effective_rows, mean_reach, wilson_interval
from gaintree.explain.paths import clauses_of
from gaintree.explain.targets import amounts, durations
from gaintree.explain.tested import Beside, lone_rows_note
from gaintree.notes import Note, merged
from gaintree.options import Options
from gaintree.schema.groups import FEWEST_CASES
from gaintree.schema.schema import MISSING, UNSEEN
from gaintree.tree.fitted import STALE, Fitted, FittedModel
from gaintree.tree.follow_up import CHANCE, EFFECTIVE_ROWS, Exits, is_followed_to, kaplan_meier
from gaintree.tree.privacy import fewest_cases, sizes_of
from gaintree.tree.rule_list import Classifier
from gaintree.tree.tree import DESIGN_EFFECT, DEVIATION, GROUP_SIZE, GROUPS
from gaintree.tree.wording import all_of

# The chance of any false flag in a whole check: among rates, among shares and among columns.
_RATE_ALPHA = 0.05
_SHARE_ALPHA = 0.01
_COLUMN_ALPHA = 0.01
# On a large table any difference is significant, so a change must also be this part of the rate,
# the share or the standard deviation.
_LEAST_CHANGE = 0.1
_LEAST_UNKNOWN_SHARE = 0.01
# About the squared z-score that the best of many splits reaches on noise.
_SELECTION = 9.0
_SHORT_FOLLOW_UP = Note(
    "short-follow-up",
    "No row was followed to the horizon, so each rule is compared with training at the latest "
    "time that a quarter of its rows reach.",
)


class _Grouping(NamedTuple):
    """What the groups of the new rows do to their evidence. Arrays go by node."""

    sizes: np.ndarray  # what redaction counts, of the labelled rows
    whole_size: float
    n_groups: np.ndarray | None  # of those
    rate_effects: np.ndarray
    share_effects: np.ndarray
    group_size: float  # over all rows

    @classmethod
    def of(cls, seen: Observation, model: Classifier) -> "_Grouping":
        sizes = seen.sums.labelled_cases
        ones = np.ones(len(sizes))
        if not (seen.grouped and seen.grouped_outcomes):
            return cls(sizes, sizes.sum(), None, ones, ones, 1.0)
        every = seen.grouped.grouping(len(sizes))
        labelled = seen.grouped_outcomes.grouping(len(sizes))
        n_groups = labelled[:-1, GROUPS]
        n_in_table = max(every[-1, GROUPS], model.n_groups)
        return cls(
            sizes=sizes_of(sizes, n_groups, n_in_table),
            whole_size=float(sizes_of(sizes.sum(), labelled[-1, GROUPS], n_in_table)),
            n_groups=n_groups,
            rate_effects=labelled[:-1, DESIGN_EFFECT],
            share_effects=every[:-1, GROUP_SIZE],
            group_size=float(every[-1, GROUP_SIZE]),
        )

    @property
    def hidden(self) -> np.ndarray:
        """The size of each end that is too small to have a figure."""
        return self.sizes * (self.sizes < FEWEST_CASES)


def compare_with_training(
    model: Classifier,
    observed: Callable[[Withholding], Observation],
    options: Options,
    lists_periods: bool = True,
) -> Check:
    """The check of the whole table, and of each period.

    Unless the periods' figures will be listed, none can be subtracted from those of the whole.
    """
    everything = observed({})
    if not everything.sums.weight.any():
        raise GaintreeError("Every weight is zero. At least one row must count.")
    names = [name for name, each in everything.periods.items() if each.sums.weight.any()]
    # Which segments are small is known only once all of the table is read, so it is read again.
    withholding = _withholding(model, everything, names if lists_periods else [])
    seen = observed(withholding) if withholding else everything

    figures = Figures(model)
    paths = clauses_of(model, model.ends.tolist())
    texts = {node: all_of((each.text for each in clauses), "AND") for node, clauses in paths}

    def checked(period: str | None, n_checks: int) -> Check:
        some = seen if period is None else seen.periods[period]
        complete = everything if period is None else everything.periods[period]
        grouping = _Grouping.of(some, model)
        evaluation = _evaluation(model, complete, options)
        notes = evaluation.notes if evaluation else merged(complete.scored.notes)
        if some.exits and some.exits.times.max(initial=0) < model.schema.label.horizon:
            notes = (*notes, _SHORT_FOLLOW_UP)
        n_withheld = round(complete.sums.labelled_cases.sum() - some.sums.labelled_cases.sum())
        if n_withheld:
            evaluation = _evaluation(model, some, options)
        if evaluation:
            evaluation = _without_small_segments(evaluation, grouping)
        if evaluation and n_withheld:
            notes = (*notes, lone_rows_note("figures", n_withheld))
        psi, by_column = _stability(model, some.sums)
        rules = _rules(figures, texts, some, grouping, n_checks)
        rate_then, rate_now = _overall(figures, some) if evaluation else (None, None)
        return Check(
            figures,
            rate_then=rate_then,
            rate_now=rate_now,
            _now=_by_node(figures, some.sums, rules, grouping.hidden),
            rows=float(some.sums.cases.sum()),
            _cases=float(some.sums.cases.sum()) / grouping.group_size,
            psi=psi,
            rules=rules,
            columns=_columns(model, some, grouping, by_column, n_checks),
            evaluation=evaluation,
            notes=(*(each for each in notes if each.kind != "unlabelled"), *[STALE] * model.stale),
        )

    if any(name[:1].isdigit() for name in names):
        names.sort(key=lambda name: (not name[:1].isdigit(), len(name), name))
    # The periods share half of the allowance for false flags.
    periods = {name: checked(name, 2 * len(names)) for name in names}
    return replace(checked(None, 2 if names else 1), periods=periods)


def _withholding(model: Classifier, seen: Observation, periods: list[str]) -> Withholding:
    if not model.recipe.redaction:
        return {}
    whole = _Grouping.of(seen, model)
    parts: dict[str | None, _Grouping] = {
        name: _Grouping.of(seen.periods[name], model) for name in periods
    }
    parts = parts or {None: whole}
    sizes = Sizes(
        cells=np.array([each.sizes for each in parts.values()]),
        of_periods=np.array([each.whole_size for each in parts.values()]),
        of_rules=whole.sizes,
    )
    by_period = zip(parts, map(Withheld, *withheld_cells(sizes)), strict=True)
    return {name: marks for name, marks in by_period if np.any(marks)}


def _evaluation(model: Classifier, seen: Observation, options: Options) -> Evaluation | None:
    return seen.scored.evaluation(model, options) if seen.scored.tally else None


def _overall(then: Figures, seen: Observation) -> tuple[float | None, float | None]:
    """The rate or mean of all rows, then and now."""
    if then.classes and then.fitted.positive is None:
        return None, None
    average = float(then.average[0])
    if seen.exits:
        horizon = then.fitted.schema.label.horizon
        figures, _ = kaplan_meier(seen.exits.pooled(), horizon)
        return average, float(figures[CHANCE]) if is_followed_to(figures, horizon) else None
    gap = float(seen.sums.outcome.sum() / seen.sums.labelled.sum())
    return average, gap + average * then.is_numeric


@np.errstate(all="ignore")
def _by_node(then: Figures, sums: NodeSums, rules: list[RuleChange], hidden: np.ndarray) -> Beside:
    """`hidden` has the cases of each end that is too small to have a figure."""
    model = then.fitted
    nodes = [rule.rule - model.first_number for rule in rules]
    value = np.full(len(model.rows), np.nan)
    value[nodes] = [np.nan if rule.rate_now is None else rule.rate_now for rule in rules]
    is_marked = np.zeros(len(value), bool)
    is_marked[nodes] = [rule.rate_changed for rule in rules]
    if not isinstance(model, Fitted):
        return Beside("Now", sums.cases, value, is_marked)
    if not model.follow_up and (then.is_numeric or model.positive is not None):
        below = model.tree.subtree_sums
        inner = below(sums.outcome) / below(sums.labelled) + then.average * then.is_numeric
        inner[(below(hidden) > 0) & (below(hidden) < FEWEST_CASES)] = np.nan
        value = np.where(model.tree.n_children > 0, inner, value)
    return Beside("Now", model.tree.subtree_sums(sums.cases), value, is_marked, bool(hidden.any()))


def _without_small_segments(evaluation: Evaluation, grouping: _Grouping) -> Evaluation | None:
    if min(evaluation.rows, grouping.whole_size) < FEWEST_CASES:
        return None
    by_leaf = [leaf for leaf in evaluation.by_leaf if leaf.rows >= FEWEST_CASES]
    if grouping.n_groups is not None and np.any(
        (grouping.sizes > 0) & (grouping.sizes < FEWEST_CASES)
    ):
        by_leaf = []  # they are not known by node, so those of few groups cannot be told
    return replace(evaluation, by_leaf=by_leaf)


@np.errstate(all="ignore")
def _rules(
    then: Figures, texts: dict[int, str], seen: Observation, grouping: _Grouping, n_checks: int
) -> list[RuleChange]:
    model = then.fitted
    sums = seen.sums
    n_tests = n_checks * len(texts)
    rows = sums.cases
    share = sums.weight / sums.weight.sum()
    moved = _shares_differ(then, sums, grouping, _SHARE_ALPHA / n_tests)

    n_then = then.effective_rows
    value = sums.outcome / sums.labelled
    if seen.exits:
        times, value, n_now = _chances(seen.exits, model)
        n_now = n_now / grouping.rate_effects
        n_then = durations.effective_rows(model)
        expected = _chances_then(then, times, value, n_then)
        changed = _rates_differ(expected, n_then, value, n_now, _RATE_ALPHA / n_tests)
        value = np.where(times == model.schema.label.horizon, value, np.nan)
        low, high = durations.chance_interval(value, n_now)
    elif model.distribution is None:
        n_now = effective_rows(
            sums.labelled, sums.labelled_squares, sums.outcome, sums.outcome_squares
        )
        n_now = n_now / grouping.rate_effects
        expected = _discounted(then, value, n_then)
        changed = _rates_differ(expected, n_then, value, n_now, _RATE_ALPHA / n_tests)
        low, high = wilson_interval(value, n_now)
    else:
        n_now = sums.labelled**2 / sums.labelled_squares / grouping.rate_effects
        scatter = (sums.outcome_squares - 2 * value * sums.outcome_products) / sums.labelled_squares
        scatter = np.maximum(scatter + value**2, 0)
        value = value + then.average
        gap = value - _discounted(then, value, n_then)
        # The larger variance serves for both, since a small sample of a heavy tail understates it.
        variance = np.maximum(scatter, model.distribution[:, DEVIATION] ** 2)
        error = variance * (1 / n_then + 1 / n_now) + gap**2 / (n_then + n_now)
        changed = gap**2 > _limit(_RATE_ALPHA / n_tests) * error
        size = model.distribution[:, DEVIATION]
        if then.has_ratio:
            # Outliers can make the deviation of an amount many times its mean.
            size = np.minimum(size, then.value)
        changed &= np.abs(gap) > _LEAST_CHANGE * size
        changed &= np.abs(gap) > 1e-12 * (np.abs(value) + np.abs(then.average))
        reach = mean_reach(np.sqrt(scatter), n_now, grouping.n_groups)
        low = value - reach
        high = value + reach
        if then.kind is amounts:
            exposure = sums.labelled * model.schema.label.exposure_unit
            low, high = amounts.rate_interval(value, reach, n_now, exposure, then)
    # The rate of so few cases may be one person's target.
    is_few = grouping.sizes < FEWEST_CASES
    changed &= ~is_few
    value, low, high = (np.where(is_few, np.nan, each) for each in (value, low, high))
    rate_then = np.where(
        then.has_figures & (model.sizes >= fewest_cases(model.recipe)), then.value, np.nan
    )
    rules = []
    for node, text in texts.items():
        figures = (rows, then.share, share, rate_then, value, low, high)
        cells: list[Any] = [
            float(each[node]) if np.isfinite(each[node]) else None for each in figures
        ]
        cells += map(bool, (moved[node], changed[node], moved[node] or changed[node]))
        text = text or ("otherwise" if len(texts) > 1 else "always")
        rated = then.focus_name(node) if then.classes else None
        rules.append(
            RuleChange(node + model.first_number, model.name_of(node), text, rated, *cells)
        )
    return rules


def _chances(exits: Exits, model: FittedModel) -> np.ndarray:
    """By node: the horizon, or a time that its rows reach; the chance by then; effective rows."""
    found = []
    for node in range(len(model.rows)):
        own = exits.of_key(node)
        time = model.schema.label.horizon
        figures, _ = kaplan_meier(own, time)
        if own.weight.any() and not is_followed_to(figures, time):
            time = own.times[own.weight.cumsum().searchsorted(0.75 * own.weight.sum())]
            figures, _ = kaplan_meier(own, time)
        found.append(
            (time, figures[CHANCE] if own.weight.any() else np.nan, figures[EFFECTIVE_ROWS])
        )
    return np.array(found).T


def _chances_then(
    then: Figures, times: np.ndarray, now: np.ndarray, n_rows: np.ndarray
) -> np.ndarray:
    """Training's chances by these times, discounted as at the horizon on the scale of hazards."""
    model = then.fitted
    assert model.follow_up is not None
    curves = zip(model.follow_up.curves, times, strict=True)
    chances = np.array([1 - float(curve.at(time)) for curve, time in curves])
    is_early = times < model.schema.label.horizon
    ratios = np.where(is_early, np.log1p(-chances) / np.log1p(-then.value), 1)
    discounted = 1 - (1 - _discounted(then, 1 - (1 - now) ** (1 / ratios), n_rows)) ** ratios
    return np.where((ratios > 0) & np.isfinite(ratios), discounted, chances)


def _shares_differ(then: Figures, sums: NodeSums, grouping: _Grouping, alpha: float) -> np.ndarray:
    """A share's design effect is at most the size that groups have within the rule."""
    model = then.fitted
    total = sums.weight.sum()
    share = sums.weight / total
    n_now = effective_rows(total, sums.squares.sum(), sums.weight, sums.squares)
    n_now = n_now / grouping.share_effects
    effects = 1.0 if model.grouping is None else model.grouping[:, GROUP_SIZE]
    n_rows = model.total_rows / effects
    if model.squares is None:
        return _rates_differ(then.share, n_rows, share, n_now, alpha)
    weight = model.counts.sum(axis=1)
    squares = model.squares.sum(axis=1)
    n_then = effective_rows(model.totals.sum(), model.total_of(squares), weight, squares)
    moved = _rates_differ(then.share, n_then / effects, share, n_now, alpha)
    if np.array_equal(sums.weight, sums.cases):
        # A table with no weights may be of the population, or a sample like the training one.
        moved &= _rates_differ(then.rows / model.total_rows, n_rows, share, n_now, alpha)
    return moved


def _discounted(then: Figures, now: np.ndarray, n_rows: np.ndarray) -> np.ndarray:
    """The nearest value to `now` that training's optimism can explain.

    A leaf was chosen for its distance from its parent. All of a distance that luck could have
    made is discounted, and a part of a greater one that falls fast as the evidence grows.
    """
    model = then.fitted
    parent = then.average
    siblings = 1 - then.share
    if isinstance(model, Fitted):
        above = np.maximum(model.tree.parent, 0)
        parent = then.kind.value_at(then, above)
        siblings = 1 - then.share / then.share[above]
    variance = then.kind.row_variance(then, parent)
    gap = then.value - parent
    shrunk = (
        then.value - gap * np.fmin(1, _SELECTION * variance * siblings / (n_rows * gap**2)) ** 2
    )
    return np.clip(now, np.minimum(shrunk, then.value), np.maximum(shrunk, then.value))


@np.errstate(all="ignore")
def _rates_differ(then: Any, n_then: Any, now: Any, n_now: Any, alpha: float) -> np.ndarray:
    """A likelihood-ratio test, which unlike a z-test holds for rates near 0."""
    pooled = (then * n_then + now * n_now) / (n_then + n_now)
    statistic = 0.0
    for rate, n_rows in ((then, n_then), (now, n_now)):
        # Yates's correction, without which small counts are flagged too often.
        rate = rate + np.clip(pooled - rate, np.divide(-0.5, n_rows), np.divide(0.5, n_rows))
        for share, common in ((rate, pooled), (1 - rate, 1 - pooled)):
            statistic += 2 * n_rows * np.nan_to_num(share * np.log(np.divide(share, common)))
    large = np.abs(now - then) > _LEAST_CHANGE * np.minimum(then, 1 - then)
    return large & (statistic > _limit(alpha))


def _limit(alpha: float) -> float:
    """What a squared z-score exceeds with that probability."""
    return NormalDist().inv_cdf(alpha / 2) ** 2


def _stability(model: Classifier, sums: NodeSums) -> tuple[float, np.ndarray | None]:
    """The PSI over the rules, and each column's part of it by the chain rule, for a tree."""
    shares = np.zeros((2, len(sums.weight)))
    shares[0, model.ends] = model.counts[model.ends].sum(axis=1)
    shares[1] = sums.weight
    shares /= shares.sum(axis=1, keepdims=True)
    # An end that one table lacks is given half a row of it, to keep the logarithm finite.
    used = shares.any(axis=0)
    floors = 0.5 / np.array([[model.total_rows], [sums.cases.sum()]])
    shares = np.where(used & (shares == 0), np.minimum(floors, shares.max(axis=0)), shares)
    psi = float(np.sum((shares[1] - shares[0])[used] * np.log(shares[1, used] / shares[0, used])))
    if not isinstance(model, Fitted):
        return psi, None
    tree = model.tree
    then, now = map(tree.subtree_sums, shares)
    ratio = np.log(np.divide(now, then, out=np.ones(len(now)), where=then > 0))
    above = np.append(np.arange(len(now))[used], tree.parent[1:])
    # Rows that stop at an inner node are one more branch of it.
    own = np.log(shares[1, used] / shares[0, used])
    terms = np.append((shares[1] - shares[0])[used], (now - then)[1:]) * (
        np.append(own, ratio[1:]) - ratio[above]
    )
    return psi, np.bincount(tree.column[above] + 1, terms, len(model.schema.columns) + 1)[1:]


def _columns(
    model: Classifier, seen: Observation, grouping: _Grouping, psi: np.ndarray | None, n_checks: int
) -> list[ColumnChange]:
    n_rows = float(seen.sums.cases.sum())
    n_then = model.total_rows
    if model.whole_grouping is not None:
        n_then /= model.whole_grouping[GROUP_SIZE]
    found = []
    for index in model.used_columns:
        column = model.schema.columns[index]
        blank, new = (float(seen.unknown[index, code] / n_rows) for code in (MISSING, UNSEEN))
        values = [(text, n) for (at, text), n in seen.new_values.most_common() if at == index]
        # Training's own rare values were pooled, so then only a common one is known to be new.
        novel = values[0][1] / n_rows if values and column.pooled else new
        # Each known value was new once, so as many again may turn up by chance.
        then = np.array([0, FEWEST_CASES if column.pooled else len(column.levels)])
        then = np.minimum(then / n_then, 1)
        now = np.array([blank * (not column.has_missing), novel])
        alpha = _COLUMN_ALPHA / (n_checks * len(model.used_columns))
        changed = _rates_differ(then, n_then, now, n_rows / grouping.group_size, alpha)
        changed &= now >= then + _LEAST_UNKNOWN_SHARE
        named = [
            text for text, n_cases in values[:10] if n_cases >= FEWEST_CASES * grouping.group_size
        ]
        part = None if psi is None else max(0.0, float(psi[index]))
        flag = bool(changed.any())
        found.append(ColumnChange(column.name, part, blank, column.has_missing, new, named, flag))
    return sorted(found, key=lambda each: -(each.psi or 0))
