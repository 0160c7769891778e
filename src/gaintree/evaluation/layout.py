"""An evaluation in words and tables."""

from typing import TYPE_CHECKING

import numpy as np

from gaintree.display import amount, counted, percent, printable, series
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
    return "-" if value is None else f"{round(value, 3) + 0.0:.3f}"


def size_text(size: float | None) -> str:
    return "-" if size is None else amount(round(size, 1))


def quantity(value: float | None) -> str:
    """A number in the target's units."""
    return (
        "-" if value is None else f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    )


def method_text(result: "Evaluation") -> str:
    """'5-fold cross-validation of 1,000 rows'."""
    rows = counted(result.rows, "row")
    if result.time:
        return f"a test on the latest {rows}"
    return {
        "cross-validation": f"{result.folds}-fold cross-validation of {rows}",
        "hold-out": f"a hold-out of {rows}",
        "test": f"a test table of {rows}",
        "model": f"a table of {rows}",
    }[result.method]


def how(result: "Evaluation") -> str:
    """Which rows the scoring trees were grown on, and how rows were weighted."""
    grown_on = f"earlier rows, by {result.time}" if result.time else "other rows"
    if result.group:
        grown_on += f", none of the same {result.group}"
    elif result.copies:
        grown_on += ", none a copy of it"
    text = {
        "model": "The trained model scored each row.",
        "test": "A tree grown on the training table scored each row.",
    }.get(result.method, f"Each row was scored by a tree grown on {grown_on}.")
    return text + f" Scores are weighted by {result.weight}." * bool(result.weight)


def caveats(result: "Evaluation") -> list[str]:
    """Suspect columns, and the score on the latest rows."""
    found = [
        f"{name} nearly gives {result.target} away. If it is not known beforehand, these scores "
        "will not hold: leave it out with `ignore`."
        for name in result.suspects
    ]
    if latest := result.latest:
        scores = f"AUC {figure(latest.auc)} and accuracy {score_text(latest.accuracy)}"
        scores = f"R² {figure(latest.r2)}" if latest.is_numeric else scores
        found.append(
            f"The tree leans on the dates in {latest.time!r}. Grown on earlier rows, it has "
            f"{scores} on the latest {amount(latest.rows)}. To predict the future, name the date "
            "as `time`."
        )
    return found


def stability_text(result: "Evaluation") -> str:
    """How often the top splits recurred; empty if that is not known."""
    if not result.stability:
        return ""
    root, *below = result.stability
    text = f"The first split is on {root.column} in {root.folds} of {result.folds} folds"
    if 2 * root.folds <= (result.folds or 0):
        return f"{text}, so do not present it as the main driver."
    counts = list(dict.fromkeys(f"{each.column} in {each.folds}" for each in below))
    return f"{text}; below it, {series(counts)}." if below else f"{text}."


def summary(result: "Evaluation") -> str:
    """Leads with R² for a number, with the ranking for a rare class, and else with accuracy."""
    where = f"{'in' if result.time or result.folds else 'on'} {method_text(result)}"
    ranking = f"AUC {figure(result.auc)}"
    if result.ks is not None:
        ranking += f" (Gini {figure(result.gini)}, KS {figure(result.ks)})"
    accuracy = f"Accuracy {score_text(result.accuracy)}{_uncertainty(result)}"
    baseline = f"majority baseline {score_text(result.baseline)}"
    if result.is_numeric:
        lines = [
            f"R² {figure(result.r2)}{_uncertainty(result)} {where}.",
            f"RMSE {quantity(result.rmse)} and MAE {quantity(result.mae)}; always predicting the "
            f"mean gives {quantity(result.baseline_rmse)} and {quantity(result.baseline_mae)}.",
            _top_tenth(result),
        ]
    elif result.is_rare:
        lines = [_top_tenth(result), f"{ranking} {where}.", _calls(result)]
        lines.append(f"{accuracy}; {baseline}. Log loss {figure(result.log_loss)}.")
    else:
        lines = [
            f"{accuracy} {where}; {baseline}.",
            f"Balanced accuracy {score_text(result.balanced_accuracy)}, {ranking}, "
            f"log loss {figure(result.log_loss)}.",
            _calls(result),
            _top_tenth(result),
        ]
    lines += [how(result), stability_text(result), *caveats(result)]
    return "\n".join(printable(line) for line in lines if line)


def evaluation_blocks(result: "Evaluation") -> list[Block]:
    seed = "" if result.seed is None or result.time else f", seed {result.seed}"
    return [
        Heading(f"Predicting {result.target} with {result.learner}: {method_text(result)}{seed}"),
        f"{how(result)} {stability_text(result)}".strip(),
        _scores(result),
        *caveats(result),
        *([] if result.is_numeric else [*_confusion(result), *_per_class(result)]),
        *_gains(result),
    ]


