"""An evaluation in words and tables."""

from typing import TYPE_CHECKING

import numpy as np

from gaintree.display import amount, counted, printable, score_text, series, size_text
from gaintree.evaluation.gains import Gain
from gaintree.explain.document import Block, Heading, Table
from gaintree.explain.targets.kinds import KINDS
from gaintree.explain.targets.records import ScoreRow
from gaintree.tree.wording import class_name

if TYPE_CHECKING:
    from gaintree.evaluation.result import Evaluation

_MOST_CLASSES_IN_MATRIX = 20
_MOST_LISTED = 30
_WIDEST_MATRIX_HEADER = 70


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
    """A score at chance, suspect columns, and the score on the latest rows."""
    found = []
    if result.at_chance:
        opening = "On these rows" if result.method == "model" else "Nothing was found: on new rows"
        found.append(f"{opening} it does no better than chance, so do not act on its rules.")
    found += [
        f"{name} nearly gives {result.target} away. If it is not known beforehand, these scores "
        "will not hold: leave it out with `ignore`."
        for name in result.suspects
    ]
    if behind := result.nearly_perfect:
        found.append(
            f"The estimate is nearly perfect, and rests on {series(behind)}. Is all of that known "
            f"before {result.target} is? If not, these scores will not hold: leave it out with "
            "`ignore`."
        )
    if latest := result.latest:
        scores = KINDS[latest.kind].main_scores(latest)
        found.append(
            f"The tree tests the dates in {latest.time!r}. Grown on earlier rows, it has "
            f"{scores} on the latest {amount(latest.rows)}. To predict the future, name the date "
            "as `time`."
        )
    return found


def stability_text(result: "Evaluation") -> str:
    """How often the top splits recurred; empty if that is not known."""
    if not result.stability or result.at_chance:
        return ""
    root, *below = result.stability
    text = f"The first split is on {root.column} in {root.folds} of {result.folds} folds"
    if 2 * root.folds <= (result.folds or 0):
        return f"{text}, so do not present it as the main driver."
    counts = list(dict.fromkeys(f"{each.column} (in {each.folds})" for each in below))
    return f"{text}. Next it tests {series(counts)}." if below else f"{text}."


def summary(result: "Evaluation") -> str:
    where = f"{'in' if result.time or result.folds else 'on'} {method_text(result)}"
    lines = KINDS[result.kind].summary_lines(result, where, _uncertainty(result))
    lines += [how(result), stability_text(result), *caveats(result)]
    return "\n".join(printable(line) for line in lines if line)


def evaluation_blocks(result: "Evaluation") -> list[Block]:
    seed = "" if result.seed is None or result.time else f", seed {result.seed}"
    return [
        Heading(f"Predicting {result.target} with {result.learner}: {method_text(result)}{seed}"),
        f"{how(result)} {stability_text(result)}".strip(),
        _scores(result),
        *caveats(result),
        *([*_confusion(result), *_per_class(result)] if result.classes else []),
        *_gains(result),
    ]


def _uncertainty(result: "Evaluation") -> str:
    if result.interval:
        return f" (95% interval {' to '.join(map(score_text, result.interval))})"
    written = KINDS[result.kind].WORDS.write_score
    return "" if result.spread is None else f" ± {written(result.spread)}"


def _scores(result: "Evaluation") -> Table:
    spread = _uncertainty(result).strip()
    spread += " (standard deviation over the folds)" * (result.spread is not None)
    sized = "mean over the folds" if result.folds else ""
    rows = [
        *KINDS[result.kind].score_rows(result, spread),
        ScoreRow("leaves", result.leaves, size_text, sized),
        ScoreRow("rules", result.rules, size_text, sized),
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
    header = [
        "class",
        "weighted rows" if result.weight else "rows",
        "predicted",
        "correct",
        "precision",
        "recall",
        "F1",
    ]
    return [Heading(title, 2), Table(header, rows)]


def _gains(result: "Evaluation") -> list[Block]:
    if not result.gains:
        lacks_class = result.positive is None and len(result.classes) > 2
        return ["For a gains table, name the positive class."] if lacks_class else []
    places = 0 if result.rows >= 1000 else 1  # a shared tie leaves fractions of a row
    kind = KINDS[result.kind]
    output = kind.WORDS.write_value
    header = kind.WORDS.gains_header

    def cells(gain: Gain) -> list[str]:
        found = kind.write_found(gain.found, places)
        scores = score_text(gain.recall), output(gain.precision), f"{gain.lift:.2f}"
        return [f"{gain.rows:,.{places}f}", found, *scores]

    if result.exposure:
        header = ("exposure", *header[1:-2], "rate", header[-1])
    elif result.weight:
        header = ("weighted rows", *header[1:])
    by_share = [[f"{gain.share:.0%}", output(gain.cutoff), *cells(gain)] for gain in result.gains]
    by_risk = [[f"{cut.cutoff:.0%}", score_text(cut.share), *cells(cut)] for cut in result.cutoffs]
    blocks: list[Block] = [
        Heading(f"Gains for {kind.subject(result)}", 2),
        f"{kind.top_tenth(result)} "
        "A cut among rows with equal predictions takes its share of them.",
        Table(["top", f"down to {kind.WORDS.ranked_by}", *header], by_share, words=()),
    ]
    if by_risk:
        blocks.append(Heading("Precision and recall at each cut-off", 2))
        blocks.append(Table(["risk at least", "top", *header], by_risk, words=()))
    return blocks
