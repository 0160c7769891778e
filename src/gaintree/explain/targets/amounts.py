"""The figures, scores and words of counts and money. `kinds.Kind` describes each function."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gaintree.display import clauses, figure, percent, quantity
from gaintree.explain.intervals import Z_95, mean_reach
from gaintree.explain.targets import numbers
from gaintree.explain.targets.numbers import covering_nodes
from gaintree.explain.targets.records import Claim, Measures, ScoreRow, Sums
from gaintree.language import tr
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import Label
from gaintree.threads import dot
from gaintree.tree.fitted import FittedModel
from gaintree.tree.tree import MEAN
from gaintree.tree.wording import target_format

if TYPE_CHECKING:
    from gaintree.evaluation.result import Evaluation
    from gaintree.evaluation.tally import Tally
    from gaintree.explain.figures import Figures

# These are the same as for numbers.
baseline = numbers.baseline
legend = numbers.legend
predicted = numbers.predicted
prediction_text = numbers.prediction_text
ranked_output = numbers.ranked_output
remarks = numbers.remarks
row_variance = numbers.row_variance
subject = numbers.subject
value_at = numbers.value_at
write_found = numbers.write_found

WORDS = numbers.WORDS._replace(
    gain_unit="half the Poisson deviance",
    rule_figures=("amount", "exposure", "mean", "low", "high", "lift"),
    compared={
        "deviance_explained": ("deviance explained", figure),
        "spread": ("±", figure),
        "gini": ("Gini", figure),
        "actual_to_expected": ("actual/expected", figure),
    },
    size_score=("deviance_explained", "deviance explained"),
    impurity="D",
    loss="half the Poisson deviance of its rows",
    footnote="Under each figure is its 95% interval.",
)

# The places in a tally's losses, after those of a number.
_DEVIANCE = 4
_BASELINE_DEVIANCE = 5
_EXPECTED = 6
# Where nothing was seen, up to this many would have been no surprise.
_UNSEEN_AMOUNTS = 3.69
_LEAST_SAVING = 0.001


def measure(figures: "Figures") -> Measures:
    fitted = figures.fitted
    assert fitted.distribution is not None
    rate, deviation = np.where(figures.share[:, None] > 0, fitted.distribution, np.nan).T
    top = covering_nodes(fitted)
    average = np.nansum(rate[top] * figures.share[top])
    exposure = fitted.counts[:, 0] * (fitted.schema.label.exposure_unit or 1)
    reach = mean_reach(deviation, figures.effective_rows, figures.n_groups)
    low, high = rate_interval(rate, reach, figures.effective_rows, exposure, figures)
    return Measures(
        value=rate,
        average=np.full(len(rate), average),
        low=low,
        high=high,
        number=target_format(fitted.schema.label, average),
        own={"amount": rate * exposure, "exposure": exposure, "mean": rate},
    )


def rate_interval(
    rate: np.ndarray,
    reach: np.ndarray,
    effective_rows: np.ndarray,
    exposure: np.ndarray,
    figures: "Figures",
) -> tuple[np.ndarray, np.ndarray]:
    """Amounts are skewed, so the interval is symmetric in their logarithm."""
    assert figures.fitted.distribution is not None
    top = covering_nodes(figures.fitted)
    rates, deviations = figures.fitted.distribution[top].T
    shares = figures.share[top]
    dispersion = np.nansum(deviations**2 * shares) / (np.nansum(rates * shares) or 1)
    if figures.has_exposure and _are_counts(figures.fitted):
        # A few rows can agree by chance more closely than counts of events ever would again.
        reach = np.maximum(reach, Z_95 * np.sqrt(rate / exposure))
    factor = np.where(effective_rows > 1, np.exp(reach / rate), np.nan)
    high = np.where(rate <= 0, _UNSEEN_AMOUNTS * dispersion / effective_rows, rate * factor)
    return np.where(rate <= 0, 0, rate / factor), high


def _are_counts(fitted: FittedModel) -> bool:
    """Whether the amount at every end is a whole number."""
    assert fitted.distribution is not None
    exposures = fitted.counts[fitted.ends, 0] * fitted.schema.label.exposure_unit
    amounts = np.nan_to_num(fitted.distribution[fitted.ends, MEAN]) * exposures
    return bool(np.allclose(amounts, amounts.round(), rtol=1e-6, atol=1e-6))


def _per(figures: "Figures") -> str:
    """' per year', or nothing."""
    if not figures.has_exposure:
        return ""
    return tr(" per {unit}", unit=figures.fitted.schema.exposure or tr("unit of exposure"))


def headline(figures: "Figures", node: int) -> str:
    value = figures.number(figures.value[node])
    return f"{value}{_per(figures)}" if figures.has_exposure else tr("mean {value}", value=value)


def spread(figures: "Figures", node: int) -> str:
    interval = figures.interval(node)
    return interval and tr("95% interval {interval}", interval=interval)


def amount_cells(figures: "Figures", node: int) -> dict[str, str]:
    cells = {"total": quantity(round(np.nan_to_num(figures.own["amount"][node]), 6))}
    if figures.has_exposure:
        cells["exposure"] = quantity(figures.own["exposure"][node])
    return cells


def spread_cells(figures: "Figures", node: int) -> dict[str, str]:
    return {"95% interval": figures.interval(node)}


def small_print(figures: "Figures", node: int) -> list[str]:
    return [figures.interval(node), _total(figures, node)]


def _total(figures: "Figures", node: int) -> str:
    cells = amount_cells(figures, node)
    if figures.has_exposure:
        return tr("{total} in an exposure of {exposure}", **cells)
    return tr("total {total}", **cells)


def outcome(figures: "Figures", node: int) -> str:
    return figures.fitted.schema.label.name + _per(figures)


def rule_cells(figures: "Figures", node: int) -> dict[str, str]:
    return {}


def rule_facts(figures: "Figures", node: int) -> list[str]:
    interval = figures.interval(node) or tr("too few rows for an interval")
    return [_total(figures, node), f"{figures.headline(node)} ({interval})"]


def rules_heading(figures: "Figures", opening: str) -> str:
    return tr(
        "{opening} ({value} {average}). Each {value} has its 95% interval.",
        opening=opening,
        value=tr(figures.words.value),
        average=figures.number(figures.average[0]) + _per(figures),
    )


def overall(figures: "Figures") -> str:
    if figures.has_exposure:
        return f"Overall, {figures.number(figures.value[0])} {outcome(figures, 0)}."
    return numbers.overall(figures)


def introduction(figures: "Figures") -> str:
    whole = clauses([_total(figures, 0), figures.headline(0)])
    if figures.has_exposure:
        return tr("A Poisson tree of the rate: {figures}.", figures=whole)
    return tr(
        "Taken as a count or an amount, for a Poisson tree (--criterion squared_error or --task "
        "classify overrides): {figures}.",
        figures=whole,
    )


def sums(
    outputs: np.ndarray, ends: np.ndarray, test: Dataset, baseline: float, chosen: np.ndarray
) -> Sums:
    """The losses are a number's; then half the deviance, the baseline's, and the expected total."""
    from gaintree.learn.targets.amounts import half_deviances

    found = numbers.sums(outputs, ends, test, baseline, chosen)
    weights = np.ones(test.n_rows) if test.weights is None else test.weights
    predictions = outputs[ends, 0]
    more = [
        dot(weights, half_deviances(test.labels, predictions, baseline)),
        dot(weights, half_deviances(test.labels, np.array(baseline), baseline)),
        dot(weights, predictions),
    ]
    return found._replace(losses=np.append(found.losses, more))


def ranking_score(tally: "Tally") -> float | None:
    """The Gini index: twice the area between the gains curve and that of picking at random."""
    [ranking] = tally.rankings
    if not ranking.found.sum() > 0:
        return None
    reached = (ranking.found.cumsum() - ranking.found / 2) / ranking.found.sum()
    return float(2 * (reached @ ranking.weight) / ranking.weight.sum() - 1)


def score(tally: "Tally") -> float | None:
    """The share of the deviance that is explained."""
    if not tally.losses[_BASELINE_DEVIANCE] > 0:
        return None
    return float(1 - tally.losses[_DEVIANCE] / tally.losses[_BASELINE_DEVIANCE])


def scores(
    tally: "Tally", label: Label, positive: int | None, ranked: float | None
) -> dict[str, Any]:
    explained = score(tally)
    expected = tally.losses[_EXPECTED]
    return numbers.scores(tally, label, positive, None) | {
        "deviance_explained": explained,
        "gini": ranked,
        "actual_to_expected": float(tally.mean * tally.exposure / expected) if expected else None,
        "at_chance": explained is not None and explained < _LEAST_SAVING,
    }


def errors_left(result: "Evaluation") -> float:
    return 1.0 if result.deviance_explained is None else 1 - result.deviance_explained


def looks_like_training(tally: "Tally", model: FittedModel) -> bool:
    assert model.distribution is not None
    top = covering_nodes(model)
    rate = np.average(np.nan_to_num(model.distribution[top, MEAN]), weights=model.counts[top, 0])
    has_same_size = np.isclose(tally.rows, model.total_rows, rtol=1e-9)
    return bool(has_same_size and np.isclose(tally.mean, rate, rtol=1e-8, atol=0))


def brief_scores(result: "Evaluation") -> dict[str, str]:
    return {
        "deviance explained": figure(result.deviance_explained),
        "actual/expected": figure(result.actual_to_expected),
    }


def main_scores(result: "Evaluation") -> str:
    return f"deviance explained {figure(result.deviance_explained)}"


def summary_lines(result: "Evaluation", where: str, uncertainty: str) -> list[str]:
    return [
        f"Deviance explained {figure(result.deviance_explained)}{uncertainty} {where}.",
        f"Gini {figure(result.gini)}. The actual total is {figure(result.actual_to_expected)} "
        "times the expected.",
        "" if result.at_chance else top_tenth(result),
    ]


def claims(result: "Evaluation", figures: "Figures") -> list[Claim]:
    found = []
    tenth = result.top_tenth
    if tenth and not result.at_chance:
        whole = "the exposure" if result.exposure else "rows"
        lead = (
            f"The 10% of {whole} that it ranks highest hold {percent(tenth.recall)} of the total."
        )
        found.append(Claim(lead, f"That is {tenth.lift:.1f} times as much as picking at random."))
    if result.actual_to_expected is not None:
        ratio = percent(result.actual_to_expected)
        found.append(Claim(f"The actual total is {ratio} of what it predicted."))
    return found


def tiles(result: "Evaluation", figures: "Figures") -> list[ScoreRow]:
    exact = "where 1 is exact and 0 is no better than the overall rate"
    return [
        ScoreRow("Deviance explained", result.deviance_explained, figure, exact),
        ScoreRow("Gini", result.gini, figure, "where 0 ranks rows by chance"),
        ScoreRow("Actual over expected", result.actual_to_expected, figure, "where 1 adds up"),
    ]


def score_rows(result: "Evaluation", spread: str) -> list[ScoreRow]:
    lorenz = "twice the area between the gains curve and picking at random"
    return [
        ScoreRow("deviance explained", result.deviance_explained, figure, spread),
        ScoreRow("Gini", result.gini, figure, lorenz),
        ScoreRow("actual/expected", result.actual_to_expected, figure, "1 if predictions add up"),
        *numbers.score_rows(result, ""),
    ]


def top_tenth(result: "Evaluation") -> str:
    tenth = result.top_tenth
    if not (tenth and result.exposure):
        return numbers.top_tenth(result)
    return (
        f"The top 10% of the exposure, by prediction, holds {percent(tenth.recall)} of the total "
        f"{result.target} (lift {tenth.lift:.1f})."
    )
