"""An evaluation in words and tables."""

from typing import TYPE_CHECKING

import numpy as np

from gaintree.display import amount, counted, percent, printable
from gaintree.evaluation.gains import Gain
from gaintree.explain.document import Block, Heading, Table
from gaintree.tree.wording import class_name

if TYPE_CHECKING:
    from gaintree.evaluation.result import Evaluation

_MOST_CLASSES_IN_MATRIX = 20
_MOST_LISTED = 30
_WIDEST_MATRIX_HEADER = 70


def score_text(share: float | None) -> str:
    return "-" if share is None else percent(share, 1)


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def size_text(size: float | None) -> str:
    return "-" if size is None else amount(round(size, 1))


def method_text(result: "Evaluation") -> str:
    rows = counted(result.rows, "row")
    return {
        "cross-validation": f"{result.folds}-fold cross-validation of {rows}",
        "hold-out": f"a hold-out of {rows}",
        "test": f"a test table of {rows}",
        "model": f"a table of {rows}",
    }[result.method]


def summary(result: "Evaluation") -> str:
    spread = f"± {score_text(result.spread)}" if result.interval is None else _interval(result)
    where = "in" if result.method == "cross-validation" else "on"
    lines = [
        f"Accuracy {score_text(result.accuracy)} {spread} {where} {method_text(result)}; "
        f"majority baseline {score_text(result.baseline)}.",
        f"Balanced accuracy {score_text(result.balanced_accuracy)}, AUC {figure(result.auc)}, "
        f"log loss {figure(result.log_loss)}.",
    ]
    if result.gains:
        [score] = (each for each in result.per_class if each.label == result.positive)
        precision = (
            "never predicted"
            if score.precision is None
            else f"recall {score_text(score.recall)}, precision {score_text(score.precision)}"
        )
        lines.append(f"{_positive(result)}: {precision}. {_top_tenth(result)}")
    return "\n".join(map(printable, lines))


def evaluation_blocks(result: "Evaluation") -> list[Block]:
    seed = "" if result.seed is None else f", seed {result.seed}"
    return [
        Heading(f"Predicting {result.target} with {result.learner}: {method_text(result)}{seed}"),
        _scores(result),
        *_confusion(result),
        *_per_class(result),
        *_gains(result),
    ]


def _interval(result: "Evaluation") -> str:
    low, high = result.interval or (None, None)
    return f"(95% interval {score_text(low)} to {score_text(high)})"


def _positive(result: "Evaluation") -> str:
    assert result.positive is not None
    return f"{result.target} = {class_name(result.positive)}"


def _top_tenth(result: "Evaluation") -> str:
    tenth = min(result.gains, key=lambda gain: abs(gain.share - 0.1))
    return f"The top 10% by risk hold {percent(tenth.recall)} of them (lift {tenth.lift:.1f})."


def _scores(result: "Evaluation") -> Table:
    spread = f"± {score_text(result.spread)} (standard deviation over the folds)"
    rows = [
        ["accuracy", score_text(result.accuracy), _interval(result) if result.interval else spread],
        ["majority baseline", score_text(result.baseline), "always the commonest training class"],
        [
            "balanced accuracy",
            score_text(result.balanced_accuracy),
            "the mean recall of the classes",
        ],
        ["AUC", figure(result.auc), "1 ranks perfectly, 0.5 by chance"],
        ["log loss", figure(result.log_loss), "lower is better"],
    ]
    for name, size in (("leaves", result.leaves), ("rules", result.rules)):
        if size is not None:
            rows.append([name, size_text(size), "mean over the folds" if result.folds else ""])
    return Table(["score", "value", ""], rows, words=(0, 2))


