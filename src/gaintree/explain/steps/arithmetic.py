"""The sums that a reader can check by hand, and how their figures are written."""

from collections.abc import Sequence

import numpy as np

from gaintree.display import amount
from gaintree.learn.trace import Candidate


def entropy(counts: np.ndarray) -> float:
    return expected_entropy(counts[None])


def expected_entropy(table: np.ndarray) -> float:
    """The entropies of the branches, averaged by their weights."""
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1e-300)
    total = -(table * np.log2(np.where(shares > 0, shares, 1))).sum()
    return float(total / table.sum()) + 0.0 if table.any() else 0.0


def bits(value: float) -> str:
    return f"{value:z.4f}"


def bare(weight: float) -> str:
    """A weight inside a formula, where a comma would read as a separator."""
    if weight < 1:
        return np.format_float_positional(weight, 3, fractional=False, trim="-")
    return amount(weight).replace(",", "")


def ratio(part: float, whole: float) -> str:
    return f"{bare(part)}/{bare(whole)}"


def entropy_terms(weights: Sequence[float]) -> list[str]:
    """p log2 p for each weight that is not zero."""
    shares = [ratio(weight, sum(weights)) for weight in weights if weight > 0]
    return [f"{share} log2({share})" for share in shares]


def shared_weight(candidate: Candidate, policy: str) -> float:
    """The weight of the missing rows that are in none of the candidate's branches."""
    return float(candidate.missing.sum()) if policy == "share" else 0.0


def n_known_branches(candidate: Candidate) -> int:
    held = zip(candidate.branches, candidate.table, strict=True)
    return sum(branch.takes_known and bool(counts.any()) for branch, counts in held)
