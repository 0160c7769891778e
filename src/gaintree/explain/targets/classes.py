"""The figures, scores and words of classes. `kinds.Kind` describes each function."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gaintree.display import (
    counted,
    figure,
    first_few,
    percent,
    printable,
    rounded_rows,
    score_text,
)
from gaintree.explain.intervals import wilson_interval
from gaintree.explain.targets.records import (
    Claim,
    ClassScore,
    Measures,
    RankedSums,
    ScoreRow,
    Sums,
    Words,
)
from gaintree.language import tr
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import ClassValue, Label
from gaintree.tree.fitted import FittedModel
from gaintree.tree.wording import class_name

if TYPE_CHECKING:
    from gaintree.evaluation.result import Evaluation
    from gaintree.evaluation.tally import Tally
    from gaintree.explain.figures import Figures

WORDS = Words(
    value="rate",
    ratio="lift",
    hedge="",
    gain_unit=None,
    gain_format=".4f",
    workbook_style="percent",
    ranked_by="risk",
    gains_header=("rows", "found", "recall", "precision", "lift"),
    rule_figures=("rate_class", "rate", "low", "high", "lift"),
    write_value=score_text,
    write_score=score_text,
    compared={
        "accuracy": ("accuracy", score_text),
        "spread": ("±", score_text),
        "balanced_accuracy": ("balanced", score_text),
        "auc": ("AUC", figure),
        "log_loss": ("log loss", figure),
    },
    size_score=("accuracy", "accuracy"),
)

IMPURITY_NAMES = {"entropy": "entropy", "gini": "Gini", "error": "Error"}

_LEAST_PROBABILITY = 1e-6
# A smaller share of the log loss is not worth calling a finding.
_LEAST_SAVING = 0.001
_Z_95_ONE_SIDED = 1.645


def measure(figures: "Figures") -> Measures:
    fitted = figures.fitted
    hits = fitted.counts[np.arange(len(figures.focus)), figures.focus]
    rate = hits / fitted.counts.sum(axis=1)
    average = fitted.totals[figures.focus] / fitted.totals.sum()
    low, high = np.array(wilson_interval(rate, figures.effective_rows))
    return Measures(
        value=rate,
        average=average,
        low=low,
        high=high,
        number=partial(rate_text, average.min() or 1),
        own={"rate": rate},
        cases=None if figures.is_weighted else hits,
    )


def rate_text(average: float, rate: float) -> str:
    """With a decimal if it, or the average, is under 10%; with two if the average is tiny."""
    if average < 0.005:
        return percent(rate, 2)
    if average < 0.1 or 0 < rate < 0.0995:
        return percent(rate, 1)
    return percent(rate)


def value_at(figures: "Figures", nodes: np.ndarray) -> np.ndarray:
    counts = figures.fitted.counts
    return counts[nodes, figures.focus] / counts[nodes].sum(axis=1)


def row_variance(figures: "Figures", parent: np.ndarray) -> np.ndarray:
    return np.maximum(parent * (1 - parent), figures.value * (1 - figures.value))


def predicted(fitted: FittedModel, node: int) -> ClassValue:
    return fitted.schema.label.classes[fitted.node_classes[node]]


def prediction_text(figures: "Figures", node: int) -> str:
    return figures.classes[figures.fitted.node_classes[node]]


def headline(figures: "Figures", node: int) -> str:
    rate = figures.number(figures.value[node])
    return tr("{rate} {name}", rate=rate, name=figures.focus_name(node))


def spread(figures: "Figures", node: int) -> str:
    return tr("95% interval {interval}", interval=figures.interval(node))


def spread_cells(figures: "Figures", node: int) -> dict[str, str]:
    return {}


def amount_cells(figures: "Figures", node: int) -> dict[str, str]:
    return {} if figures.cases is None else {"cases": rounded_rows(figures.cases[node])}


def small_print(figures: "Figures", node: int) -> list[str]:
    return [figures.interval(node)]


def outcome(figures: "Figures", node: int) -> str:
    return figures.focus_name(node)


def rule_cells(figures: "Figures", node: int) -> dict[str, str]:
    return {"rate": figures.headline(node), "95% interval": figures.interval(node)}


def rule_facts(figures: "Figures", node: int) -> list[str]:
    rate = figures.headline(node)
    interval = figures.interval(node)
    if figures.cases is None:
        return [f"{rate} ({interval})"]
    cases = counted(round(figures.cases[node]), "case")
    return [tr("{headline} ({cases}; {interval})", headline=rate, cases=cases, interval=interval)]


def rules_heading(figures: "Figures", opening: str) -> str:
    positive = figures.fitted.positive
    if positive is not None:
        rate = figures.number(figures.average[0])
        opening += " (" + tr("{rate} {name}", rate=rate, name=figures.classes[positive]) + ")"
    return tr("{opening}. Each rate has its 95% interval.", opening=opening)


def remarks(figures: "Figures", ends: list[int]) -> list[str]:
    if figures.fitted.recipe.class_weight:
        return [tr("Predictions follow the class weights; the rates are those of the rows.")]
    return []


def legend(figures: "Figures") -> str:
    label = printable(figures.fitted.schema.label.name)
    positive = figures.fitted.positive
    name = tr("as predicted") if positive is None else printable(figures.classes[positive])
    opening = "rate: the weighted share of" if figures.is_weighted else "cases, rate: the"
    legend = opening + " training rows where {label} is {name}. lift: times the average."
    return tr(legend, label=label, name=name)


def overall(figures: "Figures") -> str:
    return f"Overall, {figures.headline(0)}."


def introduction(figures: "Figures") -> str:
    totals = figures.fitted.totals
    shares = totals / totals.sum()
    largest_first = np.argsort(-shares, kind="stable")
    listed = [f"{figures.classes[at]} {figures.number(shares[at])}" for at in largest_first]
    is_guess = len(totals) > 2 and not isinstance(figures.fitted.schema.label.classes[0], str)
    opening = "Taken as classes (--task regress overrides)" if is_guess else "Classes"
    return tr(opening + ": {classes}.", classes=first_few(listed))


def baseline(model: FittedModel) -> float:
    return float(model.totals.argmax())


def sums(
    outputs: np.ndarray, ends: np.ndarray, test: Dataset, baseline: float, chosen: np.ndarray
) -> Sums:
    """The losses are log loss, and the baseline's correct predictions.

    Classes beyond the width of `outputs` are those that the model never saw.
    """
    n_classes = test.n_classes
    cells = np.multiply(ends, n_classes, dtype=np.int64)
    cells += test.labels
    counts = np.bincount(cells, test.weights, len(outputs) * n_classes).reshape(-1, n_classes)
    totals = counts.sum(axis=1)
    reached = np.flatnonzero(totals)
    counts = counts[reached].astype(np.float64)
    totals = totals[reached]
    outputs = outputs[reached]
    risks = np.zeros(counts.shape)
    risks[:, : outputs.shape[1]] = outputs

    end, label = np.nonzero(counts)
    weight = counts[end, label]
    pairs = label * n_classes + chosen[reached][end]
    confusion = np.bincount(pairs, weight, n_classes**2).reshape(n_classes, n_classes)
    clipped = np.maximum(risks, _LEAST_PROBABILITY)
    loss = np.sum(weight * np.log(clipped.sum(axis=1)[end] / clipped[end, label]))
    ranked = [RankedSums(risks[:, each], totals, counts[:, each]) for each in range(n_classes)]
    return Sums(np.array([loss, confusion[int(baseline)].sum()]), ranked, confusion)


def ranking_score(tally: "Tally") -> float | None:
    """AUC: each class against the rest, averaged over the classes that are present."""
    areas = [each.auc for each in tally.rankings if each.auc is not None]
    return sum(areas) / len(areas) if areas else None


def score(tally: "Tally") -> float | None:
    """Accuracy."""
    return float(tally.confusion.trace() / tally.confusion.sum())


def ranked_output(positive: int | None) -> int | None:
    return positive


def scores(
    tally: "Tally", label: Label, positive: int | None, ranked: float | None
) -> dict[str, Any]:
    auc = ranked
    confusion = tally.confusion * tally.scale
    per_class = [_class_score(confusion, at, each) for at, each in enumerate(label.classes)]
    recalls = [each.recall for each in per_class if each.recall is not None]
    log_loss, majority = (tally.losses / tally.weight).tolist()
    return {
        "classes": list(label.classes),
        "accuracy": score(tally),
        "baseline": majority,
        "balanced_accuracy": sum(recalls) / len(recalls),
        "auc": auc,
        "gini": None if auc is None else 2 * auc - 1,
        "log_loss": log_loss,
        "confusion": confusion,
        "per_class": per_class,
        "positive": None if positive is None else label.classes[positive],
        "at_chance": _is_at_chance(tally, log_loss, auc),
    }


def _is_at_chance(tally: "Tally", log_loss: float, auc: float | None) -> bool:
    """Whether it neither ranks the rows beyond chance, nor beats the classes' own rates."""
    shares = tally.confusion.sum(axis=1) / tally.confusion.sum()
    shares = shares[shares > 0]
    if auc is None or log_loss < -(shares @ np.log(shares)) * (1 - _LEAST_SAVING):
        return False
    # This is the variance of the AUC of a random ranking.
    variance = np.mean(1 / (12 * tally.effective_rows * shares * (1 - shares))) / (len(shares) - 1)
    return bool(auc < 0.5 + _Z_95_ONE_SIDED * np.sqrt(variance))


