"""A numeric target's figures, scores and words. `kinds.Kind` describes each function."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gaintree.display import figure, percent, printable, quantity
from gaintree.explain.intervals import mean_reach
from gaintree.explain.targets.records import Claim, Measures, RankedSums, ScoreRow, Sums, Words
from gaintree.language import tr
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import ClassValue, Label
from gaintree.tree.fitted import FittedModel
from gaintree.tree.tree import DEVIATION, LOWER, MEAN, MEDIAN, UPPER
from gaintree.tree.wording import target_format

if TYPE_CHECKING:
    from gaintree.evaluation.result import Evaluation
    from gaintree.evaluation.tally import Tally
    from gaintree.explain.figures import Figures

WORDS = Words(
    value="mean",
    ratio="ratio",
    hedge="about ",
    gain_unit="squared error",
    gain_format=".4g",
    workbook_style="decimal",
    ranked_by="prediction",
    gains_header=("rows", "total", "share of total", "mean", "lift"),
    rule_figures=("mean", "low", "high", "lift", "lower", "median", "upper"),
    write_value=quantity,
    write_score=figure,
    compared={
        "r2": ("R²", figure),
        "spread": ("±", figure),
        "rmse": ("RMSE", quantity),
        "mae": ("MAE", quantity),
    },
    size_score=("r2", "R²"),
    impurity="MSE",
    loss="the sum of its rows' squared errors",
    footnote="Under each mean are the median and quartiles.",
)

# The places in a tally's losses.
_SQUARED = 0
_BASELINE_SQUARED = 2
# A share of the range of the means, below which smoothing does not show.
_VISIBLE_SMOOTHING = 0.01
# A smaller share of the squared error is not worth calling a finding.
_LEAST_SAVING = 0.001


def measure(figures: "Figures") -> Measures:
    fitted = figures.fitted
    assert fitted.distribution is not None
    distribution = np.where(figures.share[:, None] > 0, fitted.distribution, np.nan)
    mean = distribution[:, MEAN]
    deviation = distribution[:, DEVIATION]
    top = covering_nodes(fitted)
    average = np.nansum(mean[top] * figures.share[top])
    squares = deviation[top] ** 2 + (mean[top] - average) ** 2
    overall_deviation = np.sqrt(np.nansum(squares * figures.share[top]))
    reach = mean_reach(deviation, figures.effective_rows, figures.n_groups)
    return Measures(
        value=mean,
        average=np.full(len(mean), average),
        low=mean - reach,
        high=mean + reach,
        number=target_format(fitted.schema.label, overall_deviation or abs(average)),
        own={
            "mean": mean,
            "lower": distribution[:, LOWER],
            "median": distribution[:, MEDIAN],
            "upper": distribution[:, UPPER],
        },
    )


def covering_nodes(fitted: FittedModel) -> np.ndarray | list[int]:
    """Nodes that hold each training row once between them."""
    return fitted.ends if fitted.ordered else [0]


def value_at(figures: "Figures", nodes: np.ndarray) -> np.ndarray:
    return figures.value[nodes]


def row_variance(figures: "Figures", parent: np.ndarray) -> np.ndarray:
    assert figures.fitted.distribution is not None
    return figures.fitted.distribution[:, DEVIATION] ** 2


def predicted(fitted: FittedModel, node: int) -> ClassValue:
    return fitted.outputs.item(node)


def prediction_text(figures: "Figures", node: int) -> str:
    return figures.number(figures.fitted.outputs[node, 0])


def headline(figures: "Figures", node: int) -> str:
    return tr("mean {value}", value=figures.number(figures.value[node]))


def spread(figures: "Figures", node: int) -> str:
    return tr("median {median}, quartiles {quartiles}", **spread_cells(figures, node))


def spread_cells(figures: "Figures", node: int) -> dict[str, str]:
    lower = figures.number(figures.own["lower"][node])
    median = figures.number(figures.own["median"][node])
    upper = figures.number(figures.own["upper"][node])
    return {"median": median, "quartiles": tr("{low} to {high}", low=lower, high=upper)}


def amount_cells(figures: "Figures", node: int) -> dict[str, str]:
    return {}


def small_print(figures: "Figures", node: int) -> list[str]:
    cells = spread_cells(figures, node)
    return [f"median {cells['median']}", cells["quartiles"]]


def outcome(figures: "Figures", node: int) -> str:
    return figures.fitted.schema.label.name


def rule_cells(figures: "Figures", node: int) -> dict[str, str]:
    return {}


def rule_facts(figures: "Figures", node: int) -> list[str]:
    # The prediction is the mean drawn towards its parent's, and often reads the same.
    if figures.number(figures.value[node]) == figures.prediction(node):
        return [figures.spread(node)]
    return [figures.headline(node), figures.spread(node)]


def rules_heading(figures: "Figures", opening: str) -> str:
    return tr(
        "{opening} (mean {value}).", opening=opening, value=figures.number(figures.average[0])
    )


def remarks(figures: "Figures", ends: list[int]) -> list[str]:
    if not figures.fitted.recipe.smoothing or len(ends) < 2:
        return []
    means = figures.value[ends]
    gaps = np.abs(figures.fitted.outputs[ends, 0] - means)
    if np.any(gaps > _VISIBLE_SMOOTHING * np.ptp(means)):
        value = tr(figures.words.value)
        return [tr("Predictions are smoothed, so they differ from the {value}s.", value=value)]
    return []


def legend(figures: "Figures") -> str:
    text = "Figures are of {name} in the training rows."
    if figures.has_ratio:
        text += " ratio: the {value} over the average."
    return tr(text, name=printable(figures.kind.outcome(figures, 0)), value=tr(figures.words.value))


def overall(figures: "Figures") -> str:
    return f"The mean {figures.fitted.schema.label.name} is {figures.number(figures.value[0])}."


def introduction(figures: "Figures") -> str:
    return tr(
        "Taken as a number (--task classify overrides): {figures}.", figures=figures.distribution(0)
    )


def baseline(model: FittedModel) -> float:
    top = covering_nodes(model)
    return float(np.average(model.outputs[top, 0], weights=model.counts[top].sum(axis=1)))


def sums(
    outputs: np.ndarray, ends: np.ndarray, test: Dataset, baseline: float, chosen: np.ndarray
) -> Sums:
    """The losses are squared and absolute error, and then the baseline's."""
    target = test.labels
    predictions = outputs[:, 0]
    weights = np.ones(test.n_rows) if test.weights is None else test.weights
    # Differences are taken before they are squared, so that a large target loses no digits.
    losses = []
    for error in (np.abs(target - predictions[ends]), np.abs(target - baseline)):
        losses.append(np.sum(weights * error**2))
        losses.append(np.sum(weights * error))
    mean = target[0] + np.average(target - target[0], weights=weights)
    scatter = np.sum(weights * (target - mean) ** 2)
    totals = np.bincount(ends, weights)
    found = np.bincount(ends, weights * target)
    reached = np.flatnonzero(totals)
    ranked = RankedSums(predictions[reached], totals[reached], found[reached])
    return Sums(np.array(losses), [ranked], np.zeros((0, 0)), float(mean), float(scatter))


