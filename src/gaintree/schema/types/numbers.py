"""Numbers as people write them: 1,5 and 1.234,5 and $1,200 and 12% and (40).

Texts are joined into one string, so that each step is one pass in C. Only their shapes, in which
every digit is a 1, are looked at one by one.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np

Mark = Literal[".", ","]

_JOIN = "\0"
# A bit for each decimal mark under which a text is a number.
_FITS = {".": 1, ",": 2}
_FITS_BOTH = 3
_LONGEST_NUMBER = 400
_CURRENCY = (
    r"(?:(?:US|R|A|C|HK|NT)?\$|[€£¥₹₩₽₪₫฿₺₴₦₱元円]|USD|EUR|GBP|CHF|CNY|RMB|JPY|INR|CAD|AUD|kr|zł)"
)
_SHAPE = str.maketrans("023456789", "1" * 9)
_NARROW = {
    **{wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)},
    **{zero + digit: 48 + digit for zero in (0x660, 0x6F0, 0x966) for digit in range(10)},
    **str.maketrans("\u3000\xa0\u202f\u2009\u2212\u2013\u2019￥￡", "    --'¥£"),
}


def narrowed(text: str) -> str:
    """Full-width and typographic characters as their ASCII twins."""
    return text if text.isascii() else text.translate(_NARROW)


@cache
def _grammar(mark: str) -> re.Pattern[str]:
    other = "," if mark == "." else "."
    whole = rf"(?:1+|1{{1,3}}(?:[{other} ']111)+|11?(?:[{other}]11)+[{other}]111)"
    digits = rf"(?:{whole}(?:[{mark}]1*)?|[{mark}]1+)"
    amount = rf"(?:{_CURRENCY} *{digits}|{digits}(?: *(?:{_CURRENCY}|%)|[eE][+-]?1+)?)"
    return re.compile(
        rf"\s*(?:(?:[+-] ?)?{amount}|{_CURRENCY} *(?:[+-]{digits}|\({digits}\))|\({amount}\)"
        r"|[+-]?(?i:inf|infinity))\s*"
    )


class NumberText:
    """Which of these texts are numbers, under which decimal mark."""

    def __init__(self, texts: Sequence[str]) -> None:
        joined = _JOIN.join(texts)
        if joined.count(_JOIN) >= len(texts):
            joined = _JOIN.join(text.replace(_JOIN, "\1") for text in texts)
        self._joined = narrowed(joined)
        # No thousands start with a zero, so 0,123 is given a shape that cannot be grouped.
        padded = re.sub(r"0(?<![\d.,]0)(?=[.,]\d)", "0000", self._joined)
        shapes = padded.translate(_SHAPE).split(_JOIN) if texts else []
        fits = {shape: _fit(shape) for shape in set(shapes)}
        self._fits = np.fromiter(map(fits.__getitem__, shapes), np.uint8, len(shapes))
        self._shapes = _JOIN.join(shape for shape, fit in fits.items() if fit)

    @property
    def any_number(self) -> bool:
        return bool(self._shapes)

    @property
    def marks(self) -> str:
        """Everything in the numbers besides digits, a sign and an exponent."""
        bare = re.sub(r"[eE][+-]?1|(?i:inf(?:inity)?)|(?<!1)\s|\s(?!1)", "", self._shapes)
        return "".join(sorted(set(bare) - set("1+-\0")))

    @property
    def are_codes(self) -> bool:
        """Whether these are digits that a number would damage: 00123, or a card number."""
        if not self.marks and re.search(r"(?:^|\0)\s*0\d+\s*(?:\0|$)", self._joined):
            return True
        long = re.findall(r"\d{16,20}", self._joined) if "1" * 16 in self._shapes else []
        return not self.marks and any(int(digits) > 2**53 for digits in long)

    @property
    def own_mark(self) -> Mark | None:
        """The decimal mark, if the texts themselves settle it."""
        _, points, commas, _ = np.bincount(self._fits, minlength=4)
        if not points + commas:
            return None
        return "." if points >= commas else ","

    @property
    def doubtful(self) -> str | None:
        """A text such as 1,234, whose value depends on the decimal mark."""
        if "." not in self._shapes and "," not in self._shapes:
            return None
        either_way = zip(self._joined.split(_JOIN), self._fits == _FITS_BOTH, strict=True)
        return min((t for t, fits in either_way if fits and ("." in t or "," in t)), default=None)

    def fitting(self, mark: Mark) -> np.ndarray:
        return (self._fits & _FITS[mark]) > 0

    def values(self, mark: Mark) -> np.ndarray:
        """NaN for a text that is not a number."""
        fitting = self.fitting(mark)
        result = np.full(len(fitting), np.nan)
        if not fitting.any():
            return result
        text = self._joined
        if not fitting.all():
            text = _JOIN.join(np.array(text.split(_JOIN), object)[fitting])
        if re.search(_CURRENCY, self._shapes):
            text = re.sub(_CURRENCY, "", text)
        grouping = "," if mark == "." else "."
        text = text.translate(str.maketrans(f"{mark}(", ".-", f"{grouping} ')"))
        result[fitting] = list(map(float, "".join(text.replace("%", "e-2").split()).split(_JOIN)))
        return result


def _fit(shape: str) -> int:
    if len(shape) > _LONGEST_NUMBER:
        return 0
    return sum(bit for mark, bit in _FITS.items() if _grammar(mark).fullmatch(shape))