def errors_left(result: "Evaluation") -> float:
    if result.accuracy is None or result.baseline is None or result.baseline >= 1:
        return 1.0
    return (1 - result.accuracy) / (1 - result.baseline)


def _class_score(confusion: np.ndarray, at: int, label: ClassValue) -> ClassScore:
    rows = float(confusion[at].sum())
    called = float(confusion[:, at].sum())
    correct = float(confusion[at, at])
    return ClassScore(
        label,
        rows,
        called,
        correct,
        precision=correct / called if called else None,
        recall=correct / rows if rows else None,
        f1=2 * correct / (rows + called) if rows + called else None,
    )


def looks_like_training(tally: "Tally", model: FittedModel) -> bool:
    return np.allclose(tally.confusion.sum(axis=1) * tally.scale, model.totals, rtol=1e-9)


def brief_scores(result: "Evaluation") -> dict[str, str]:
    found = {"AUC": figure(result.auc)}
    if result.top_tenth:
        found["top-10% lift"] = f"{result.top_tenth.lift:.1f}"
    found["accuracy"] = score_text(result.accuracy)
    return found


def main_scores(result: "Evaluation") -> str:
    return f"AUC {figure(result.auc)} and accuracy {score_text(result.accuracy)}"


def summary_lines(result: "Evaluation", where: str, uncertainty: str) -> list[str]:
    ranking = f"AUC {figure(result.auc)}"
    if result.ks is not None:
        ranking += f" (Gini {figure(result.gini)}, KS {figure(result.ks)})"
    accuracy = f"Accuracy {score_text(result.accuracy)}{uncertainty}"
    majority = f"majority baseline {score_text(result.baseline)}"
    if result.at_chance:
        return [f"{accuracy} {where}; {majority}. {ranking}."]
    if result.is_rare:
        return [
            top_tenth(result),
            f"{ranking} {where}.",
            _calls(result),
            f"{accuracy}; {majority}. Log loss {figure(result.log_loss)}.",
        ]
    return [
        f"{accuracy} {where}; {majority}.",
        f"Balanced accuracy {score_text(result.balanced_accuracy)}, {ranking}, "
        f"log loss {figure(result.log_loss)}.",
        _calls(result),
        top_tenth(result),
    ]


