"""The value labels and missing codes of an SPSS or Stata variable."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal

import polars as pl

from gaintree.display import exact_number
from gaintree.io.variables import Variable, label_with_code

Code = float | str

# A rating scale runs at most from 0 to 10.
_LONGEST_SCALE = 10
# A range of missing values that is wider than this is known by its ends and labels alone.
_WIDEST_RANGE = 100


def labelled_column(
    column: pl.Series, written: Mapping[Code, str], measure: str, ranges: Sequence[Any]
) -> tuple[pl.Series, Variable]:
    """The column, with labels in place of codes if they name categories.

    `measure` is SPSS's level of measurement, and `ranges` are the values declared missing.
    """
    is_text = column.dtype == pl.String
    # Stata labels its missing values .a to .z under their letters.
    absent = [code for code in written if isinstance(code, str) != is_text]
    declared = _codes_in(ranges, [code for code in written if code not in absent])
    labels = {
        code: label
        for code, label in written.items()
        if label.strip() and code not in absent and code not in declared
    }
    missing = [_text(code) for code in declared]
    missing += [written[code] for code in (*absent, *declared) if code in written]
    taken = {*labels.values(), *map(_text, labels)}
    words = tuple(word.strip() for word in missing if word not in taken)
    if not labels:
        return column, Variable(missing=words)

    held = column.drop_nulls().unique().to_list()
    kind = _kind(sorted(labels), held, measure)
    codes = {*labels}
    if kind:
        codes.update(held)
    if kind == "ordered" and _is_scale(sorted(labels)):
        codes.update(_steps(sorted(labels)))
    names = _unique_names(sorted(codes), labels)
    variable = Variable({_text(code): names[code] for code in sorted(labels)}, kind, words)
    if not kind:
        return column, variable
    texts = column.replace_strict(held, [names[code] for code in held], return_dtype=pl.String)
    if kind == "ordered":
        return texts.cast(pl.String).cast(pl.Enum(list(names.values()))), variable
    return texts.cast(pl.String).cast(pl.Categorical), variable


def _kind(
    labelled: Sequence[Code], held: Sequence[Code], measure: str
) -> Literal["category", "ordered"] | None:
    """None for a measurement with a few special values, such as an age where 99 is Refused."""
    if measure == "ordinal":
        return "ordered"
    if measure == "nominal" or isinstance(labelled[0], str):
        return "category"
    others = set(held).difference(labelled, _steps(labelled))
    if len(others) >= len(labelled):
        return None
    if _is_scale(labelled):
        return "ordered"
    return "category"


def _steps(labelled: Sequence[Any]) -> list[int]:
    """The whole numbers between labelled codes that are close enough to lie on one scale."""
    steps: list[int] = []
    for low, high in pairwise(labelled):
        if high - low <= _LONGEST_SCALE:
            steps += range(int(low) + 1, int(high))
    return steps


def _is_scale(labelled: Sequence[Any]) -> bool:
    """Whether the labels mark a short scale at even intervals, as 1, 3 and 5 do."""
    if isinstance(labelled[0], str) or labelled[-1] - labelled[0] > _LONGEST_SCALE:
        return False
    gaps = {high - low for low, high in pairwise(labelled)}
    return len(gaps) == 1 and min(gaps) > 1


def _unique_names(codes: Sequence[Code], labels: Mapping[Code, str]) -> dict[Code, str]:
    """Each code's label, or else the code itself. A label that repeats is given its code."""
    names = {code: labels.get(code, _text(code)) for code in codes}
    times = Counter(names.values())
    for code, label in labels.items():
        if times[label] > 1:
            names[code] = label_with_code(label, _text(code))
    return names


def _codes_in(ranges: Sequence[Any], labelled: Sequence[Any]) -> list[Code]:
    codes: set[Code] = set()
    for each in ranges:
        low = each["lo"]
        high = each["hi"]
        if isinstance(low, str):
            codes.add(low)
            continue
        codes.update(end for end in (low, high) if abs(end) < 2**53)
        codes.update(code for code in labelled if low <= code <= high)
        if high - low <= _WIDEST_RANGE:
            codes.update(code for code in range(int(low), int(high) + 1) if low <= code <= high)
    return sorted(codes)


def _text(code: Code) -> str:
    if isinstance(code, str):
        return code
    return exact_number(code)
