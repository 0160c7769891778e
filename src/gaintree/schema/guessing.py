"""What a target of numbers looks like: classes, a measurement, or a count or money."""

import re

import numpy as np

from gaintree.schema.guards.identifiers import kind_of_name, words_of
from gaintree.threads import dot

_CLASS_NAME = re.compile(
    r"(^| )(class|label|type|kind|code|id|category|cat|group|cluster|segment|status|state|digit|"
    r"grade|rating|stars?|stage|level|rank|severity|quality|month|weekday)(e?s)?( |$)|类|等级|评分"
)
_COUNT_NAME = re.compile(
    r"^(n|num|nb|no of|number of) |(^| )(count|total|quantity|qty|visits|claims|stays|children|"
    r"accidents|purchases|orders|calls|events|errors|defects|minutes|nights)( |$)|次数|数量"
)
# A count has so many values from 0 up, most rows at the low end, and few at its greatest.
_FEWEST_COUNTS = 5
_LEAST_SKEW = 1.0
_MOST_AT_TOP = 0.02
# A measurement has so many values, and leaves gaps: its range is this many times their number.
_FEWEST_MEASURED = 8
_LEAST_GAPS = 1.5
_LEAST_CODE = 100
# A scale has at most so many steps.
_MOST_STEPS = 11
# An amount has this share of zeros, or a deviation of this many times its mean.
_LEAST_ZEROS = 0.05
_LEAST_VARIATION = 1.25
_FEWEST_CASES = 30
_OUTLIERS_PER_ROOT = 0.1


def are_numbers(name: str, values: np.ndarray, cases: np.ndarray) -> bool:
    """Whether a few whole numbers, rising and with the cases of each, count or measure something.

    Otherwise they are codes or ratings.
    """
    words = words_of(name)
    if _CLASS_NAME.search(words):
        return False
    if _COUNT_NAME.search(words) or (kind_of_name(name) == "measure" and len(words.split()[0]) > 1):
        return True
    shares = cases / cases.sum()
    is_skewed = _skew(values, shares) > _LEAST_SKEW and shares[-1] < _MOST_AT_TOP
    if values[0] == 0 and len(values) >= _FEWEST_COUNTS and is_skewed:
        return True
    has_gaps = values[-1] - values[0] > _LEAST_GAPS * len(values)
    if has_gaps:
        # Codes such as 200, 301 and 404 all have one width.
        are_codes = values[0] >= _LEAST_CODE and len(str(values[0])) == len(str(values[-1]))
        return len(values) >= _FEWEST_MEASURED and not are_codes
    return len(values) > _MOST_STEPS and values[0] not in (0, 1)


def is_amount(values: np.ndarray, cases: np.ndarray | None) -> bool:
    """Whether numbers are counts or money: none is negative, and they are skewed to the right."""
    if not np.fmin.reduce(values) >= 0:
        return False
    is_known = values == values
    if not is_known.all():
        values = values[is_known]
        cases = None if cases is None else cases[is_known]
    total = len(values) if cases is None else cases.sum()
    if total < _FEWEST_CASES or not values.any():
        return False
    scaled = values / values.max()
    weighted = scaled if cases is None else scaled * cases
    mean = weighted.sum() / total
    if dot(weighted, scaled) / total >= (1 + _LEAST_VARIATION**2) * mean**2:
        # A few far outliers would make any measurement vary as much.
        rest = np.minimum(scaled, _upper_end(scaled, cases))
        deviation = np.average((rest - np.average(rest, weights=cases)) ** 2, weights=cases) ** 0.5
        if deviation >= _LEAST_VARIATION * np.average(rest, weights=cases):
            return True
    zeros = np.count_nonzero(values == 0) if cases is None else cases[values == 0].sum()
    if zeros < _LEAST_ZEROS * total or (values % 1).any():
        return False
    shares = np.full(len(values), 1 / total) if cases is None else cases / total
    return _skew(scaled, shares) > _LEAST_SKEW


def _upper_end(values: np.ndarray, cases: np.ndarray | None) -> float:
    """The greatest value but a few, and more in a large table."""
    held = values if cases is None else values[cases > 0]
    place = max(len(held) - 3 - int(_OUTLIERS_PER_ROOT * len(held) ** 0.5), 0)
    return float(np.partition(held, place)[place])


def _skew(values: np.ndarray, shares: np.ndarray) -> float:
    gaps = values - dot(shares, values)
    squares = gaps * gaps
    variance = dot(shares, squares)
    return dot(shares, squares * gaps) / variance**1.5 if variance > 0 else 0.0
