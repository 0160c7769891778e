"""The first steps of the query, which read each tested column, in its own type or as text."""

import re
from collections.abc import Sequence
from itertools import groupby

from gaintree.errors import GaintreeError
from gaintree.explain.outputs import free_names
from gaintree.export import cells
from gaintree.export.sql.dialects import Dialect
from gaintree.export.sql.query import SOURCE, WRAP, Lines, Step, case
from gaintree.schema.schema import Column, Schema
from gaintree.tree.conditions import Condition, Membership
from gaintree.tree.rule_list import Classifier

# SQLite's parser allows little nesting, so longer runs of REPLACE take several steps.
_REPLACEMENTS_PER_STEP = 8
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_ISO = re.compile(r"%Y-%m-%d(?:[ T]%H:%M(?::%S(?:\.%f)?)?(?:%z)?)?")


class Inputs:
    """A working column for each tested column. Their names avoid those in `taken`."""

    def __init__(self, fitted: Classifier, dialect: Dialect, taken: Sequence[str]) -> None:
        self._schema, self._dialect, self.prefix = fitted.schema, dialect, "gt_"
        while any(name.lower().startswith(self.prefix) for name in taken):
            self.prefix += "_"
        self.names: dict[int, str] = {}
        self.steps: list[Step] = []
        values: dict[str, list[str]] = {}
        for place, levels in cells.tested_levels(fitted).items():
            column = self._schema.columns[place]
            twins = {name for name in taken if name.lower() == column.name.lower()}
            if len(twins) > 1 and dialect.name_case != "kept":
                raise GaintreeError(
                    f"{dialect.title} cannot tell the columns {sorted(twins)} apart. "
                    "Rename one, and train again."
                )
            slug = re.sub(r"[^a-z0-9]+", "_", column.name.lower()).strip("_")[:40]
            [name] = free_names([f"{self.prefix}in_{slug or 'column'}"], values)
            stem = name.replace("in_", "text{0}_", 1)
            reader = _Reader(column, levels, self._schema, dialect, stem)
            self.names[place], values[name] = name, reader.value
            for stage, (text, expression) in enumerate(reader.texts.items()):
                if stage == len(self.steps):
                    self.steps.append(Step(f"texts_{stage}", {}))
                self.steps[stage].columns[text] = [expression]
        if values:
            self.steps.append(Step("inputs", values, [n for s in self.steps for n in s.columns]))

    def test(self, condition: Condition) -> str:
        blank = f"{self.names[condition.column]} IS NULL"
        if not condition.takes_known:
            return blank if condition.missing else "1 = 0"
        known = self.known_test(condition)
        return f"({known} OR {blank})" if condition.missing else known

    def known_test(self, condition: Condition) -> str:
        name, column = self.names[condition.column], self._schema.columns[condition.column]
        dialect, tests = self._dialect, []
        if isinstance(condition, Membership):
            if levels := [dialect.literal(column.levels[at]) for at in sorted(condition.levels)]:
                tests.append(dialect.among(name, levels, condition.negated))
        else:
            for sign, at in cells.comparisons(condition):
                bound = dialect.bound(at)
                if "date" in column.kind:
                    template = dialect.date if column.kind == "date" else dialect.datetime
                    bound = template.format(cells.last_moment(at, column))
                tests.append(f"{name} {sign} {bound}")
        return " AND ".join(tests) or f"{name} IS NOT NULL"


