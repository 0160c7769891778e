"""A variable with value labels, turned from codes to labels and back."""

import math
from collections.abc import Callable, Container, Mapping

import numpy as np

from gaintree.io.variables import Variable, label_with_code
from gaintree.schema.frames.raw import Coded, Raw, Unusable, as_coded
from gaintree.schema.schema import MISSING
from gaintree.schema.types.categories import number_in


def renamed(coded: Coded, rename: Callable[[str], str]) -> Coded:
    """The column with each value under a new text. Values that get the same one are merged."""
    texts = list(map(rename, coded.texts))
    index = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    codes = coded.recoded([index[text] for text in texts], len(index))
    return Coded(codes, list(index), coded.declared)


def as_labels(raw: Raw, variable: Variable) -> Raw:
    """The variable as declared categories, in the order of its codes."""
    if isinstance(raw, Unusable) or (isinstance(raw, Coded) and raw.declared):
        return raw
    coded = as_coded(raw)
    is_text = coded.is_text

    def label_of(text: str) -> str:
        if is_text and text in variable.codes:
            return text
        return variable.labels.get(text, text)

    def place_of(label: str) -> tuple[float, str]:
        code = variable.codes.get(label, label)
        number = number_in(code)
        if number is None:
            return math.inf, code
        return number, code

    labelled = renamed(coded, label_of)
    levels = sorted(labelled.texts, key=place_of)
    index = {level: code for code, level in enumerate(levels)}
    codes = labelled.recoded([index[text] for text in labelled.texts], len(levels))
    if variable.kind == "ordered":
        return Coded(codes, levels, "ordered")
    return Coded(codes, levels, "category")


def as_codes(raw: Raw, variable: Variable) -> Raw:
    """The variable as its file stores it: as numbers, if that is what its codes are."""
    if not variable.labels or isinstance(raw, np.ndarray | Unusable):
        return raw
    coded = as_coded(raw)
    if not coded.is_text:
        return coded
    coded = renamed(coded, lambda text: variable.codes.get(text, text))
    numbers = list(map(number_in, coded.texts))
    if None in numbers:
        return coded
    return coded.spread(np.array(numbers, np.float64), np.nan)


def as_known(raw: Raw, variable: Variable, known: Container[str], levels: Container[str]) -> Raw:
    """The variable under the texts that a model knows: all its spellings, and its `levels`.

    A label counts before a code, since two files may number the same labels differently.
    """
    if not variable.labels or isinstance(raw, Unusable):
        return raw
    labelled = as_labels(raw, variable)
    assert isinstance(labelled, Coded)

    def known_text(label: str) -> str:
        if label in known or label not in variable.codes:
            return label
        code = variable.codes[label]
        # Only one of the two files may give this label to several codes.
        for twin in (label_with_code(label, code), label.removesuffix(label_with_code("", code))):
            if twin in known:
                return twin
        if code in levels and not variable.is_ambiguous:
            return code
        return label

    return renamed(labelled, known_text)


def code_spellings(variable: Variable, levels: Mapping[str, int]) -> dict[str, int]:
    """The level of each code whose label is among `levels`."""
    if variable.is_ambiguous:
        return {}
    spellings = {}
    for code, label in variable.labels.items():
        if code not in levels and levels.get(label, MISSING) != MISSING:
            spellings[code] = levels[label]
    return spellings


def label_spellings(variable: Variable, levels: Mapping[str, int]) -> dict[str, int]:
    """The level of each label whose code is among `levels`."""
    spellings = {}
    for code, label in variable.labels.items():
        if code in levels and number_in(label) is None:
            spellings[label] = levels[code]
    return spellings


def labelled_numbers(variable: Variable) -> dict[str, float]:
    """The number that each label stands for, unless the label is itself a number."""
    numbers = {}
    for label, code in variable.codes.items():
        number = number_in(code)
        if number is not None and number_in(label) is None:
            numbers[label] = number
    return numbers