def _confusion(result: "Evaluation") -> list[Block]:
    names = [class_name(label) for label in result.classes]
    if len(names) > _MOST_CLASSES_IN_MATRIX:
        return _commonest_mistakes(result.confusion, names)
    header = names
    if len("".join(names)) > _WIDEST_MATRIX_HEADER:
        header = [f"({place + 1})" for place in range(len(names))]
        names = [f"{number} {name}" for number, name in zip(header, names, strict=True)]
    rows = [[name, *map(amount, row)] for name, row in zip(names, result.confusion, strict=True)]
    return [Heading("Confusion matrix", 2), Table(["actual \\ predicted", *header], rows)]


def _commonest_mistakes(confusion: np.ndarray, names: list[str]) -> list[Block]:
    actual, predicted = np.nonzero(confusion - np.diag(confusion.diagonal()))
    weight = confusion[actual, predicted]
    rows = [
        [names[actual[each]], names[predicted[each]], amount(weight[each])]
        for each in np.argsort(-weight, kind="stable")[:_MOST_LISTED]
    ]
    return [
        Heading("Commonest mistakes", 2),
        Table(["actual", "predicted", "rows"], rows, words=(0, 1)) if rows else "None.",
        f"The JSON form holds the whole confusion matrix of {len(names):,} classes.",
    ]


def _per_class(result: "Evaluation") -> list[Block]:
    scores = result.per_class
    title = "By class"
    if len(scores) > _MOST_LISTED:
        title = f"By class: the largest {_MOST_LISTED} of {len(scores):,}"
        scores = sorted(scores, key=lambda score: -score.rows)[:_MOST_LISTED]
    rows = [
        [
            class_name(score.label),
            *map(amount, (score.rows, score.predicted, score.correct)),
            *map(score_text, (score.precision, score.recall, score.f1)),
        ]
        for score in scores
    ]
    header = ["class", "rows", "predicted", "correct", "precision", "recall", "F1"]
    return [Heading(title, 2), Table(header, rows)]


def _gains(result: "Evaluation") -> list[Block]:
    if not result.gains:
        lacks_class = result.positive is None and len(result.classes) > 2
        return ["For a gains table, name the positive class."] if lacks_class else []
    places = 0 if result.rows >= 1000 else 1  # a shared tie leaves fractions of a row

    def cells(gain: Gain) -> list[str]:
        counts = (f"{count:,.{places}f}" for count in (gain.rows, gain.found))
        return [*counts, score_text(gain.recall), score_text(gain.precision), f"{gain.lift:.2f}"]

    by_share = [
        [f"{gain.share:.0%}", score_text(gain.cutoff), *cells(gain)] for gain in result.gains
    ]
    by_risk = [
        [f"{gain.cutoff:.0%}", score_text(gain.share), *cells(gain)] for gain in result.cutoffs
    ]
    scores = ["rows", "found", "recall", "precision", "lift"]
    blocks: list[Block] = [
        Heading(f"Gains for {_positive(result)}", 2),
        f"{_top_tenth(result)} A cut among rows of equal risk takes its share of them.",
        Table(["top", "down to risk", *scores], by_share, words=()),
    ]
    if by_risk:
        blocks.append(Heading("Precision and recall at each cut-off", 2))
        blocks.append(Table(["risk at least", "top", *scores], by_risk, words=()))
    return blocks


def comparison_blocks(results: dict[str, "Evaluation"], seconds: dict[str, float]) -> list[Block]:
    first = next(iter(results.values()))
    header = ["learner", "accuracy", "±", "balanced", "AUC", "log loss", "leaves", "time (ms)"]
    rows = [
        [
            learner,
            *map(score_text, (result.accuracy, result.spread, result.balanced_accuracy)),
            *map(figure, (result.auc, result.log_loss)),
            size_text(result.leaves),
            f"{seconds[learner] * 1000:,.1f}",
        ]
        for learner, result in results.items()
    ]
    return [
        Heading(f"Predicting {first.target}: {method_text(first)}, seed {first.seed}"),
        Table(header, rows),
        "Every learner had the same folds. ± is the standard deviation of their accuracies; a "
        "smaller difference may be luck. Leaves and training time are means over the folds.",
    ]