def _uncertainty(result: "Evaluation") -> str:
    if result.interval:
        return f" (95% interval {' to '.join(map(score_text, result.interval))})"
    written = figure if result.is_numeric else score_text
    return "" if result.spread is None else f" ± {written(result.spread)}"


def _positive(result: "Evaluation") -> str:
    return result.target + ("" if result.positive is None else f" = {class_name(result.positive)}")


def _calls(result: "Evaluation") -> str:
    if not (score := result.positive_score) or not score.rows:
        return ""
    scores = f"recall {score_text(score.recall)}, precision {score_text(score.precision)}"
    if not score.predicted:
        scores = "never predicted; rank the rows by risk, or give a miss a cost with `costs`"
    return f"{_positive(result)}: {scores}."


def _top_tenth(result: "Evaluation") -> str:
    if not result.gains:
        return ""
    tenth = result.gains[1]
    cases = result.gains[-1].found
    held = f"by risk hold {percent(tenth.recall)} of the cases of {_positive(result)}"
    if result.is_numeric:
        held = f"by prediction hold {percent(tenth.recall)} of the total {result.target}"
    elif not result.weight:
        held += f": {tenth.found:,.0f} of {cases:,.0f}"
    return f"The top 10% {held} (lift {tenth.lift:.1f})."


def _scores(result: "Evaluation") -> Table:
    spread = _uncertainty(result).strip()
    spread += " (standard deviation over the folds)" * (result.spread is not None)
    mean = "always predicting the mean gives"
    sized = "mean over the folds" * bool(result.folds)
    rows = [
        ("R²", result.r2, figure, spread),
        ("RMSE", result.rmse, quantity, f"{mean} {quantity(result.baseline_rmse)}"),
        ("MAE", result.mae, quantity, f"{mean} {quantity(result.baseline_mae)}"),
        ("accuracy", result.accuracy, score_text, spread),
        ("majority baseline", result.baseline, score_text, "always the commonest training class"),
        ("balanced accuracy", result.balanced_accuracy, score_text, "the classes' mean recall"),
        ("AUC", result.auc, figure, "1 ranks perfectly, 0.5 by chance"),
        ("Gini", result.gini, figure, "2 × AUC - 1"),
        ("KS", result.ks, figure, "the most that recall exceeds the false-positive rate"),
        ("log loss", result.log_loss, figure, "lower is better"),
        ("leaves", result.leaves, size_text, sized),
        ("rules", result.rules, size_text, sized),
    ]
    cells = [[name, text(value), gloss] for name, value, text, gloss in rows if value is not None]
    return Table(["score", "value", ""], cells, words=(0, 2))


def _confusion(result: "Evaluation") -> list[Block]:
    names = [class_name(label) for label in result.classes]
    if len(names) > _MOST_CLASSES_IN_MATRIX:
        return _commonest_mistakes(result.confusion, names)
    header = names
    if len("".join(names)) > _WIDEST_MATRIX_HEADER:
        header = [f"({place + 1})" for place in range(len(names))]
        names = [f"{number} {name}" for number, name in zip(header, names, strict=True)]
    rows = [[name, *map(amount, row)] for name, row in zip(names, result.confusion, strict=True)]
    title = "Confusion matrix" + ", weighted and scaled to the real rows" * bool(result.weight)
    return [Heading(title, 2), Table(["actual \\ predicted", *header], rows)]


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
    output = quantity if result.is_numeric else score_text
    header = ["down to risk", "rows", "found", "recall", "precision", "lift"]
    if result.is_numeric:
        header = ["down to prediction", "rows", "total", "share of total", "mean", "lift"]

    def cells(gain: Gain) -> list[str]:
        found = quantity(gain.found) if result.is_numeric else f"{gain.found:,.{places}f}"
        scores = score_text(gain.recall), output(gain.precision), f"{gain.lift:.2f}"
        return [f"{gain.rows:,.{places}f}", found, *scores]

    by_share = [[f"{gain.share:.0%}", output(gain.cutoff), *cells(gain)] for gain in result.gains]
    by_risk = [[f"{cut.cutoff:.0%}", score_text(cut.share), *cells(cut)] for cut in result.cutoffs]
    blocks: list[Block] = [
        Heading(f"Gains for {_positive(result)}", 2),
        f"{_top_tenth(result)} A cut among rows with equal predictions takes its share of them.",
        Table(["top", *header], by_share, words=()),
    ]
    if by_risk:
        blocks.append(Heading("Precision and recall at each cut-off", 2))
        blocks.append(Table(["risk at least", "top", *header[1:]], by_risk, words=()))
    return blocks
