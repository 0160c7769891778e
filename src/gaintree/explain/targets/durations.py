"""The figures, scores and words of a time to an event. `kinds.Kind` describes each function."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gaintree.display import (
    counted,
    exact_number,
    figure,
    percent,
    printable,
    quantity,
    rounded_rows,
    score_text,
)
from gaintree.explain.intervals import Z_95, wilson_interval
from gaintree.explain.targets import amounts, classes, numbers
from gaintree.explain.targets.classes import rate_text
from gaintree.explain.targets.records import Claim, Measures, RankedSums, ScoreRow, Sums
from gaintree.language import tr
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import Label
from gaintree.tree import follow_up as curves
from gaintree.tree.fitted import FittedModel
from gaintree.tree.follow_up import Exits, kaplan_meier
from gaintree.tree.tree import DESIGN_EFFECT, MEAN
from gaintree.tree.wording import event_name

if TYPE_CHECKING:
    from gaintree.evaluation.result import Evaluation
    from gaintree.evaluation.tally import Tally
    from gaintree.explain.figures import Figures

# These are the same as for numbers and for classes.
baseline = numbers.baseline
predicted = numbers.predicted
prediction_text = numbers.prediction_text
ranked_output = numbers.ranked_output
value_at = numbers.value_at
row_variance = classes.row_variance
write_found = classes.write_found

WORDS = amounts.WORDS._replace(
    value="chance",
    ratio="hazard ratio",
    verb="has a chance of",
    hedge="",
    average="the average hazard",
    workbook_style="percent",
    ranked_by="chance",
    gains_header=("rows", "events by then", "recall", "chance", "lift"),
    rule_figures=("events", "chance", "low", "high", "median_time", "lift"),
    write_value=score_text,
    compared={
        "concordance": ("C", figure),
        "spread": ("±", figure),
        "calibration_error": ("calibration error", score_text),
    },
    size_score=("concordance", "C"),
    footnote="Under each chance are its 95% interval, the events and the median time.",
)

_Z_95_ONE_SIDED = 1.645


def effective_rows(fitted: FittedModel) -> np.ndarray:
    """How many independent rows would measure each node's chance as well."""
    assert fitted.follow_up is not None
    rows = fitted.follow_up.figures[:, curves.EFFECTIVE_ROWS]
    return rows if fitted.grouping is None else rows / fitted.grouping[:, DESIGN_EFFECT]


