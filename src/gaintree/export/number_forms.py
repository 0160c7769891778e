"""How exported code reads numbers that training saw with marks: $1,200, 1.234,5, 12% or 9K."""

from itertools import permutations, product
from typing import NamedTuple

from gaintree.export.shapes import REFUSED, Replacements, Shapes
from gaintree.schema.schema import Column
from gaintree.schema.types.numbers import NumberText, narrowed

_PUNCTUATION = "0123456789+-.,' ()%"
_LONGEST_CURRENCY = 3
# Stands for the column's unit, whose letters and case a shape would not keep.
_UNIT = "~"
_INFINITIES = ["inf", "-inf", "infinity", "-infinity"]
# Each pass halves the two-digit groups of 1,00,00,000.
_LAKH_PASSES = 3


class NumberForm(NamedTuple):
    narrowing: Replacements  # made first, to turn full-width characters into ASCII
    shapes: Shapes
    repairs: Replacements  # turn text of an accepted shape into a plain number


def number_form(column: Column) -> NumberForm | None:
    """None for a column of plain numbers."""
    if not column.number_marks and not column.unit:
        return None
    marks = set(narrowed(column.number_marks))
    decimal = "."
    if marks & {".", ","}:
        decimal = column.decimal_mark
    separators = sorted(marks.intersection(".,' ") - {decimal})
    currencies = _currencies(marks)

    replacements = [(currency.lower(), "C") for currency in currencies]
    replacements += _thousands(separators)
    replacements += _digits(decimal)
    replacements += [(" E", REFUSED), (" ", "")]
    accepted = _accepted(marks, bool(currencies))

    repairs = [(mark, "") for mark in dict.fromkeys([*currencies, *separators, " "])]
    if decimal != ".":
        repairs.append((decimal, "."))
    if "(" in marks:
        repairs += [("(", "-"), (")", "")]
    if "%" in marks:
        repairs.append(("%", "e-2"))

    narrowing = [(mark, narrowed(mark)) for mark in column.number_marks if narrowed(mark) != mark]
    if column.unit:
        narrowing = [(_UNIT, REFUSED), (column.unit.strip(), _UNIT), *narrowing]
        # Without the unit, only a bare number is read.
        accepted = [shape + _UNIT for shape in accepted] + _accepted(set(), has_currency=False)
        repairs.append((_UNIT, ""))
    else:
        accepted += _INFINITIES
    return NumberForm(narrowing, Shapes(replacements, accepted), repairs)


def _currencies(marks: set[str]) -> list[str]:
    """Those that the marks can spell, longest first. A model keeps only single characters."""
    characters = sorted(marks.difference(_PUNCTUATION))
    words = []
    for length in range(_LONGEST_CURRENCY, 0, -1):
        words += ["".join(letters) for letters in permutations(characters, length)]
    readable = NumberText([f"{word}1" for word in words]).fitting(".")
    return [word for word, is_currency in zip(words, readable, strict=True) if is_currency]


def _thousands(separators: list[str]) -> Replacements:
    """Write 0 as 9, and a run of well-formed groups of thousands as GH."""
    replacements = [("0", "9")]
    for mark in {".", ","}.intersection(separators):
        # No thousands start with a lone zero, so 0,123 keeps a Z.
        replacements = [(f"0{mark}", f"Z{mark}"), ("0", "9"), ("9Z", "99")]
        replacements.append((f"999{mark}99{mark}", REFUSED))
        replacements.append((f"9{mark}99{mark}999{mark}", REFUSED))
        replacements += [(f"9{mark}99{mark}", f"9{mark}")] * _LAKH_PASSES
    for mark in separators:
        if mark == " ":  # it may also stand beside a currency
            replacements += [("9 9", "9S9"), ("S999", "GH")]
        else:
            replacements.append((f"{mark}999", "GH"))
    if separators:
        replacements += [("9999G", REFUSED), ("HG", "")]
    return replacements


def _digits(decimal: str) -> Replacements:
    """Write a whole part with its fraction as N, and an exponent as E."""
    runs = [("9", "AB"), ("BA", "")]  # a run of any length becomes AB
    exponents = [("eAB", "E"), ("e-AB", "E"), ("e+AB", "E")]
    parts = [(f"{decimal}AB", "F"), ("ABGH", "AB"), ("ABF", "N"), (f"AB{decimal}", "N")]
    return [*runs, *exponents, *parts, ("AB", "N"), ("F", "N")]


def _accepted(marks: set[str], has_currency: bool) -> list[str]:
    """Where signs, brackets, a currency C and a percent sign may stand around a number N."""
    amounts = ["N", "NE"]
    if has_currency:
        amounts += ["CN", "NC"]
    if "%" in marks:
        amounts.append("N%")
    signings = ["{}", "-{}", "+{}"]
    if "(" in marks:
        signings.append("({})")
    accepted = [signing.format(amount) for amount, signing in product(amounts, signings)]
    if has_currency:
        accepted += ["C" + signing.format("N") for signing in signings[1:]]
    return accepted