class _Reader:
    """`value` is a float64, a date or a level, or NULL. `texts` are the steps before it."""

    def __init__(
        self, column: Column, levels: set[int], schema: Schema, dialect: Dialect, stem: str
    ) -> None:
        self.column, self.schema, self.dialect, self.stem = column, schema, dialect, stem
        self.texts: dict[str, str] = {}
        self.raw = f"{SOURCE}.{dialect.name(column.name)}"
        self.text = f"TRIM({dialect.text.format(self.raw)})"
        if column.kind != "number":
            self.text = self._step(self.text)
        self.message = dialect.join(dialect.literal(f"Cannot read {column.name}: "), self.text)
        self.fail, self.blanks = (
            dialect.fail.format(self.message),
            cells.blank_words(column, schema),
        )
        read = self._number if column.kind == "number" else self._moment
        self.value = self._level(levels) if column.has_levels else read()

    def _step(self, expression: str) -> str:
        name = self.stem.format(len(self.texts))
        self.texts[name] = expression
        return name

    def _among(self, text: str, words: Sequence[str]) -> str:
        return self.dialect.among(text, [self.dialect.literal(word) for word in words])

    def _blanks_with_digits(self) -> list[tuple[str, str]]:
        words = [w for w in self.blanks if re.search(r"\d", w)]
        return [(self._among(self.text, words), "NULL")] if words else []

    def _level(self, levels: set[int]) -> Lines:
        column, dialect, text = self.column, self.dialect, self.text
        tests = [(self._among(text, self.blanks), "NULL")]
        numbers, spellings = cells.level_numbers(column), cells.spellings(column, levels)
        for level, texts in groupby(spellings, spellings.get):
            if others := [each for each in texts if level != each == each.strip(" ")]:
                tests.append((self._among(text, others), dialect.constant(level)))
            if level in numbers:  # a database may write 2.5 as 2.50 or 2.5e+00
                test = f"{dialect.number.format(text, text=text)} = {dialect.bound(numbers[level])}"
                tests.append((test, dialect.constant(level)))
        return case(tests, text)

    def _number(self) -> Lines:
        """Text with no digit is missing. Other text that is not a number is an error."""
        column, dialect, text = self.column, self.dialect, self.text
        stray = f"{WRAP}CASE WHEN {dialect.has_digit.format(text)}{WRAP}THEN {self.fail} END"

        def value_of(operand: str, its_text: str) -> str:
            number = dialect.number.replace(" WHEN", f"{WRAP}WHEN").replace(f"CASE{WRAP}", "CASE ")
            value = f"COALESCE({number.format(operand, text=its_text)},{stray})"
            for blank in cells.missing_numbers(column, self.schema):
                value = f"NULLIF({value}, {dialect.bound(blank)})"
            return value

        tests, cell = self._blanks_with_digits(), self.raw
        if column.source == "boolean" or column.binary:
            cell = text  # some engines cannot cast a boolean to a float
            for value, words in enumerate(cells.TRUTH_WORDS):
                tests.append((self._among(f"LOWER({text})", words[:2]), str(value)))
        if repairs := cells.number_repairs(column):
            for start in range(0, len(repairs), _REPLACEMENTS_PER_STEP):
                for old, new in repairs[start : start + _REPLACEMENTS_PER_STEP]:
                    text = f"REPLACE({text}, {dialect.literal(old)}, {dialect.literal(new)})"
                text = self._step(text)
            tests.append((dialect.is_text.format(self.raw), value_of(text, text)))
        return case(tests, value_of(cell, self.text))

    def _moment(self) -> Lines:
        """A date, a timestamp in UTC, or a time of day in seconds."""
        dialect, text, form = self.dialect, self.text, self.column.date_format or ""
        blank = f"{text} IS NULL OR NOT ({dialect.has_digit.format(text)})"
        tests = [(blank, "NULL"), *self._blanks_with_digits()]
        is_iso = f"({text} LIKE '____-__-__' OR {text} LIKE '____-__-_____:%')"
        if self.column.kind == "time":
            clock = f"CASE WHEN {is_iso} THEN SUBSTRING({text}, 12, 99) ELSE {text} END"
            *_, hour, minute, second = self._fields(clock, "")
            second = dialect.number.format(second, text=second)
            return case(tests, f"{hour} * 3600 + {minute} * 60 + {second}")

        def converted(template: str, operand: str, its_text: str) -> str:
            value = template.format(operand, text=its_text, fail=self.fail)
            return dialect.day.format(value) if self.column.kind == "date" else value

        # Every engine but SQLite casts ISO text that lacks leading zeros.
        if form and (not _ISO.fullmatch(form) or (dialect.title == "SQLite" and "%z" not in form)):
            rewritten = self._step(dialect.iso_text.format(*self._fields(text, form)))
            other = f"NOT {is_iso} OR LOWER({text}) LIKE '%m'"
            tests.append((other, converted(dialect.timestamp, rewritten, rewritten)))
        else:  # an engine might guess at 01/02/2024, but cannot convert the message
            refused = converted(dialect.timestamp, self.message, self.message)
            tests.append((f"{text} NOT LIKE '____-%'", refused))
        if dialect.in_utc:
            has_zone = dialect.has_zone.format(self.raw, text=text)
            tests.append((has_zone, converted(dialect.in_utc, self.raw, text)))
        return case(tests, converted(dialect.timestamp, self.raw, text))

    def _fields(self, text: str, form: str) -> list[str]:
        """Year, month, day, hour, minute and second, from the runs of digits in the text."""
        column, dialect, lower = self.column, self.dialect, f"LOWER({self.text})"
        if re.search("%z|%[Yymd]%[Yymd]", form):
            raise GaintreeError(
                f"The SQL export cannot read column {column.name!r}, whose dates are written as "
                f"{form}. Train on real dates, or on ones written as 2024-01-31."
            )
        fields = {"m": "1", "d": "1", "H": "0", "M": "0", "S": "0"}
        rest = dialect.join("' '", f"LOWER({text})")
        for letter in [*re.findall("%([Yymd])", form), *"HMS" * (column.kind != "date")]:
            rest = self._step(dialect.next_digits.format(rest))
            digits = dialect.first_digits.format(rest, "." * (letter == "S"))
            digits = f"COALESCE(NULLIF({digits}, ''), '0')"
            fields[letter] = digits if letter == "S" else f"CAST({digits} AS {dialect.integer})"
        if year := fields.get("y"):
            century, first = divmod(column.first_year, 100)
            tests = [(f"{year} < {first}", century + 1), (f"{year} < 100", century)]
            fields["Y"] = f"{year} + {_switch([(test, 100 * n) for test, n in tests])}"
        if "%b" in form.lower():
            fields["m"] = _switch([(f"{lower} LIKE '%{m}%'", n) for n, m in enumerate(_MONTHS, 1)])
        if (hour := fields["H"]) != "0":
            tests = [(f"{lower} LIKE '%pm' AND {hour} < 12", 12)]
            tests.append((f"{lower} LIKE '%am' AND {hour} = 12", -12))
            fields["H"] = f"({hour} + {_switch(tests)})"
        return [fields.get(letter, "1970") for letter in "YmdHMS"]


def _switch(tests: Sequence[tuple[str, int]]) -> str:
    return " ".join(["CASE", *(f"WHEN {test} THEN {value}" for test, value in tests), "ELSE 0 END"])