@np.errstate(all="ignore")
def chance_interval(chance: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Greenwood's, on the log-log scale. At 0 and 1, where that has no width, it is Wilson's."""
    survival = 1 - chance
    power = np.exp(Z_95 * np.sqrt(chance / (survival * rows)) / -np.log(survival))
    low, high = wilson_interval(chance, rows)
    is_inside = (chance > 0) & (chance < 1)
    return np.where(is_inside, 1 - survival ** (1 / power), low), np.where(
        is_inside, 1 - survival**power, high
    )


def measure(figures: "Figures") -> Measures:
    fitted = figures.fitted
    assert fitted.follow_up is not None and fitted.distribution is not None
    own = np.where(figures.share[:, None] > 0, fitted.follow_up.figures, np.nan)
    chance = own[:, curves.CHANCE]
    average = 1 - float(fitted.follow_up.whole.at(fitted.schema.label.horizon))
    low, high = chance_interval(chance, effective_rows(fitted))
    return Measures(
        value=chance,
        average=np.full(len(chance), average),
        low=low,
        high=high,
        number=partial(rate_text, average or 1),
        own={
            "events": own[:, curves.EVENTS],
            "chance": chance,
            "median_time": own[:, curves.MEDIAN_TIME],
        },
        lift=np.where(figures.share > 0, fitted.distribution[:, MEAN], np.nan),
    )


def _by_horizon(figures: "Figures") -> str:
    """'by tenure 12'."""
    schema = figures.fitted.schema
    horizon = exact_number(schema.label.horizon)
    return tr("by {duration} {horizon}", duration=schema.duration or tr("time"), horizon=horizon)


def headline(figures: "Figures", node: int) -> str:
    return f"{figures.number(figures.value[node])} {_by_horizon(figures)}"


def _median(figures: "Figures", node: int) -> str:
    median = figures.own["median_time"][node]
    return quantity(median) if median == median else tr("not reached")


def _events(figures: "Figures", node: int) -> str:
    noun = "weighted event" if figures.is_weighted else "event"
    return counted(round(float(figures.own["events"][node]), 1), noun)


def spread(figures: "Figures", node: int) -> str:
    return tr(
        "{events}, median time {time}", events=_events(figures, node), time=_median(figures, node)
    )


def amount_cells(figures: "Figures", node: int) -> dict[str, str]:
    return {"events": rounded_rows(np.nan_to_num(figures.own["events"][node]))}


def spread_cells(figures: "Figures", node: int) -> dict[str, str]:
    return {"95% interval": figures.interval(node), "median time": _median(figures, node)}


def small_print(figures: "Figures", node: int) -> list[str]:
    return [figures.interval(node), _events(figures, node), f"median {_median(figures, node)}"]


def outcome(figures: "Figures", node: int) -> str:
    return f"{event_name(figures.fitted.schema.label)} {_by_horizon(figures)}"


def rule_cells(figures: "Figures", node: int) -> dict[str, str]:
    return {}


def rule_facts(figures: "Figures", node: int) -> list[str]:
    own = tr("95% interval {interval}", interval=figures.interval(node))
    if figures.number(figures.value[node]) != figures.prediction(node):
        own = f"{figures.headline(node)} ({figures.interval(node)})"
    return [own, figures.spread(node)]


def rules_heading(figures: "Figures", opening: str) -> str:
    average = f"{figures.number(figures.average[0])} {outcome(figures, 0)}"
    return tr(
        "{opening} ({average}). Each chance has its 95% interval.", opening=opening, average=average
    )


def remarks(figures: "Figures", ends: list[int]) -> list[str]:
    fitted = figures.fitted
    assert fitted.follow_up is not None
    if (fitted.follow_up.figures[ends, curves.LONGEST] < fitted.schema.label.horizon).any():
        remark = (
            "Where no row was followed to the horizon, the chance goes on from the overall curve, "
            "by the hazard ratio."
        )
        return [tr(remark)]
    return []


def legend(figures: "Figures") -> str:
    return tr(
        "chance: of {outcome}, by Kaplan-Meier on the training rows. hazard ratio: events over "
        "those expected.",
        outcome=printable(outcome(figures, 0)),
    )


def overall(figures: "Figures") -> str:
    return f"Overall, {figures.number(figures.value[0])} {outcome(figures, 0)}."


def introduction(figures: "Figures") -> str:
    return tr(
        "The time to {event}: {chance} (--horizon sets that time), {spread}.",
        event=event_name(figures.fitted.schema.label),
        chance=figures.headline(0),
        spread=figures.spread(0),
    )


def sums(
    outputs: np.ndarray, ends: np.ndarray, test: Dataset, baseline: float, chosen: np.ndarray
) -> Sums:
    """A ranking needs all the exits, so `rankings` makes it from them at the end."""
    assert test.durations is not None
    exits = Exits.of(
        outputs[ends, 0], test.durations, test.labels > 0, test.case_weights, test.counts
    )
    return Sums(np.zeros(0), [], np.zeros((0, 0)), exits=exits)


def rankings(exits: Exits, horizon: float) -> RankedSums:
    """At each prediction: the weight, and the events that it is estimated to have by the horizon.

    Rows of which none was followed so long, and some are left, are left out.
    """
    found = []
    for key in np.unique(exits.keys).tolist():
        own = exits.of_key(key)
        figures, _ = kaplan_meier(own, horizon)
        if curves.is_followed_to(figures, horizon):
            found.append((key, own.weight.sum(), own.weight.sum() * figures[curves.CHANCE]))
    return RankedSums(*np.array(found).reshape(-1, 3).T)


def ranking_score(tally: "Tally") -> float | None:
    from gaintree.explain.concordance import concordance

    assert tally.exits is not None
    return concordance(tally.exits)


score = ranking_score


def scores(
    tally: "Tally", label: Label, positive: int | None, ranked: float | None
) -> dict[str, Any]:
    assert tally.exits is not None
    found: dict[str, Any] = {"concordance": ranked, "horizon": label.horizon}
    if ranked is not None:
        # A random ranking's C varies about as the mean of so many uniform numbers does.
        events = tally.exits.events.sum() / tally.weight * tally.effective_rows
        found["at_chance"] = bool(ranked < 0.5 + _Z_95_ONE_SIDED / np.sqrt(12 * events))
    output, weight, events = rankings(tally.exits, label.horizon)
    if len(output):
        found["predicted_chance"] = float(output @ weight / weight.sum())
        found["actual_chance"] = float(events.sum() / weight.sum())
        found["calibration_error"] = float(np.abs(output * weight - events).sum() / weight.sum())
    return found


def errors_left(result: "Evaluation") -> float:
    return 1.0 if result.concordance is None else 2 * (1 - result.concordance)


def looks_like_training(tally: "Tally", model: FittedModel) -> bool:
    assert tally.exits is not None and model.follow_up is not None
    events = float(model.total_of(model.follow_up.figures[:, curves.EVENTS]))
    return bool(
        np.allclose([tally.rows, tally.exits.events.sum()], [model.total_rows, events], 1e-8)
    )


def brief_scores(result: "Evaluation") -> dict[str, str]:
    return {
        "C": figure(result.concordance),
        "calibration error": score_text(result.calibration_error),
    }


def main_scores(result: "Evaluation") -> str:
    return f"Harrell's C {figure(result.concordance)}"


def _calibration(result: "Evaluation") -> str:
    if result.calibration_error is None or result.horizon is None:
        return "No row was followed to the horizon, so the chances cannot be checked."
    assert result.predicted_chance is not None and result.actual_chance is not None
    # The gap is given alone, since a mean of the leaves' curves is not the curve of all rows.
    gap = round(100 * (result.predicted_chance - result.actual_chance), 1)
    overall = f"{abs(gap)} points too {'high' if gap > 0 else 'low'}" if gap else "right"
    return (
        f"A leaf's chance by {exact_number(result.horizon)} is off by "
        f"{100 * result.calibration_error:.1f} points on average. Overall it is {overall}."
    )


def summary_lines(result: "Evaluation", where: str, uncertainty: str) -> list[str]:
    return [
        f"{main_scores(result)}{uncertainty} {where}.",
        _calibration(result),
        "" if result.at_chance else top_tenth(result),
    ]


def claims(result: "Evaluation", figures: "Figures") -> list[Claim]:
    found = []
    if result.concordance is not None:
        right = percent(result.concordance)
        lead = f"Of two rows, it picks the one whose event comes first {right} of the time."
        found.append(Claim(lead, "A coin would be right half of the time."))
    return [*found, Claim(_calibration(result))]


def tiles(result: "Evaluation", figures: "Figures") -> list[ScoreRow]:
    gap = "the mean gap between a leaf's predicted and actual chance by the horizon"
    return [
        ScoreRow(
            "Harrell's C",
            result.concordance,
            figure,
            "where 1 ranks rows perfectly and 0.5 by chance",
        ),
        ScoreRow("Calibration error", result.calibration_error, score_text, gap),
    ]


def score_rows(result: "Evaluation", spread: str) -> list[ScoreRow]:
    return [
        ScoreRow("Harrell's C", result.concordance, figure, spread),
        ScoreRow("predicted chance", result.predicted_chance, score_text, "by the horizon"),
        ScoreRow("actual chance", result.actual_chance, score_text, "by Kaplan-Meier in each leaf"),
        ScoreRow(
            "calibration error", result.calibration_error, score_text, "their mean gap in a leaf"
        ),
    ]


def subject(result: "Evaluation") -> str:
    return f"{result.target} by {exact_number(result.horizon or 0)}"


def top_tenth(result: "Evaluation") -> str:
    tenth = result.top_tenth
    if not tenth:
        return ""
    held = f"{percent(tenth.recall)} of the events by the horizon"
    return f"The riskiest 10% hold {held} (lift {tenth.lift:.1f})."