def _calls(result: "Evaluation") -> str:
    found = result.positive_score
    if not found or not found.rows:
        return ""
    if not found.predicted:
        advice = "rank the rows by risk, or give a miss a cost with `costs`"
        return f"{subject(result)}: never predicted; {advice}."
    recall = score_text(found.recall)
    return f"{subject(result)}: recall {recall}, precision {score_text(found.precision)}."


def claims(result: "Evaluation", figures: "Figures") -> list[Claim]:
    return []


def tiles(result: "Evaluation", figures: "Figures") -> list[ScoreRow]:
    return []


def score_rows(result: "Evaluation", spread: str) -> list[ScoreRow]:
    majority = "always the commonest training class"
    balanced = "the classes' mean recall"
    return [
        ScoreRow("accuracy", result.accuracy, score_text, spread),
        ScoreRow("majority baseline", result.baseline, score_text, majority),
        ScoreRow("balanced accuracy", result.balanced_accuracy, score_text, balanced),
        ScoreRow("AUC", result.auc, figure, "1 ranks perfectly, 0.5 by chance"),
        ScoreRow("Gini", result.gini, figure, "2 × AUC - 1"),
        ScoreRow("KS", result.ks, figure, "the most that recall exceeds the false-positive rate"),
        ScoreRow("log loss", result.log_loss, figure, "lower is better"),
    ]


def subject(result: "Evaluation") -> str:
    if result.positive is None:
        return result.target
    return f"{result.target} = {class_name(result.positive)}"


def top_tenth(result: "Evaluation") -> str:
    tenth = result.top_tenth
    if not tenth:
        return ""
    held = f"{percent(tenth.recall)} of the cases of {subject(result)}"
    if not result.weight:
        held += f": {tenth.found:,.0f} of {result.gains[-1].found:,.0f}"
    return f"The top 10% by risk hold {held} (lift {tenth.lift:.1f})."


def write_found(found: float, places: int) -> str:
    return f"{found:,.{places}f}"