def ranking_score(tally: "Tally") -> float | None:
    return None


def score(tally: "Tally") -> float | None:
    """R², which a constant target does not have."""
    if not tally.scatter:
        return None
    return float(1 - tally.losses[_SQUARED] / tally.scatter)


def ranked_output(positive: int | None) -> int | None:
    return 0


def scores(
    tally: "Tally", label: Label, positive: int | None, ranked: float | None
) -> dict[str, Any]:
    squared, absolute, baseline_squared, baseline_absolute = tally.losses[:4] / tally.exposure
    return {
        "r2": score(tally),
        "rmse": float(np.sqrt(squared)),
        "mae": float(absolute),
        "baseline_rmse": float(np.sqrt(baseline_squared)),
        "baseline_mae": float(baseline_absolute),
        "at_chance": bool(
            baseline_squared > 0 and squared > baseline_squared * (1 - _LEAST_SAVING)
        ),
    }


def errors_left(result: "Evaluation") -> float:
    return 1.0 if result.r2 is None else 1 - result.r2


def looks_like_training(tally: "Tally", model: FittedModel) -> bool:
    has_same_size = np.allclose(tally.rows, model.totals, rtol=1e-9)
    has_same_mean = np.isclose(tally.losses[_BASELINE_SQUARED], tally.scatter, rtol=1e-9, atol=0)
    return bool(has_same_size and has_same_mean)


def brief_scores(result: "Evaluation") -> dict[str, str]:
    return {"R²": figure(result.r2), "RMSE": quantity(result.rmse)}


def main_scores(result: "Evaluation") -> str:
    return f"R² {figure(result.r2)}"


def summary_lines(result: "Evaluation", where: str, uncertainty: str) -> list[str]:
    return [
        f"{main_scores(result)}{uncertainty} {where}.",
        f"RMSE {quantity(result.rmse)} and MAE {quantity(result.mae)}; always predicting the "
        f"mean gives {quantity(result.baseline_rmse)} and {quantity(result.baseline_mae)}.",
        "" if result.at_chance else top_tenth(result),
    ]


def claims(result: "Evaluation", figures: "Figures") -> list[Claim]:
    assert result.mae is not None and result.baseline_mae is not None
    found = [
        Claim(
            f"Its predictions are off by {figures.number(result.mae)} on average.",
            f"Always guessing the mean is off by {figures.number(result.baseline_mae)}.",
        )
    ]
    if result.r2 is not None:
        found.append(
            Claim(f"It explains {percent(max(0, result.r2))} of the variation between rows.")
        )
    return found


def tiles(result: "Evaluation", figures: "Figures") -> list[ScoreRow]:
    written: Any = figures.number

    def against(error: float | None) -> str:
        return f"against {written(error)} for always guessing the mean"

    return [
        ScoreRow("R²", result.r2, figure, "where 1 is exact and 0 is no better than the mean"),
        ScoreRow("Mean absolute error", result.mae, written, against(result.baseline_mae)),
        ScoreRow("Root mean squared error", result.rmse, written, against(result.baseline_rmse)),
    ]


def score_rows(result: "Evaluation", spread: str) -> list[ScoreRow]:
    mean = "always predicting the mean gives"
    return [
        ScoreRow("R²", result.r2, figure, spread),
        ScoreRow("RMSE", result.rmse, quantity, f"{mean} {quantity(result.baseline_rmse)}"),
        ScoreRow("MAE", result.mae, quantity, f"{mean} {quantity(result.baseline_mae)}"),
    ]


def subject(result: "Evaluation") -> str:
    return result.target


def top_tenth(result: "Evaluation") -> str:
    tenth = result.top_tenth
    if not tenth:
        return ""
    return (
        f"The top 10% by prediction hold {percent(tenth.recall)} of the total {result.target} "
        f"(lift {tenth.lift:.1f})."
    )


def write_found(found: float, places: int) -> str:
    return quantity(found)
