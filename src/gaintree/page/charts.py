"""Where the marks of the page's charts go. A template draws them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gaintree.display import counted, percent, quantity, score_text, size_text
from gaintree.evaluation.changes import Finding
from gaintree.evaluation.check import Check
from gaintree.evaluation.gains import Gain, LeafScore
from gaintree.evaluation.sizes import SizeScore
from gaintree.schema.schema import Label
from gaintree.tree.follow_up import DRAWN_TO, FollowUp

_CURVE_STEPS = 300


class Mark(NamedTuple):
    """Places are shares of the plot's width and height, from its lower left corner."""

    x: float
    y: float
    text: str
    radius: float = 3.5


class Chart(NamedTuple):
    x_title: str
    y_title: str
    x_ticks: dict[float, str]
    y_ticks: dict[float, str]
    points: list[Mark]
    reference: tuple[Mark, Mark]  # a dashed line to judge the points by, named by its last mark
    joined: bool = True


def gains_chart(gains: Sequence[Gain], whole: str) -> Chart:
    _, ticks = _axis([0, 1], percent)
    points = [
        Mark(gain.share, gain.recall, f"The top {gain.share:.0%} hold {score_text(gain.recall)}")
        for gain in gains
    ]
    titles = "share of rows, highest first", f"share of {whole} reached"
    chance = Mark(0, 0, ""), Mark(1, 1, "picking at random")
    return Chart(*titles, ticks, ticks, [Mark(0, 0, "No rows"), *points], chance)


def leaf_chart(leaves: Sequence[LeafScore], written: Callable[[float], str]) -> Chart:
    """Predicted against actual. A point's area grows with its rows."""
    place, ticks = _axis([x for leaf in leaves for x in (leaf.predicted, leaf.actual)], written)
    most = max(leaf.rows for leaf in leaves)
    points = [
        Mark(
            place(leaf.predicted),
            place(leaf.actual),
            f"{counted(round(leaf.rows), 'row')}: predicted {written(leaf.predicted)}, "
            f"actual {written(leaf.actual)}",
            round(2.5 + 6 * math.sqrt(leaf.rows / most), 1),
        )
        for leaf in leaves
    ]
    exact = Mark(0, 0, ""), Mark(1, 1, "a perfect prediction")
    return Chart("predicted", "actual mean", ticks, ticks, points, exact, joined=False)


class Steps(NamedTuple):
    """One Kaplan-Meier curve, as the corners of its steps."""

    node: int
    corners: list[tuple[float, float]]


def curves_chart(
    follow_up: FollowUp, leaves: Sequence[int], label: Label
) -> tuple[Chart, list[Steps]]:
    """The chance of the event so far, against time. Each curve ends where few rows are left."""
    longest = follow_up.figures[:, DRAWN_TO]
    x_place, x_ticks = _axis([0, max(longest.max(), label.horizon)], quantity)
    curves = []
    for leaf in leaves:
        times = np.linspace(0, longest[leaf], _CURVE_STEPS)
        curves.append((leaf, times, 1 - follow_up.curves[leaf].at(times)))
    y_place, y_ticks = _axis([0, max(chances[-1] for _, _, chances in curves) or 1], percent)
    steps = []
    for leaf, times, chances in curves:
        corners = [(x_place(0), y_place(0))]
        for time, chance in zip(times.tolist(), chances.tolist(), strict=True):
            if y_place(chance) != corners[-1][1] or time == times[-1]:
                corners += [(x_place(time), corners[-1][1]), (x_place(time), y_place(chance))]
        steps.append(Steps(leaf, corners))
    here = x_place(label.horizon)
    horizon = Mark(here, 0, ""), Mark(here, 1, f"the horizon, {quantity(label.horizon)}")
    return Chart("time", "chance of the event so far", x_ticks, y_ticks, [], horizon, False), steps


def trend_chart(check: Check, finding: Finding, written: Callable[[float], str]) -> Chart | None:
    """A rule's rate or share in each period, against training's. None if there are too few."""
    then, now = ("share_then", "share_now") if finding.is_of_share else ("rate_then", "rate_now")
    written = percent if finding.is_of_share else written
    at = [rule.rule for rule in check.rules].index(finding.rule or 0)
    before = getattr(check.rules[at], then)
    names = list(check.periods)
    values = {name: getattr(each.rules[at], now) for name, each in check.periods.items()}
    known = {name: value for name, value in values.items() if value is not None}
    if len(known) < 2 or before is None:
        return None
    place, y_ticks = _axis([0, before, *known.values()], written)
    across = {name: number / (len(names) - 1) for number, name in enumerate(names)}
    points = [
        Mark(across[name], place(value), f"{name}: {written(value)}")
        for name, value in known.items()
    ]
    x_ticks = {across[name]: name[:12] for name in names[:: -(1 + len(names) // 4)][::-1]}
    training = Mark(0, place(before), ""), Mark(1, place(before), f"in training, {written(before)}")
    return Chart("", "share of rows" * finding.is_of_share, x_ticks, y_ticks, points, training)


def size_chart(sizes: Sequence[SizeScore], n_leaves: int, shown: tuple[str, str]) -> Chart:
    """A field of `SizeScore`, with its name, against leaves, which double at each tick."""
    score, name = shown
    written = percent if score == "accuracy" else "{:.3g}".format
    doublings = max(1, math.ceil(math.log2(max(sizes[-1].leaves, n_leaves))))
    values = [getattr(size, score) or 0 for size in sizes]
    place, y_ticks = _axis(values, written, least_step=0.01)
    points = [
        Mark(
            math.log2(size.leaves) / doublings,
            place(value),
            f"Leaves: {size_text(size.leaves)}, {name}: {written(value)}",
        )
        for size, value in zip(sizes, values, strict=True)
    ]
    x_ticks = {n / doublings: f"{2**n:,}" for n in range(0, doublings + 1, 1 + doublings // 9)}
    here = math.log2(n_leaves) / doublings
    this_tree = Mark(here, 0, ""), Mark(here, 1, "this tree")
    return Chart("leaves", f"{name} on unseen rows", x_ticks, y_ticks, points, this_tree)


def _axis(
    values: Sequence[float], written: Callable[[float], str], least_step: float = 0
) -> tuple[Callable[[float], float], dict[float, str]]:
    """The place of a value, and round ticks that enclose all the values."""
    rough = max((max(values) - min(values)) / 5, least_step) or abs(values[0]) or 1
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    last = math.ceil(max(values) / step)
    n_steps = max(1, last - math.floor(min(values) / step))
    ticks = {n / n_steps: written((last - n_steps + n) * step) for n in range(n_steps + 1)}
    return lambda value: 1 - (last - value / step) / n_steps, ticks
