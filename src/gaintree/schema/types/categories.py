"""Which spellings are one category: Yes, yes and YES are; the genotypes AA, Aa and aa are not."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gaintree.schema.schema import MISSING, UNSEEN, Column
from gaintree.schema.types.numbers import narrowed

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_SHORT_WORDS = frozenset(("no", "ok", "on", "up", "si", "ja"))
_LETTER_PAIRS = ({"y", "n"}, {"t", "f"}, {"m", "f"})
# Readers such as DuckDB's load a column of Yes and No as booleans.
TRUTH = {"false": 0, "no": 0, "true": 1, "yes": 1}


class Levels(NamedTuple):
    levels: tuple[str, ...]
    # Every other spelling, with its level or MISSING.
    spellings: dict[str, int]
    # The spellings of each level that had several, commonest first.
    merged: list[list[str]]


def tidy(text: str) -> str:
    """The text without stray spaces, full-width letters or decomposed accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", narrowed(text))
    return " ".join(text.split())


def levels_from(counts: Mapping[str, float], blank_words: frozenset[str] = frozenset()) -> Levels:
    """Sorted levels from the cases of each spelling."""
    if _are_tidy(counts, blank_words):
        return Levels(tuple(_sorted(counts)), {}, [])
    blanks = [text for text in counts if text.strip() in blank_words]
    tidied = {text: tidy(text) for text in counts.keys() - blanks}
    keys = _keys(set(tidied.values()))
    groups: dict[str, list[str]] = defaultdict(list)
    for text, neat in tidied.items():
        groups[keys.get(neat, neat)].append(text)
    named = {}
    for group in groups.values():
        if len(group) > 1:
            weight: dict[str, float] = defaultdict(float)
            for text in sorted(group):
                weight[text.strip()] += counts[text]
            group.sort(key=lambda text: (-round(weight[text.strip()], 6), text.strip(), text))
        named[group[0].strip()] = group
    levels = _sorted(named)
    spellings = {text: MISSING for text in sorted(blanks) if text}
    for code, level in enumerate(levels):
        spellings.update((text, code) for text in named[level] if text != level)
    merged = [named[level] for level in levels if len(named[level]) > 1]
    return Levels(tuple(levels), dict(sorted(spellings.items())), merged)


def are_levels(texts: list[str], blank_words: frozenset[str]) -> bool:
    """Whether `levels_from` would give these very texts, in this order."""
    return _are_tidy(texts, blank_words) and texts == _sorted(texts)


def _are_tidy(texts: Collection[str], blank_words: frozenset[str]) -> bool:
    """A quick test that no text is blank or needs tidying, and that no two differ by case alone."""
    joined = f" {' '.join(texts)} "
    neat = joined.isascii() and joined.isprintable() and "  " not in joined
    if not (neat and blank_words.isdisjoint(texts)):
        return False
    return joined.islower() or len(set(map(str.lower, texts))) == len(texts)


def _sorted(texts: Iterable[str]) -> list[str]:
    levels = sorted(texts)
    numeric = levels and not levels[-1][:1].isalpha() and all(map(_PLAIN_NUMBER.fullmatch, levels))
    return sorted(levels, key=float) if numeric else levels


def match_levels(
    texts: Sequence[str], column: Column, is_blank: Callable[[str], bool], by_value: bool = False
) -> list[int]:
    """The code of each text under a trained column: a level's, MISSING or UNSEEN.

    `by_value` is for values that came as numbers, so that 123 finds 00123.
    """
    known = column.codes
    codes = [known.get(text, UNSEEN) for text in texts]
    if UNSEEN not in codes:
        return codes
    nearest: Callable[[str], int] | None = None
    for index, text in enumerate(texts):
        if codes[index] == UNSEEN and is_blank(text):
            codes[index] = MISSING
        elif codes[index] == UNSEEN:
            has_numbers = column.source != "text" or column.labelled
            nearest = nearest or _matcher(column, by_value or has_numbers)
            codes[index] = nearest(text)
    return codes


def number_in(text: str) -> float | None:
    """The value of a plain number."""
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else None


def _matcher(column: Column, by_value: bool) -> Callable[[str], int]:
    def value_of(text: str) -> float | None:
        value = TRUTH.get(text.lower(), number_in(text))
        if value is None or abs(value) > 2**53:
            return None
        # A float32 0.1 that has been widened is still 0.1.
        widened = value % 1 and float(np.float32(value)) == value
        return float(str(np.float32(value))) if widened else value

    neat = {tidy(text): code for text, code in column.codes.items() if code >= 0}
    by_case = _grouped(neat)
    letters = _are_letter_words(by_case)
    values: dict[float | None, set[int]] = defaultdict(set)
    for text, code in neat.items():
        if by_value or text.lower() in TRUTH:
            values[value_of(text)].add(code)
    values.pop(None, None)

    def nearest(text: str) -> int:
        text = tidy(text)
        if text in neat:
            return neat[text]
        twins = by_case.get(text.casefold(), [])
        fits = {neat[twin] for twin in twins if letters or _is_one_word([twin, text])}
        if not fits:
            fits = values.get(value_of(text), set())
        return min(fits) if len(fits) == 1 else UNSEEN

    return nearest


def _grouped(texts: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for text in texts:
        groups[text.casefold()].append(text)
    return groups


def _keys(texts: set[str]) -> dict[str, str]:
    """A shared key for each text that differs from another only by a case that means nothing."""
    by_case = _grouped(texts)
    clashes = [group for group in by_case.values() if len(group) > 1]
    if any(sum(map(_is_oddly_cased, group)) > 1 for group in clashes):
        return {}  # case carries meaning throughout such a column
    letters = _are_letter_words(by_case)
    return {text: group[0] for group in clashes if letters or _is_one_word(group) for text in group}


def _are_letter_words(by_case: Mapping[str, list[str]]) -> bool:
    return len(by_case) == 2 and set(by_case) in _LETTER_PAIRS


def _is_one_word(twins: list[str]) -> bool:
    letters = [each for each in twins[0].casefold() if each.isalpha()]
    odd = sum(map(_is_oddly_cased, twins))
    if odd:
        return odd == 1 and len(letters) > 4  # PayPal, but not AaBb
    return (len(letters) > 2 and len(set(letters)) > 1) or twins[0].lower() in _SHORT_WORDS


def _is_oddly_cased(text: str) -> bool:
    words = re.findall(r"[^\W\d_]+", text)
    return any(word not in (word.lower(), word.upper(), word.capitalize()) for word in words)
