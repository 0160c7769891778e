"""Reads a split of several branches: bands of a number, or groups of categories."""

import re
from typing import NamedTuple

from gaintree.errors import GaintreeError
from gaintree.schema.schema import Column, Schema
from gaintree.tree.condition_parser import column_named, levels_in, threshold_in

_BANDS = re.compile(r"(.+?)\s*(?:<=|≤)\s*(.+)", re.S)
_GROUPS = re.compile(r"(.+?)\s+is\s+(.+)", re.S)
_BLANKS = re.compile(r"(.*);\s*missing(?: with (\d+))?", re.S)
_OR_MISSING = re.compile(r"(.*?)(?: \(or missing\)|,? or missing)", re.S)
_THOUSANDS = re.compile(r"[\d,]*\d,\d{3}(?!\d)")
# Quotes count only around whole words, so that 12" pipe is a value too.
_QUOTED = r'(?<![^\s;,])"[^"]*"(?![^\s;,])'
# For `Bands.blanks`.
OWN_BRANCH = -1


class Bands(NamedTuple):
    column: int
    cuts: tuple[float, ...]  # rising, for a number or a date
    groups: tuple[frozenset[int], ...]  # of levels, otherwise
    blanks: int | None  # the branch that they take, or OWN_BRANCH; None if the text does not say


def parse_bands(text: str, schema: Schema) -> Bands | None:
    """None if the text is a single condition, or only a column's name."""
    text = text.strip()
    blanks = None
    if placed := _BLANKS.fullmatch(text):
        blanks = int(placed[2]) - 1 if placed[2] else OWN_BRANCH
        if placed[2] and blanks < 0:
            raise GaintreeError("Branches are numbered from 1, as in '; missing with 1'.")
    names = {column.name for column in schema.columns}
    # A name may itself hold an operator, so the text after each known name is tried first.
    body = placed[1] if placed else text
    known = sorted((name for name in names if body.startswith(name)), key=len)
    skipped = len(known[-1]) - 1 if known else 0
    found = [each for each in (_BANDS.match(body, skipped), _GROUPS.match(body, skipped)) if each]
    if text in names or not found:
        return None
    match = min(found, key=lambda each: each.end(1))
    name = body[: match.end(1)]
    is_list = "," in match[2] if match.re is _BANDS else ";" in match[2]
    if not (placed or is_list) or ("<" in name and name not in names):
        return None
    at = column_named(name, schema)
    column = schema.columns[at]
    if not placed and match[2] in column.codes:
        return None
    if match.re is _GROUPS:
        return _groups(at, column, match[2], blanks)
    if not column.has_levels and (unclear := _THOUSANDS.search(match[2])):
        raise GaintreeError(
            f"{unclear[0]!r} could be one threshold or several. Write it with no comma, or put a "
            "space after each."
        )
    return _bands(at, column, _parts(match[2], ","), blanks)


def _parts(text: str, separator: str) -> list[str]:
    """A value that holds the separator is written in double quotes."""
    return [part.strip() for part in re.findall(f"(?:{_QUOTED}|[^{separator}])+", text)]


def cut_in(text: str, column: Column) -> float:
    """A threshold or, of an ordered column, the index of a level."""
    if column.kind == "ordered":
        return float(max(levels_in(text, column)))
    return threshold_in(text, column)


def _bands(at: int, column: Column, words: list[str], blanks: int | None) -> Bands:
    if column.kind == "category":
        raise GaintreeError(
            f"{column.name!r} holds categories. Write '{column.name} is a; b or c'."
        )
    cuts = [cut_in(word, column) for word in words]
    if sorted(set(cuts)) != cuts:
        raise GaintreeError(f"The thresholds of {column.name!r} must rise: {', '.join(words)}.")
    if column.kind != "ordered":
        return Bands(at, tuple(cuts), (), blanks)
    stops = [int(cut) + 1 for cut in cuts] + [len(column.levels)]
    groups = (frozenset(range(*ends)) for ends in zip([0, *stops], stops, strict=False))
    return Bands(at, (), tuple(groups), blanks)


def _groups(at: int, column: Column, text: str, blanks: int | None) -> Bands:
    if not column.has_levels:
        raise GaintreeError(f"Split {column.name!r} at thresholds, as in {column.name} <= 40, 80.")
    groups: list[frozenset[int]] = []
    parts = _parts(text, ";")
    names_blanks = blanks == OWN_BRANCH or "missing" in parts
    if names_blanks and "missing" in column.codes and '"missing"' not in text:
        raise GaintreeError(
            f"'missing' is also a value of {column.name!r}. Write that value in double quotes."
        )
    for part in parts:
        if part not in column.codes and (found := _OR_MISSING.fullmatch(part)):
            part = found[1]
            blanks = len(groups)
        if part == "missing":
            blanks = OWN_BRANCH
            continue
        levels = levels_in(part, column)
        if repeated := levels & frozenset().union(*groups):
            raise GaintreeError(f"{column.levels[min(repeated)]!r} is in two groups. Choose one.")
        groups.append(levels)
    return Bands(at, (), tuple(groups), blanks)
