"""What a cell of text looks like, for telling a table's header from its data."""

import re
from collections.abc import Sequence

Row = Sequence[str]
_MISSING = re.compile(r"(?i)|[?.—]|--?|n[/.]?a\.?|nan|nat|null|none|<na>|\\n|#[a-z/0]+[!?]?")
# A number, amount, date or time: digits, with no words but currencies, months and the like.
_MEASURE = re.compile(
    r"(?i)-?inf|(?=.*\d)(?:[\W\d年月日元円]|(?<=\d)[etz](?![a-z])|r\$|usd|eur|gbp|chf|kr|[ap]m|utc"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}+(?=\W.*\d.*\d))++"
)


def filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def is_measure(cell: str) -> bool:
    return len(cell) < 100 and bool(_MEASURE.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))
