"""The logarithms of p-values, for kernels. On a large table the p-values themselves underflow."""

import math

from gaintree.jit.kernels import helper

_MOST_TERMS = 100_000
_PRECISION = 1e-15
_TINY = 1e-300


@helper
def log_p_value(statistic: float, freedoms: float, residual_freedoms: float) -> float:
    """Of an F statistic or, if there are no residual degrees of freedom, of a chi-square."""
    if statistic <= 0 or freedoms <= 0:
        return 0.0
    if residual_freedoms <= 0:
        return _log_upper_gamma(freedoms / 2, statistic / 2)
    a = residual_freedoms / 2
    b = freedoms / 2
    odds = freedoms * statistic / residual_freedoms
    x = 1 / (1 + odds)
    front = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    front += b * math.log(odds) - (a + b) * math.log1p(odds)
    if x < (a + 1) / (a + b + 2):
        return front + math.log(_beta_fraction(a, b, x) / a)
    return math.log1p(-math.exp(front) * _beta_fraction(b, a, odds * x) / b)


@helper
def _log_upper_gamma(a: float, x: float) -> float:
    """The regularised function: by its series for a small x, else by its continued fraction."""
    front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:
        term = 1 / a
        total = term
        for n in range(1, _MOST_TERMS):
            term *= x / (a + n)
            total += term
            if term < total * _PRECISION:
                break
        return math.log1p(-math.exp(front) * total)
    c = 1 / _TINY
    d = 1 / (x + 1 - a)
    fraction = d
    for n in range(1, _MOST_TERMS):
        c, d = _lentz_step(n * (a - n), x + 1 - a + 2 * n, c, d)
        fraction *= c * d
        if abs(c * d - 1) < _PRECISION:
            break
    return front + math.log(fraction)


@helper
def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of the incomplete beta function."""
    c = 1 / _TINY
    d = 1.0
    fraction = 1.0
    for n in range(1, _MOST_TERMS):
        m = n // 2
        term = -(a + m) * (a + b + m) if n % 2 else m * (b - m)
        c, d = _lentz_step(term * x / ((a + n - 1) * (a + n)), 1.0, c, d)
        fraction *= c * d
        if abs(c * d - 1) < _PRECISION:
            break
    return fraction


@helper
def _lentz_step(numerator: float, denominator: float, c: float, d: float) -> tuple[float, float]:
    c = denominator + numerator / c
    d = denominator + numerator * d
    return (c if abs(c) > _TINY else _TINY), 1 / (d if abs(d) > _TINY else _TINY)
