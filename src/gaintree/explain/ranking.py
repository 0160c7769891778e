"""The class of interest, and the rows most at risk of it."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from gaintree.display import counted, first_few
from gaintree.errors import GaintreeError
from gaintree.tree.rule_list import Classifier, class_totals
from gaintree.tree.wording import class_names

AnyFitted = TypeVar("AnyFitted", bound=Classifier)


def with_positive(fitted: AnyFitted, positive: Any) -> AnyFitted:
    """The same predictions with another class of interest. None keeps the model's own."""
    if positive is None:
        return fitted
    from gaintree.learn.settings import resolve_positive

    place = resolve_positive(positive, fitted.schema, class_totals(fitted))
    return replace(fitted, positive=place)


def risk_class(fitted: Classifier) -> int:
    names = class_names(fitted.schema)
    if fitted.positive is None and len(names) > 1:
        raise GaintreeError(
            f"Ranking by risk needs a class of interest. Set `positive`: {first_few(names, 10)}."
        )
    return fitted.positive or 0


def top_rows(risk: np.ndarray, top: int) -> tuple[np.ndarray, list[str]]:
    """The riskiest rows, highest first and equals in input order, and a note if a tie is cut."""
    if top >= len(risk):
        return np.argsort(-risk, kind="stable"), []
    cut = np.partition(risk, -top)[-top]
    above, tied = np.flatnonzero(risk > cut), np.flatnonzero(risk == cut)
    n_kept = top - len(above)
    rows = np.concatenate([above[np.argsort(-risk[above], kind="stable")], tied[:n_kept]])
    return rows, tie_notes(cut, len(above), len(tied), top)


def tie_notes(cut: float, n_above: int, n_tied: int, top: int) -> list[str]:
    if n_above + n_tied == top:
        return []
    clean_cuts = [f"`top={size}`" for size in (n_above, n_above + n_tied) if size]
    return [
        f"The cut falls within a tie: {counted(n_tied, 'row')} have a risk of {cut:.1%}, and "
        f"only the first {top - n_above:,} in the input made the list. "
        f"Use {' or '.join(clean_cuts)} for a clean cut."
    ]
