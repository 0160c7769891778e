"""How far to trust the tree, in plain words."""

from gaintree.display import amount, counted, percent, times
from gaintree.evaluation.result import Evaluation
from gaintree.export.svg.captions import Captions
from gaintree.page.findings import Finding
from gaintree.tree.wording import class_name


def reliability(captions: Captions, scores: Evaluation) -> list[Finding]:
    """With a rare class the ranking comes first, since accuracy says little."""
    if scores.is_numeric:
        found = [_error(captions, scores), _explained(scores)]
    elif scores.is_rare:
        found = [_ranking(scores, 0.1), _misses(captions, scores), _accuracy(scores)]
    else:
        found = [_misses(captions, scores), _accuracy(scores), _ranking(scores, 0.2)]
        found.append(None if captions.has_scale else _weakest(scores))
    return [finding for finding in found if finding]


def _error(captions: Captions, scores: Evaluation) -> Finding:
    error, baseline = (captions.number(each or 0) for each in (scores.mae, scores.baseline_mae))
    return Finding(
        f"Its predictions are off by {error} on average.",
        f"Always guessing the mean is off by {baseline}.",
    )


def _explained(scores: Evaluation) -> Finding | None:
    if scores.r2 is None:
        return None
    return Finding(f"It explains {percent(max(0, scores.r2))} of the variation between rows.")


def _accuracy(scores: Evaluation) -> Finding:
    return Finding(
        f"Over all rows it is right {percent(scores.accuracy or 0)} of the time.",
        f"Always guessing one class is right {percent(scores.baseline or 0)}.",
    )


def _weakest(scores: Evaluation) -> Finding | None:
    worst = min(scores.per_class, key=lambda score: 1 if score.recall is None else score.recall)
    if worst.recall is None or worst.recall == 1:
        return None
    claim = f"It is weakest on “{class_name(worst.label)}”."
    return Finding(claim, f"It misses {percent(1 - worst.recall)} of those rows.")


def _misses(captions: Captions, scores: Evaluation) -> Finding | None:
    score, positive = scores.positive_score, captions.fitted.positive
    if score is None or score.recall is None or positive is None:
        return None
    name = f"“{captions.outcomes[positive]}”"
    if score.precision is None:
        return Finding(f"It never predicts {name}.", "Use its rates to rank rows instead.")
    missed = percent(1 - score.recall) if score.recall < 1 else "none"
    return Finding(
        f"It catches {percent(score.recall)} of the {name} cases and misses {missed}.",
        f"Of the rows that it flags, {percent(score.precision)} are real cases.",
    )


def _ranking(scores: Evaluation, share: float) -> Finding | None:
    top = next((gain for gain in scores.gains if round(gain.share, 2) == share), None)
    if top is None or scores.positive_score is None:
        return None
    if top.lift < 1.1:
        return Finding("Its ranking finds no more cases than picking at random.")
    cases = f"{amount(round(top.found))} of {counted(round(scores.positive_score.rows), 'case')}, "
    return Finding(
        f"The {percent(share)} of rows that it ranks highest hold {percent(top.recall)} of "
        "the cases.",
        f"That is {cases * (not scores.weight)}{times(top.lift)} as many as picking at random.",
    )
