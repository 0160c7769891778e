"""Where the marks of the page's two line charts go. A template draws them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gaintree.evaluation.gains import Gain
from gaintree.evaluation.layout import score_text, size_text
from gaintree.evaluation.sizes import SizeScore


class Mark(NamedTuple):
    """Places are shares of the plot's width and height, from its lower left corner."""

    x: float
    y: float
    text: str


class Chart(NamedTuple):
    x_title: str
    y_title: str
    x_ticks: list[Mark]
    y_ticks: list[Mark]
    points: list[Mark]
    # A dashed line to judge the points by, named by its last mark.
    reference: tuple[Mark, Mark]


def gains_chart(gains: Sequence[Gain]) -> Chart:
    ticks = [(step / 5, f"{step / 5:.0%}") for step in range(6)]
    points = [
        Mark(gain.share, gain.recall, f"The top {gain.share:.0%} hold {score_text(gain.recall)}")
        for gain in gains
    ]
    return Chart(
        "share of rows, most likely first",
        "share of cases reached",
        [Mark(place, 0, text) for place, text in ticks],
        [Mark(0, place, text) for place, text in ticks],
        [Mark(0, 0, "No rows"), *points],
        (Mark(0, 0, ""), Mark(1, 1, "picking at random")),
    )


def size_chart(scores: Sequence[SizeScore], n_leaves: int) -> Chart:
    """Accuracy against leaves, which double at each tick."""
    doublings = max(1, math.ceil(math.log2(max(scores[-1].leaves, n_leaves))))
    accuracies = [100 * score.accuracy for score in scores]
    spread = max(accuracies) - min(accuracies)
    step = next(step for step in (1, 2, 5, 10, 20) if spread <= 5 * step)
    low = min(step * math.floor(min(accuracies) / step), 100 - step)
    high = max(step * math.ceil(max(accuracies) / step), low + step)
    points = [
        Mark(
            math.log2(score.leaves) / doublings,
            (accuracy - low) / (high - low),
            f"Leaves: {size_text(score.leaves)}. Accuracy: {score_text(score.accuracy)}.",
        )
        for score, accuracy in zip(scores, accuracies, strict=True)
    ]
    powers = range(0, doublings + 1, 1 + doublings // 9)
    here = math.log2(n_leaves) / doublings
    return Chart(
        "leaves",
        "accuracy on unseen rows",
        [Mark(power / doublings, 0, f"{2**power:,}") for power in powers],
        [Mark(0, (at - low) / (high - low), f"{at}%") for at in range(low, high + 1, step)],
        points,
        (Mark(here, 0, ""), Mark(here, 1, "this tree")),
    )
