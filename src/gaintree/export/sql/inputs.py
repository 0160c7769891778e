"""The first steps of the query, which clean each column, and the tests on the cleaned values."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gaintree.errors import GaintreeError
from gaintree.explain.outputs import free_names
from gaintree.export import cells as reading
from gaintree.export.sql.dialects import Dialect
from gaintree.export.sql.query import SOURCE, Lines, Step, case
from gaintree.schema.categories import number_in
from gaintree.schema.names import listing
from gaintree.schema.schema import Column
from gaintree.tree.conditions import Condition, Membership
from gaintree.tree.rule_list import Classifier

# SQLite's parser allows little nesting, so longer runs of REPLACE take several steps.
_REPLACEMENTS_PER_STEP = 8
_ISO = re.compile(r"%Y-%m-%d(?:[ T]%H:%M(?::%S(?:\.%f)?)?(?:%z)?)?")
_MONTHS = "janfebmaraprmayjunjulaugsepoctnovdec"


class Inputs:
    """A working column for each tested column: a float64, a date or a level, or NULL."""

    def __init__(self, fitted: Classifier, dialect: Dialect, taken: Sequence[str]) -> None:
        reading.check_exportable(fitted)
        self._schema, self._dialect = fitted.schema, dialect
        self.prefix = "gt_"
        while any(name.lower().startswith(self.prefix) for name in taken):
            self.prefix += "_"
        tested = reading.tested_levels(fitted)
        if not dialect.names_keep_case:
            _refuse_twins([self._schema.columns[place].name for place in tested], taken, dialect)
        slugs = free_names((_slug(self._schema.columns[place].name) for place in tested), ())
        self._names = {
            place: f"{self.prefix}in_{slug}" for place, slug in zip(tested, slugs, strict=True)
        }
        drafts: list[dict[str, Lines]] = []
        cleaned = {}
        for (place, levels), slug in zip(tested.items(), slugs, strict=True):
            stem = f"{self.prefix}text{{0}}_{slug}"
            *earlier, last = self._cleaning(self._schema.columns[place], levels, stem)
            drafts += [{} for _ in earlier[len(drafts) :]]
            for stage, lines in enumerate(earlier):
                drafts[stage][stem.format(stage)] = lines
            cleaned[self._names[place]] = last
        self.steps = [Step(f"texts_{stage}", columns) for stage, columns in enumerate(drafts)]
        if cleaned:
            self.steps.append(Step("inputs", cleaned, [name for each in drafts for name in each]))

    def name(self, column: int) -> str:
        return self._names[column]

    def test(self, condition: Condition) -> str:
        if not condition.takes_known:
            return f"{self.name(condition.column)} IS NULL" if condition.missing else "1 = 0"
        known = self.known_test(condition)
        return f"({known} OR {self.name(condition.column)} IS NULL)" if condition.missing else known

    def known_test(self, condition: Condition) -> str:
        name, column = self.name(condition.column), self._schema.columns[condition.column]
        if isinstance(condition, Membership):
            levels = [self._dialect.literal(column.levels[at]) for at in sorted(condition.levels)]
            return (
                self._dialect.among(name, levels, condition.negated)
                if levels
                else f"{name} IS NOT NULL"
            )
        sides = ((">", condition.low), ("<=", condition.high))
        tests = [
            f"{name} {sign} {self._bound(at, column)}" for sign, at in sides if math.isfinite(at)
        ]
        return " AND ".join(tests) or f"{name} IS NOT NULL"

    def _bound(self, value: float, column: Column) -> str:
        if column.kind == "number":
            return self._dialect.bound(value)
        moment = reading.last_moment(value, column)
        if column.kind == "date":
            return self._dialect.date_literal.format(moment.date())
        return self._dialect.moment_literal.format(moment)

    def _cleaning(self, column: Column, levels: set[int], stem: str) -> list[Lines]:
        """An expression for each step. The result of step n is named `stem.format(n)`."""
        raw = f"{SOURCE}.{self._dialect.name(column.name)}"
        text = f"TRIM({self._dialect.text.format(raw)})"
        if column.has_levels:
            return [[text], self._level(column, levels, stem.format(0))]
        if column.kind == "number":
            return list(self._number(column, raw, text, stem))
        return [[text], *self._date(column, stem)]

    def _among(self, name: str, texts: Sequence[str]) -> str:
        return self._dialect.among(name, [self._dialect.literal(text) for text in texts])

    def _level(self, column: Column, levels: set[int], text: str) -> Lines:
        dialect = self._dialect
        tests = [(self._among(text, reading.blank_words(column, self._schema)), "NULL")]
        for level, spellings in reading.other_spellings(column, levels).items():
            tests.append((self._among(text, spellings), dialect.literal(level)))
        if column.source == "number":  # a database may write 2.5 as 2.50 or 2.5e+00
            for level in (column.levels[at] for at in sorted(levels)):
                if (value := number_in(level)) is not None and abs(value) <= 2**53:
                    is_level = f"{dialect.number.format(text)} = {dialect.bound(value)}"
                    tests.append((is_level, dialect.literal(level)))
        return case(tests, text)

    def _number(self, column: Column, raw: str, text: str, stem: str) -> Iterator[Lines]:
        dialect, tests = self._dialect, []
        if column.source == "boolean":
            for value, words in enumerate(reading.TRUTH_WORDS):
                tests.append((self._among(f"LOWER({text})", words), str(value)))
            yield case(tests, "NULL")
            return
        # Other words have no digit, and so are no number anyway.
        blanks = reading.blank_words(column, self._schema)
        if with_digits := [word for word in blanks if re.search(r"\d", word)]:
            tests.append((self._among(text, with_digits), "NULL"))

        def value_of(operand: str) -> str:
            value = dialect.number.format(operand)
            for blank in reading.missing_numbers(self._schema):
                value = f"NULLIF({value}, {dialect.bound(blank)})"
            return value

        repairs = reading.number_repairs(column)
        for stage, start in enumerate(range(0, len(repairs), _REPLACEMENTS_PER_STEP)):
            for old, new in repairs[start : start + _REPLACEMENTS_PER_STEP]:
                text = f"REPLACE({text}, {dialect.literal(old)}, {dialect.literal(new)})"
            yield [text]
            text = stem.format(stage)
        if repairs:  # the database may hold the numbers themselves
            tests.append((dialect.is_text.format(raw), value_of(text)))
        yield case(tests, value_of(raw))

    def _date(self, column: Column, stem: str) -> Iterator[Lines]:
        """Dates and timestamps become ISO text, so one expression reads both them and text."""
        dialect, text, form = self._dialect, stem.format(0), column.date_format or ""
        finish = dialect.day.format if column.kind == "date" else str
        moment = (dialect.zoned if "%z" in form else dialect.moment).format(text)
        is_iso = f"{text} LIKE '____-__-__%'"
        if "%p" in form:
            is_iso += f" AND LOWER({text}) NOT LIKE '%m'"
        if form and not dialect.parsed:
            is_iso += f" AND {moment} IS NOT NULL"  # it reads 09:30, but not 9:30
        blanks = reading.blank_words(column, self._schema)
        tests = [(self._among(text, blanks), "NULL"), (is_iso, finish(moment))]
        if form and self._can_read(column, form):
            if dialect.parsed:
                written = self._parsed(text, form)
            else:
                remainders, written = _sqlite_date(form, stem)
                yield from ([each] for each in remainders)
            tests.append((f"{text} LIKE '______%'", finish(written)))  # longer than NA or null
        yield case(tests, "NULL")

    def _can_read(self, column: Column, form: str) -> bool:
        """A format that the dialect cannot read is an error, unless it is ISO anyway."""
        known = set(re.findall("%(.)", form)) <= self._dialect.date_fields.keys()
        readable = known and not re.search("[A-SU-Za-z]", re.sub("%.", "", form))
        if not readable and not _ISO.fullmatch(form):
            raise GaintreeError(
                f"The {self._dialect.title} export cannot read column {column.name!r}, whose dates "
                f"are written as {form}. Train on real dates, or on ones written as 2024-01-31."
            )
        return readable

    def _parsed(self, text: str, form: str) -> str:
        dialect = self._dialect
        if "%d" not in form:  # a month stands for its first day
            text, form = dialect.join([text, "'-01'"]), f"{form}-%d"

        def word(found: re.Match[str]) -> str:
            return (
                dialect.date_fields[found[1]] if found[1] else dialect.date_letter.format(found[0])
            )

        pattern = dialect.literal(re.sub(r"%(.)|[^\W\d]", word, form))
        return dialect.parsed.format(text, pattern, 103 if form.startswith("%d") else 101)


def _refuse_twins(tested: Sequence[str], names: Sequence[str], dialect: Dialect) -> None:
    """An engine that ignores case would read column x for X."""
    spellings = defaultdict(set)
    for name in names:
        spellings[name.lower()].add(name)
    for name in tested:
        if len(twins := spellings[name.lower()]) > 1:
            raise GaintreeError(
                f"{dialect.title} cannot tell the columns {listing(sorted(twins))} apart. "
                "Rename one, and train again."
            )


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40] or "column"


def _sqlite_date(form: str, stem: str) -> tuple[list[str], str]:
    """SQLite has no strptime. Peel off a field a step, and write them back in ISO order."""
    parts = {"m": "1", "d": "1", "H": "0", "M": "0", "S": "0"}
    letters, remainders = [each for each in re.findall("%(.)", form) if each not in "fp"], []
    for stage, letter in enumerate(letters):
        rest = stem.format(stage)
        number = f"CAST({rest} AS {'REAL' if letter == 'S' else 'INTEGER'})"
        month = f"(instr('{_MONTHS}', lower(substr({rest}, 1, 3))) + 2) / 3"
        part, value = {
            "y": ("Y", f"1969 + ({number} + 31) % 100"),
            "b": ("m", month),
            "B": ("m", month),
            "I": ("H", f"{number} % 12 + 12 * ({rest} LIKE '%pm%')"),
        }.get(letter, (letter, number))
        parts[part] = value
        skipped = "abcdefghijlmnoprstuvy" if letter in "bB" else "0123456789"
        remainders.append(f"ltrim(ltrim(lower({rest}), '{skipped}'), ' -/.,:t年月日')")
    values = ", ".join(parts[letter] for letter in "YmdHMS")
    return remainders[:-1], f"julianday(printf('%04d-%02d-%02d %02d:%02d:%06.3f', {values}))"
